package rawjson

import (
	"bytes"
	"unicode/utf16"
	"unicode/utf8"
)

// Half of a surrogate pair is kept in the three bytes that UTF-8 would give its number.
const halfStart, halfSize = 0xED, 3

func appendHalf(out []byte, half rune) []byte {
	return append(out, halfStart, 0x80|byte(half>>6)&0x3F, 0x80|byte(half)&0x3F)
}

// halfAt returns the half that text starts with, or 0.
func halfAt(text []byte) rune {
	if len(text) < halfSize || text[0] != halfStart || text[1]&0xE0 != 0xA0 {
		return 0
	}
	return 0xD000 | rune(text[1]&0x3F)<<6 | rune(text[2]&0x3F)
}

// A Joiner puts together the characters that a server has cut in two, between
// their bytes or between the halves of a surrogate pair. Its zero value is ready.
type Joiner struct{ held, joined []byte }

// Add takes the next [Scanner.Piece], and returns whole characters. They are valid until the next call.
func (j *Joiner) Add(piece []byte) []byte {
	if len(j.held) == 0 && bytes.IndexByte(piece, halfStart) < 0 && wholeLength(piece) == len(piece) {
		return piece
	}
	text := append(append(j.joined[:0], j.held...), piece...)
	end := wholeLength(text)
	if half := halfAt(text[max(end-halfSize, 0):end]); half != 0 && half < 0xDC00 {
		end -= halfSize
	}
	j.held, j.joined = append(j.held[:0], text[end:]...), text
	out := text[:0] // no character grows
	for text = text[:end]; len(text) > 0; {
		half := halfAt(text)
		if half == 0 {
			out, text = append(out, text[0]), text[1:]
			continue
		}
		text = text[halfSize:]
		r := utf16.DecodeRune(half, halfAt(text))
		if r != utf8.RuneError {
			text = text[halfSize:]
		}
		out = utf8.AppendRune(out, r)
	}
	return out
}

// Rest returns U+FFFD if the text has ended in the middle of a character.
func (j *Joiner) Rest() []byte {
	if len(j.held) == 0 {
		return nil
	}
	j.held = j.held[:0]
	return []byte("\uFFFD")
}

// wholeLength returns where text ends in the start of a character, or else its length.
func wholeLength(text []byte) int {
	for at := len(text) - 1; at >= max(len(text)-utf8.UTFMax+1, 0); at-- {
		if !utf8.RuneStart(text[at]) {
			continue
		}
		if !utf8.FullRune(text[at:]) {
			return at
		}
		break
	}
	return len(text)
}
