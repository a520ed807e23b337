package calculator

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const digits = "0123456789"

// normalize rewrites the symbols that people type and paste as plain ones.
func normalize(text string) string {
	const superscripts, plain = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", digits + "-+"
	var out strings.Builder
	raised := false
	for _, r := range text {
		before, _, isRaised := strings.Cut(superscripts, string(r))
		if isRaised && !raised {
			out.WriteByte('^')
		} else if raised && !isRaised {
			out.WriteByte(' ') // 2²3 is not 2^23
		}
		raised = isRaised
		switch {
		case isRaised:
			out.WriteByte(plain[utf8.RuneCountInString(before)])
		case unicode.IsSpace(r), r == '\ufeff', r == '\u200b':
			out.WriteByte(' ')
		case strings.ContainsRune("×✕✖·⋅∗", r):
			out.WriteByte('*')
		case strings.ContainsRune("÷∕⁄", r):
			out.WriteByte('/')
		case strings.ContainsRune("−–", r):
			out.WriteByte('-')
		case r == 'π':
			out.WriteString(" pi ")
		case r >= '！' && r <= '～': // full-width forms
			out.WriteRune(unicode.ToLower(r - '！' + '!'))
		default:
			out.WriteRune(unicode.ToLower(r))
		}
	}
	text = strings.TrimRight(strings.TrimLeft(out.String(), "= "), "=? ")
	return strings.NewReplacer("**", "^", "math.", "").Replace(text)
}

// A scanner holds the part of a normalized expression that is still to be read.
type scanner struct{ rest string }

// peek returns the next word or character, and "" at the end.
func (s *scanner) peek() string {
	s.rest = strings.TrimLeft(s.rest, " ")
	n := span(s.rest, "abcdefghijklmnopqrstuvwxyz")
	switch {
	case s.rest[:n] == "log":
		n += span(s.rest[n:], digits)
	case strings.HasPrefix(s.rest, "//"):
		n = 2
	case n == 0:
		_, n = utf8.DecodeRuneInString(s.rest)
	}
	return s.rest[:n]
}

func (s *scanner) next() string {
	token := s.peek()
	s.rest = s.rest[len(token):]
	return token
}

func (s *scanner) accept(token string) bool {
	return s.peek() == token && s.next() == token
}

// second returns the token after the next.
func (s scanner) second() string {
	s.next()
	return s.peek()
}

func span(text, set string) int { return len(text) - len(strings.TrimLeft(text, set)) }

func startsNumber(token string) bool { return span(token, digits+".") > 0 }
func isWord(token string) bool       { return token != "" && token[0] >= 'a' && token[0] <= 'z' }

// literal reads a number. In a list, a comma ends it.
func (s *scanner) literal(inList bool) (number, error) {
	if hex, ok := strings.CutPrefix(s.rest, "0x"); ok {
		n := span(hex, digits+"abcdef")
		if value, ok := new(big.Int).SetString(hex[:n], 16); ok {
			s.rest = hex[n:]
			return exact(whole(value)), nil
		}
	}
	n := span(s.rest, digits+"._")
	// No argument is written 000, so max(1,000, 2) is not a list of three.
	if after := s.rest[n:]; !inList || strings.HasPrefix(after, ",0") && span(after[1:], digits) > 1 {
		n = len(strings.TrimRight(s.rest[:span(s.rest, digits+"._,")], ","))
	}
	text := s.rest[:n]
	s.rest = s.rest[n:]
	if strings.Contains(text, ",") && (inList || !groupsThousands(text)) {
		return number{}, fmt.Errorf("the comma in %q is ambiguous: write numbers without commas, like 1234.5", text)
	}
	value, ok := new(big.Rat).SetString(strings.ReplaceAll(text, ",", ""))
	if !ok {
		return number{}, fmt.Errorf("%q is not a number: write numbers like 1234.5", text)
	}
	exponent, err := s.exponent()
	if err != nil {
		return number{}, err
	}
	return exact(mul(value, pow10(exponent))).tidy()
}

// exponent reads the e-3 of 1e-3, if there is one.
func (s *scanner) exponent() (int, error) {
	text, ok := strings.CutPrefix(s.rest, "e")
	sign := min(span(text, "+-"), 1)
	n := span(text[sign:], digits)
	if !ok || n == 0 {
		return 0, nil
	}
	s.rest = text[sign+n:]
	exponent, _ := strconv.Atoi(text[:sign+n]) // out of range gives the nearest int
	switch {
	case exponent > maxDigits:
		return 0, errTooLarge
	case exponent < -maxDigits:
		return 0, errTooSmall
	}
	return exponent, nil
}

// groupsThousands reports whether the commas in text can only be thousands
// separators: 1,234,567 and 1,234.5, but not 1,234, which is 1.234 in much of the world.
func groupsThousands(text string) bool {
	integer, fraction, hasPoint := strings.Cut(text, ".")
	groups := strings.Split(integer, ",")
	for _, group := range groups[1:] {
		if len(group) != 3 {
			return false
		}
	}
	return !strings.Contains(fraction, ",") && len(groups[0]) <= 3 && (hasPoint || len(groups) > 2)
}
