package textfile

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/text/encoding"
)

// A Text is what [Decode] read.
type Text struct {
	// Raw is valid UTF-8, with the line ends, NULs and byte order mark of the data.
	Raw string
	// Encoding writes text as the data was written.
	Encoding encoding.Encoding

	name    string
	guessed bool
	data    []byte
}

var tidy = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\x00", "")

// String returns the text with "\n" line ends, and without NULs or a byte order mark.
func (t Text) String() string {
	if strings.ContainsAny(t.Raw, "\r\x00") { // the replacer copies even a text that it leaves alone
		t.Raw = tidy.Replace(t.Raw)
	}
	return strings.TrimLeft(t.Raw, "\ufeff")
}

// Binary reports whether the data is some other kind of file than text.
func (t Text) Binary() bool {
	// A text may start like a picture, as "BMW" does, but it has no NUL as well.
	kind, hasNUL := http.DetectContentType(t.data), strings.Contains(t.Raw, "\x00")
	return kind == "application/pdf" || strings.HasPrefix(kind, "image/") && hasNUL || (hasNUL || t.guessed) && t.fullOfControls()
}

func (t Text) fullOfControls() bool {
	start := strings.ReplaceAll(t.Raw[:min(len(t.Raw), 8<<10)], "\x00", "") // NULs pad some files
	controls := 0
	for _, b := range []byte(start) {
		if b < '\a' || b > '\r' && b < 0x1a {
			controls++
		}
	}
	return controls > 1+len(start)/32 || start == "" && t.Raw != ""
}

// An EncodingError says why a text may not have been read rightly, and what to do.
type EncodingError struct {
	// Line is the first line in doubt.
	Line int
	// Guessed is set if the text is whole, but may have wrong letters.
	Guessed bool
	// Cause follows the file's name in a sentence: "is not UTF-8, and was read as windows-1252".
	Cause string
}

func (e *EncodingError) Error() string { return "the file " + e.Cause + "; save it as UTF-8" }

// Err returns an [*EncodingError], or nil if the text is certain and whole.
func (t Text) Err() error {
	if doubt := t.doubt(); doubt != nil {
		return doubt
	}
	return nil
}

// Note is like Err, but returns a clause for the sender, or "". The subject starts it.
func (t Text) Note(subject string) string {
	if doubt := t.doubt(); doubt != nil {
		return fmt.Sprintf("%s %s; if it reads wrongly, save it as UTF-8", subject, doubt.Cause)
	}
	return ""
}

// Remark is like Note, for a model that reads a tool's output: a line to append, or "".
func (t Text) Remark(subject string) string {
	if doubt := t.doubt(); doubt != nil {
		return fmt.Sprintf("\n[%s %s.]", subject, doubt.Cause)
	}
	return ""
}

func (t Text) doubt() *EncodingError {
	at := func(offset int, cause string) *EncodingError {
		return &EncodingError{Line: 1 + strings.Count(tidy.Replace(t.Raw[:max(0, offset)]), "\n"), Cause: cause}
	}
	// A text may hold U+FFFD of its own.
	own, _ := t.Encoding.NewEncoder().Bytes([]byte("\ufffd"))
	lost := strings.Count(t.Raw, "\ufffd")
	if lost > 0 && len(own) > 0 {
		lost -= bytes.Count(t.data, own)
	}
	nul := strings.IndexByte(t.Raw, 0)
	var doubt *EncodingError
	switch {
	case (nul >= 0 || t.guessed) && t.fullOfControls():
		return at(nul, "is not text, or is UTF-16 without a byte order mark")
	case nul >= 0:
		doubt = at(nul, "has NUL bytes, which were left out (it may be UTF-16 without a byte order mark)")
	case t.guessed:
		doubt = at(strings.IndexFunc(t.Raw, func(r rune) bool { return r > '~' }), fmt.Sprintf("is not UTF-8, and was read as %s, which is a guess", t.name))
	case lost > 0:
		doubt = at(strings.Index(t.Raw, "\ufffd"), "has bytes that cannot be read as "+t.name)
	default:
		return nil
	}
	// Where every other byte is a NUL, all letters are there. Other NULs may stand for lost text.
	everyOther := 2*bytes.Count(t.data, []byte{0}) == len(t.data) && !bytes.Contains(t.data, []byte{0, 0})
	doubt.Guessed = lost <= 0 && (nul < 0 || everyOther)
	return doubt
}
