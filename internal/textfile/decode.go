package textfile

import (
	"bytes"
	"cmp"
	"mime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/wlynxg/chardet"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// Decode is the one place where bytes become text. contentType is what the sender
// declared, such as "text/csv; charset=shift_jis", and may be empty.
func Decode(data []byte, contentType string) Text {
	name, guessed := encodingOf(data, contentType)
	text := Text{Encoding: lookup(name), name: name, guessed: guessed, data: data}
	decoder := text.Encoding.NewDecoder().Transformer
	if !strings.HasPrefix(name, "UTF-") { // a byte order mark outranks a declaration
		decoder = unicode.BOMOverride(decoder)
	}
	decoded, _, _ := transform.String(decoder, string(data)) // a decoder writes U+FFFD, and never fails
	text.Raw = strings.ToValidUTF8(decoded, "\ufffd")
	return text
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
	if _, parameters, _ := mime.ParseMediaType(declared); parameters["charset"] != "" && strings.HasPrefix(mediaType, "text/") {
		if _, name := charset.Lookup(parameters["charset"]); name != "" {
			return mediaType + "; charset=" + name
		}
	}
	return mediaType
}

// encodingOf leaves to the detector what nobody has declared.
func encodingOf(data []byte, contentType string) (name string, guessed bool) {
	mediaType, parameters, _ := mime.ParseMediaType(contentType)
	_, declared := charset.Lookup(parameters["charset"])
	// Detectors and servers both take UTF-8 for Latin-1. Many NULs are valid too, but mean UTF-16.
	if utf8.Valid(data) && bytes.Count(data, []byte{0}) <= len(data)/4 && (declared == "" || utf8.RuneCount(data) < len(data)) {
		return "UTF-8", false
	}
	if declared != "" {
		return declared, false
	}
	if _, meta, marked := charset.DetermineEncoding(data, ""); mediaType == "text/html" && !marked && meta != "windows-1252" && meta != "utf-8" {
		return meta, false
	}
	name = chardet.Detect(sample(data)).Charset
	name = cmp.Or(renamed[name], name)
	return name, !strings.HasPrefix(name, "UTF-")
}

// sample bounds the detector's work, and skips the ASCII that tells it nothing.
func sample(data []byte) []byte {
	first := slices.IndexFunc(data, func(b byte) bool { return b >= utf8.RuneSelf })
	data = data[max(0, first-1024)&^3:]
	return data[:min(len(data), 32<<10)]
}

// renamed has the detector's names that x/text lacks, and the Mac encodings that it
// confuses with the far more usual ones of Windows.
var renamed = map[string]string{
	"": "Windows-1252", "US-ASCII": "UTF-8", "UTF-8-SIG": "UTF-8", "ISO-8859-1": "Windows-1252",
	"CP932": "Shift_JIS", "CP949": "EUC-KR", "GB2312": "GB18030",
	"macintosh": "Windows-1252", "x-mac-cyrillic": "Windows-1251",
}

func lookup(name string) encoding.Encoding {
	switch name {
	case "UTF-32LE":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case "UTF-32BE":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	}
	if known, err := htmlindex.Get(name); err == nil && known != encoding.Replacement {
		return known
	}
	return unicode.UTF8
}
