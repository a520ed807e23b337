package secret

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"html"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Mark stands in place of a secret.
const Mark = "[redacted]"

// Margin is how much to keep beyond a cut, so that a secret which lies across it is still known.
const Margin = 16 << 10

// A form is one spelling of a secret, as it is and as [flatten] leaves it.
type form struct{ exact, flat string }

func formsOf(value string) (forms []form) {
	for _, part := range credentialsIn(value) {
		if len(part) < minLength || listed(placeholders, strings.ToLower(part)) {
			continue
		}
		digits := hex.EncodeToString([]byte(part))
		spellings := []string{part, digits, strings.ToUpper(digits)}
		// In base64, the spelling depends on what comes before, as a user's name does in Basic.
		for before := range 3 {
			encoded := base64.RawStdEncoding.EncodeToString([]byte("  "[:before] + part))
			spellings = append(spellings, encoded[(before*8+5)/6:(before+len(part))*8/6])
		}
		for _, spelling := range spellings {
			f := form{exact: spelling}
			if flat := flatten(spelling, nil); len(flat) >= minLength {
				f.flat = flat
			}
			forms = append(forms, f)
		}
	}
	return forms
}

// A span is a stretch of a text, in bytes.
type span struct{ start, end int }

// flatten undoes the escapes of URLs, JSON, HTML and shells, and joins wrapped lines, so that
// one search finds a secret however it was quoted. If origins is set, it gets the place of each byte.
func flatten(text string, origins *[]span) string {
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); {
		plain, width := text[i:i+1], 1
		if c := text[i]; c == '%' || c == '\\' || c == '&' {
			plain, width = unescape(text[i:])
		}
		for _, c := range []byte(plain) {
			switch c {
			case '\\', '\n', '\r', '\t':
				continue
			case ' ', '-': // as in a form, and in base64 for URLs
				c = '+'
			case '_':
				c = '/'
			}
			if out = append(out, c); origins != nil {
				*origins = append(*origins, span{i, i + width})
			}
		}
		i += width
	}
	return string(out)
}

// unescape reads the escape that text starts with, or else its first byte.
func unescape(text string) (plain string, width int) {
	number := func(from, to int) (rune, bool) {
		if to > len(text) {
			return 0, false
		}
		n, err := strconv.ParseUint(text[from:to], 16, 16)
		return rune(n), err == nil
	}
	switch {
	case text[0] == '%':
		if n, ok := number(3, 5); ok && strings.HasPrefix(text, "%25") { // an address inside another
			return string([]byte{byte(n)}), 5
		} else if n, ok := number(1, 3); ok {
			return string([]byte{byte(n)}), 3
		}
	case strings.HasPrefix(text, `\u`):
		first, ok := number(2, 6)
		if second, paired := number(8, 12); ok && paired && utf16.IsSurrogate(first) {
			return string(utf16.DecodeRune(first, second)), 12
		} else if ok {
			return string(first), 6
		}
	case strings.HasPrefix(text, `\n`), strings.HasPrefix(text, `\r`), strings.HasPrefix(text, `\t`):
		return "", 2
	case text[0] == '&':
		if end := strings.IndexByte(text[:min(len(text), 10)], ';') + 1; end > 0 {
			if plain := html.UnescapeString(text[:end]); utf8.RuneCountInString(plain) == 1 {
				return plain, end
			}
		}
	}
	return text[:1], 1
}

// find returns the places of secrets, in order and apart from each other.
func find(text string, also []string) []span {
	mu.RLock()
	var forms []form
	for _, more := range known {
		forms = append(forms, more...)
	}
	mu.RUnlock()
	for _, value := range also {
		forms = append(forms, formsOf(value)...)
	}
	if len(forms) == 0 || len(text) < minLength {
		return nil
	}
	var found, origins []span
	flat := flatten(text, nil)
	for _, f := range forms {
		found = append(found, places(text, f.exact)...)
		for _, at := range places(flat, f.flat) {
			if origins == nil {
				origins = make([]span, 0, len(flat))
				flatten(text, &origins)
			}
			found = append(found, span{origins[at.start].start, origins[at.end-1].end})
		}
	}
	slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var apart []span
	for _, next := range found {
		if last := len(apart) - 1; last >= 0 && next.start < apart[last].end {
			apart[last].end = max(apart[last].end, next.end)
		} else {
			apart = append(apart, next)
		}
	}
	return apart
}

func places(text, part string) (found []span) {
	for from := 0; part != ""; {
		at := strings.Index(text[from:], part)
		if at < 0 {
			break
		}
		found = append(found, span{from + at, from + at + len(part)})
		from += at + len(part)
	}
	return found
}

// Mask replaces each known secret, and each of also, with [Mark].
func Mask(text string, also ...string) string { return Cut(text, 0, len(text), also...) }

// Cut is [Mask] for text[start:end]. It also masks the parts of secrets that the cuts would leave.
func Cut(text string, start, end int, also ...string) string {
	from := max(0, start-Margin)
	text, start, end = text[from:min(len(text), end+Margin)], start-from, end-from
	var out strings.Builder
	for _, at := range find(text, also) {
		if at.end > start && at.start < end {
			out.WriteString(text[start:max(start, at.start)] + Mark)
			start = min(at.end, end)
		}
	}
	if out.Len() == 0 {
		return text[start:end]
	}
	return out.String() + text[start:end]
}

// MaskError returns err with a masked message. It still matches what err matches.
func MaskError(err error, also ...string) error {
	if err != nil {
		if text := Mask(err.Error(), also...); text != err.Error() {
			return &maskedError{text, err}
		}
	}
	return err
}

type maskedError struct {
	text  string
	cause error
}

func (e *maskedError) Error() string { return e.text }
func (e *maskedError) Unwrap() error { return e.cause }
