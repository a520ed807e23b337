package document

import (
	"cmp"
	"mime"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

// Pages declare their charset later than in the first 1,024 bytes, where the standard wants it.
const declarationBytes = 64 << 10

var declaration = regexp.MustCompile(`(?i)<(?:meta\s[^>]*charset|\?xml\s[^>]*encoding)\s*=\s*["']?\s*([\w:.-]+)`)

// WithOwnCharset adds to a media type the charset that a page or an XML file declares in
// its own data, unless the media type names a known one. [Read] does this itself.
func WithOwnCharset(mediaType string, data []byte) string {
	mediaType, parameters, _ := strings.Cut(mediaType, ";")
	with := func(name string) string { return cmp.Or(mediaType, "application/octet-stream") + "; charset=" + name }
	if _, declared, _ := mime.ParseMediaType("text/plain;" + parameters); declared["charset"] != "" {
		if _, name := charset.Lookup(declared["charset"]); name != "" {
			return with(name)
		}
	}
	match := declaration.FindSubmatch(data[:min(len(data), declarationBytes)])
	if match == nil {
		return mediaType
	}
	// Editors save a file as UTF-8 and leave its declaration as it was. And one that could be read here is not in UTF-16.
	name := strings.ToLower(string(match[1]))
	if strings.HasPrefix(name, "utf-16") || !strings.HasPrefix(name, "iso-2022") && utf8.Valid(data) {
		return mediaType
	}
	return with(strconv.Quote(name))
}
