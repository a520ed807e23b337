package liquid

import (
	"encoding/base64"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/osteele/liquid/values"
)

// addMissingFilters adds the standard filters that the engine lacks.
func addMissingFilters(set filterSet) {
	set.AddFilter("at_least", func(a, b float64) float64 { return max(a, b) })
	set.AddFilter("at_most", func(a, b float64) float64 { return min(a, b) })
	set.AddFilter("where", where)
	set.AddFilter("sum", sum)
	set.AddFilter("replace_last", replaceLast)
	set.AddFilter("remove_last", func(s, old string) string { return replaceLast(s, old, "") })
	set.AddFilter("handle", handleize)
	set.AddFilter("handleize", handleize)
	set["raw"] = func(_ *rendering, args []any) (any, error) { return args[0], nil } // nothing is escaped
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

func where(items []any, member string, wanted ...any) []any {
	return slices.DeleteFunc(slices.Clone(items), func(item any) bool {
		value := values.ValueOf(item).PropertyValue(values.ValueOf(member))
		if len(wanted) == 0 {
			return !value.Test()
		}
		return !value.Equal(values.ValueOf(wanted[0]))
	})
}

// sum adds the items, or one member of each. What is no number counts as 0.
func sum(items any, member ...any) (total float64) {
	for _, item := range list(items) {
		if len(member) > 0 {
			item = values.ValueOf(item).PropertyValue(values.ValueOf(member[0])).Interface()
		}
		n, _ := strconv.ParseFloat(strings.TrimSpace(text(item)), 64)
		total += n
	}
	return total
}

func replaceLast(s, old, replacement string) string {
	if i := strings.LastIndex(s, old); i >= 0 {
		return s[:i] + replacement + s[i+len(old):]
	}
	return s
}

func handleize(s string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "-")
}
