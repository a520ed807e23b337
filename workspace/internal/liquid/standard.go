package liquid

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// addMissingFilters adds the standard filters that the engine lacks.
func addMissingFilters(set filterSet) {
	set.AddFilter("handle", handleize)
	set.AddFilter("handleize", handleize)
	set["raw"] = func(_ *rendering, args []any) (any, error) { return args[0], nil } // nothing is escaped
	set.AddFilter("md5", func(s string) string { return fmt.Sprintf("%x", md5.Sum([]byte(s))) })
	set.AddFilter("sha1", func(s string) string { return fmt.Sprintf("%x", sha1.Sum([]byte(s))) })
	set.AddFilter("sha256", func(s string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s))) })
	for name, encoding := range map[string]*base64.Encoding{"base64": base64.StdEncoding, "base64_url_safe": base64.URLEncoding} {
		set.AddFilter(name+"_encode", func(s string) string { return encoding.EncodeToString([]byte(s)) })
		set[name+"_decode"] = func(_ *rendering, args []any) (any, error) {
			decoded, err := encoding.WithPadding(base64.NoPadding).DecodeString(strings.TrimRight(text(args[0]), "="))
			if err != nil {
				return nil, errors.New("the text is not Base64")
			}
			return strings.ToValidUTF8(string(decoded), "\uFFFD"), nil
		}
	}
}

// handleize keeps the letters of every script. The engine's filter keeps only ASCII.
func handleize(s string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "-")
}
