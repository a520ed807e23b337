package textfile

import (
	"mime"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

// Decode is the one place where bytes become text, by the rules that browsers follow.
// contentType is what the sender declared, such as "text/csv; charset=shift_jis", or "".
func Decode(data []byte, contentType string) Text {
	if !strings.Contains(strings.ToLower(contentType), "charset=") && utf8.Valid(data) { // the library looks only at the first 1,024 bytes
		contentType = "text/plain; charset=utf-8"
	}
	encoding, name, certain := charset.DetermineEncoding(data, contentType)
	decoded, _ := encoding.NewDecoder().String(string(data)) // a decoder writes U+FFFD, and never fails
	return Text{Raw: strings.ToValidUTF8(decoded, "\ufffd"), Encoding: encoding, name: name, guessed: !certain, data: data}
}

// DecodeStart is [Decode] for data that was cut off, perhaps inside a character.
func DecodeStart(data []byte, contentType string) Text {
	for end := len(data) - 1; end >= max(0, len(data)-utf8.UTFMax); end-- {
		if !utf8.FullRune(data[end:]) {
			data = data[:end]
			break
		}
	}
	text := Decode(data, contentType)
	text.Raw = strings.TrimSuffix(text.Raw, "\ufffd")
	return text
}

// WithCharset adds to the media type of a text file the charset that its sender declared, if any.
func WithCharset(mediaType, declared string) string {
	if _, parameters, _ := mime.ParseMediaType(declared); parameters["charset"] != "" && (strings.HasPrefix(mediaType, "text/") || strings.HasSuffix(mediaType, "xml")) {
		if _, name := charset.Lookup(parameters["charset"]); name != "" {
			return mediaType + "; charset=" + name
		}
	}
	return mediaType
}
