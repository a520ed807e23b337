package answer

import (
	"bytes"
	"hash/crc32"

	"github.com/troupe/troupe/model/internal/rawjson"
)

// A model may repeat itself too, so a server is taken to repeat only on this much evidence, in bytes.
const (
	minRepeatedThrice = 6  // in three or more pieces that each start with the one before
	minRepeatedOnce   = 24 // in a single piece
	enoughRepeated    = 64 // to stop waiting for the end
)

// deltas reads the pieces of a text. Most servers send what is new in each, some
// send all the text so far, and some end with the whole text again.
type deltas struct {
	letters rawjson.Joiner
	style   deltaStyle
	// latest is the last piece, while that may be all the text so far.
	latest []byte
	// held has the pieces that may only repeat the text.
	held []byte
	// grown counts the pieces that added to the one before, and repeated the bytes that they shared.
	pieces, grown, repeated int
	// size and sum describe the text that was passed on.
	size int
	sum  uint32
}

type deltaStyle uint8

const (
	undecided deltaStyle = iota
	increments
	snapshots
)

// add returns the text that is certainly new. It is valid until the next call.
func (d *deltas) add(piece []byte) []byte {
	if len(piece) == 0 {
		return nil
	}
	isEcho := d.isEcho(piece, minRepeatedOnce)
	switch d.pieces++; {
	case d.style == snapshots:
		return d.pass(d.afterSnapshot(piece))
	case d.pieces == 1 && d.size == 0:
		d.style, d.latest = undecided, append(d.latest, piece...)
		return d.pass(piece)
	case d.style == undecided && bytes.HasPrefix(piece, d.latest) && (d.grown > 0 || len(piece) > len(d.latest)):
		if len(piece) > len(d.latest) {
			d.grown++
		}
		d.repeated += len(d.latest)
		d.latest, d.held = append(d.latest[:0], piece...), append(d.held, piece...)
		if d.pieces > 3 && d.repeated >= enoughRepeated {
			return d.settle()
		}
		return nil
	}
	d.style = increments
	if len(d.held) > 0 {
		piece, d.held = append(d.held, piece...), nil
	} else if isEcho {
		d.held = bytes.Clone(piece) // an echo, unless more follows
		return nil
	}
	return d.pass(piece)
}

// isEcho reports whether a piece is all that came in several before it.
func (d *deltas) isEcho(piece []byte, minSize int) bool {
	return d.pieces > 1 && len(d.held) == 0 && len(piece) == d.size && d.size >= minSize && d.starts(piece) && !isPeriodic(piece)
}

// settle decides on the evidence so far, and returns what that frees.
func (d *deltas) settle() []byte {
	held := d.held
	if d.held = nil; d.style != undecided || len(held) == 0 {
		return nil
	}
	if (d.grown > 1 && d.repeated >= minRepeatedThrice || d.size >= minRepeatedOnce) && !isPeriodic(d.latest) {
		d.style = snapshots
		return d.pass(d.latest[d.size:])
	}
	d.style = increments
	return d.pass(held)
}

// afterSnapshot allows for a server that rewrites the end of its text, or that closes with an increment.
func (d *deltas) afterSnapshot(piece []byte) []byte {
	shared := 0
	for shared < min(len(piece), len(d.latest)) && piece[shared] == d.latest[shared] {
		shared++
	}
	if shared < len(d.latest)/2 {
		d.latest = append(d.latest, piece...)
		return piece
	}
	if shared < len(piece) {
		d.latest = append(d.latest[:shared], piece[shared:]...)
	}
	return piece[shared:]
}

func (d *deltas) missingFrom(whole []byte) (rest []byte, ok bool) {
	if !d.starts(whole) {
		return nil, false
	}
	if rest = whole[d.size:]; d.style != increments {
		d.latest = append(d.latest[:0], whole...)
	}
	return d.pass(rest), true
}

// starts reports whether text starts with all that was passed on.
func (d *deltas) starts(text []byte) bool {
	return len(text) >= d.size && crc32.ChecksumIEEE(text[:d.size]) == d.sum
}

func (d *deltas) pass(text []byte) []byte {
	d.size, d.sum = d.size+len(text), crc32.Update(d.sum, crc32.IEEETable, text)
	return d.letters.Add(text)
}

// isPeriodic reports whether text is one thing several times over, such as "hahaha".
func isPeriodic(text []byte) bool {
	return bytes.Contains(bytes.Repeat(text, 2)[1:2*len(text)-1], text)
}
