package web

import (
	"bytes"
	"cmp"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/troupe/troupe/tool/internal/fetch"
	"github.com/troupe/troupe/tool/internal/pdftext"
)

// Pages declare their charset later than the standard's 1,024 bytes.
const declarationBytes = 64 << 10

var declaration = regexp.MustCompile(`(?i)<(?:meta\s[^>]*charset|\?xml\s[^>]*encoding)\s*=\s*["']?\s*([\w:.-]+)`)

// kindOf returns a download's media type. Servers often mislabel a PDF, or say nothing.
func kindOf(file *fetch.File) string {
	declared, _, _ := strings.Cut(strings.ToLower(file.ContentType), ";")
	sniffed, _, _ := strings.Cut(http.DetectContentType(bytes.TrimPrefix(file.Data, []byte("\ufeff"))), ";")
	switch declared = strings.TrimSpace(declared); {
	case sniffed == "application/pdf", pdftext.Is(file.Data) && !strings.HasPrefix(declared, "text/"):
		return "application/pdf"
	case declared == "application/xhtml+xml":
		return "text/html"
	case declared == "application/octet-stream", declared == "application/pdf":
		return sniffed
	}
	return cmp.Or(declared, sniffed)
}

// decode returns a body as UTF-8, unless it is not text.
func decode(body []byte, contentType string) (text string, ok bool) {
	decoded, err := encodingOf(body, contentType).NewDecoder().Bytes(body)
	if err != nil || bytes.IndexByte(decoded[:min(len(decoded), 1024)], 0) >= 0 {
		return "", false
	}
	text = strings.TrimPrefix(strings.ToValidUTF8(string(decoded), "\ufffd"), "\ufeff")
	return strings.NewReplacer("\r\n", "\n", "\x00", "").Replace(text), true
}

// encodingOf goes by the byte order mark, the header, the bytes and the page's own word, in that order.
func encodingOf(body []byte, contentType string) encoding.Encoding {
	if declared, _, certain := charset.DetermineEncoding(body, contentType); certain {
		return declared
	}
	if looksLikeUTF8(body) {
		return unicode.UTF8
	}
	if match := declaration.FindSubmatch(body[:min(len(body), declarationBytes)]); match != nil {
		// A page that could be read this far is not in UTF-16, whatever it says.
		if declared, name := charset.Lookup(string(match[1])); declared != nil && !strings.HasPrefix(name, "utf-16") {
			return declared
		}
	}
	return charmap.Windows1252
}

// looksLikeUTF8 forgives a few bad bytes, such as those of a character that was cut in two.
func looksLikeUTF8(body []byte) bool {
	good, bad := 0, 0
	for len(body) > 0 {
		r, size := utf8.DecodeRune(body)
		if body = body[size:]; size > 1 {
			good++
		} else if r == utf8.RuneError {
			bad++
		}
	}
	return good > 10*bad
}
