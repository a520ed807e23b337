// Package sse reads server-sent events without allocating for each one.
//
//	events := sse.NewReader(response.Body)
//	for {
//		event, err := events.Next()
//		if err != nil {
//			return err // io.EOF at the end
//		}
//		use(event.Data)
//	}
//
// It follows the HTML standard, and also passes on what model servers send and
// the standard drops: a last event with no blank line after it, an "error:" field,
// a line of bare JSON, a line after the spaces that kept the connection alive, and
// plain text in place of all events, which comes as an error.
package sse

import (
	"bytes"
	"errors"
	"io"
)

// MaxEventSize limits a line, and the data of one event.
const MaxEventSize = 32 << 20

// A stream starts with a small buffer, which grows only while reads fill it:
// a model's pace needs little, and a backlog is read in few calls.
const (
	startSize = 1 << 10
	keptSize  = 4 << 10
	busySize  = 32 << 10
)

// ErrTooLarge is an event over [MaxEventSize].
var ErrTooLarge = errors.New("an event is over 32 MiB")

// An Event is valid until the next call of [Reader.Next].
type Event struct {
	Name []byte
	Data []byte
}

// A Reader reads one stream.
type Reader struct {
	source     io.Reader
	err        error
	buffer     []byte // unread input is buffer[start:]
	start      int
	name, data []byte
	begun      bool
	afterCR    bool
	// stray is the first line that is no field. It matters until there has been an event.
	stray    []byte
	hadEvent bool
}

// NewReader returns a reader of source.
func NewReader(source io.Reader) *Reader { return &Reader{source: source} }

// Reset starts on another source, with the reader's buffers wiped and used again.
func (r *Reader) Reset(source io.Reader) {
	*r = Reader{source: source, buffer: wiped(r.buffer), name: wiped(r.name), data: wiped(r.data)}
}

// wiped leaves a large buffer to the collector.
func wiped(buffer []byte) []byte {
	if cap(buffer) > keptSize {
		return nil
	}
	clear(buffer[:cap(buffer)])
	return buffer[:0]
}

// Next returns the next event that has data, or io.EOF after the last.
func (r *Reader) Next() (Event, error) {
	event, err := r.next()
	if err != nil && !r.hadEvent && r.stray != nil && errors.Is(err, io.EOF) {
		event, err = Event{Name: []byte("error"), Data: r.stray}, nil
	}
	r.hadEvent = true
	return event, err
}

func (r *Reader) next() (Event, error) {
	r.name, r.data = r.name[:0], r.data[:0]
	for {
		line, err := r.line()
		if err != nil && (len(r.data) == 0 || !errors.Is(err, io.EOF)) {
			return Event{}, err
		}
		for len(line) > 0 && (line[0] == ' ' || line[0] == '\t') {
			line = line[1:]
		}
		if len(line) == 0 {
			if len(r.data) > 0 {
				return Event{Name: r.name, Data: r.data[:len(r.data)-1]}, nil
			}
			r.name = r.name[:0]
			continue
		}
		if line[0] == '{' && len(r.data) == 0 {
			return Event{Name: r.name, Data: line}, nil
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		if line[0] == '{' {
			field, value = []byte("data"), line
		}
		switch string(field) {
		case "event":
			r.name = append(r.name[:0], trimSpace(value)...)
		case "error":
			r.name = append(r.name[:0], field...)
			fallthrough
		case "data":
			if len(r.data)+len(value) > MaxEventSize {
				return Event{}, ErrTooLarge
			}
			value = bytes.TrimPrefix(trimSpace(value), []byte("data: ")) // a proxy may wrap an event twice
			r.data = append(append(r.data, value...), '\n')
		case "", "id", "retry":
		default:
			if r.stray == nil {
				r.stray = bytes.Clone(line)
			}
		}
	}
}

func trimSpace(value []byte) []byte { return bytes.TrimPrefix(value, []byte(" ")) }

// Document returns the whole input if that is JSON or markup instead of events,
// and else nil. Call it before Next.
func (r *Reader) Document() ([]byte, error) {
	r.skipBOM()
	for r.err == nil && len(bytes.TrimSpace(r.buffer[r.start:])) == 0 {
		r.start = len(r.buffer)
		r.fill()
	}
	if head := bytes.TrimSpace(r.buffer[r.start:]); len(head) == 0 || head[0] != '{' && head[0] != '[' && head[0] != '<' {
		return nil, nil
	}
	for r.err == nil {
		r.fill()
	}
	if !errors.Is(r.err, io.EOF) {
		return nil, r.err
	}
	return r.buffer[r.start:], nil
}

func (r *Reader) skipBOM() {
	const bom = "\xef\xbb\xbf"
	if r.begun {
		return
	}
	r.begun = true
	for r.err == nil && len(r.buffer) < len(bom) && string(r.buffer) == bom[:len(r.buffer)] {
		r.fill()
	}
	if bytes.HasPrefix(r.buffer, []byte(bom)) {
		r.start = len(bom)
	}
}

// line returns the next line, which ends in LF, CR, CRLF or the end of the input.
func (r *Reader) line() ([]byte, error) {
	r.skipBOM()
	for searched := 0; ; r.fill() {
		if r.afterCR && r.start < len(r.buffer) {
			if r.afterCR = false; r.buffer[r.start] == '\n' {
				r.start++
			}
		}
		unread := r.buffer[r.start:]
		if end := lineEnd(unread, searched); end >= 0 {
			r.afterCR = unread[end] == '\r'
			r.start += end + 1
			return unread[:end], nil
		}
		if r.err != nil {
			if len(unread) == 0 || !errors.Is(r.err, io.EOF) {
				return nil, r.err
			}
			r.start = len(r.buffer)
			return unread, nil
		}
		searched = len(unread)
	}
}

// lineEnd searches in windows, so that input without any LF is not searched to
// its end for every line.
func lineEnd(text []byte, from int) int {
	for ; from < len(text); from += 512 {
		window := text[from:min(from+512, len(text))]
		lf := bytes.IndexByte(window, '\n')
		if lf >= 0 {
			window = window[:lf]
		}
		if cr := bytes.IndexByte(window, '\r'); cr >= 0 {
			return from + cr
		}
		if lf >= 0 {
			return from + lf
		}
	}
	return -1
}

// fill reads more input, or sets err.
func (r *Reader) fill() {
	unread, size := r.buffer[r.start:], cap(r.buffer)
	switch {
	case len(unread) > MaxEventSize:
		r.err = ErrTooLarge
		return
	case len(r.buffer) == size && (size < busySize || len(unread) > size/2):
		size = min(max(2*size, startSize), MaxEventSize+1)
		r.buffer = append(make([]byte, 0, size), unread...)
	case r.start > 0:
		r.buffer = append(r.buffer[:0], unread...)
	}
	r.start = 0
	n, err := r.source.Read(r.buffer[len(r.buffer):size])
	r.buffer, r.err = r.buffer[:len(r.buffer)+n], err
}
