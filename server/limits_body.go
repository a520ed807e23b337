package server

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"reflect"
	"time"
)

const (
	bodyTimeout = 2 * time.Minute
	// maxValues bounds a body's JSON, whose values take far more memory than their text.
	maxValues = 200_000
	perValue  = 1 << 10
	// maxBatch bounds a body that is a list, as a batch of MCP calls is.
	maxBatch = 100
)

// receive reads the whole body, once there is room for it, and for what it is decoded into.
func (s *Server) receive(r *request, into reflect.Type) (err error) {
	if r.body, err = s.readBody(r); err != nil {
		return err
	}
	r.Body = io.NopCloser(bytes.NewReader(r.body))
	if _, isForm := r.formBoundary(); isForm && into == reflect.TypeFor[newMessage]() {
		return nil
	}
	values, batch := countValues(r.body)
	switch {
	case values > maxValues:
		return tooLarge("the body has %d JSON values, and the limit is %d; send fewer messages or items", values, maxValues)
	case batch > maxBatch:
		return tooLarge("the body is a list of %d items, and the limit is %d; send fewer at a time", batch, maxBatch)
	}
	hold, err := s.take(r, s.rooms.values, int64(values)*perValue)
	r.holds = append(r.holds, hold)
	return err
}

func (s *Server) readBody(r *request) ([]byte, error) {
	var body bytes.Buffer
	size := r.ContentLength
	if size < 0 { // the size is not known, and most bodies are small
		if _, err := body.ReadFrom(io.LimitReader(r.Body, smallInput+1)); err != nil || body.Len() <= smallInput {
			return body.Bytes(), bodyError(err)
		}
		size = int64(s.settings.MaxBody)
	}
	weight := int64(copies)
	if r.URL.Path == "/mcp" && size > smallInput {
		weight *= copies // the SDK decodes a call several times
	}
	hold, err := s.take(r, s.rooms.bodies, weight*size)
	if err != nil {
		return nil, err
	}
	if r.holds = append(r.holds, hold); hold != nil {
		r.allowBody() // the wait was not the client's time
	}
	body.Grow(int(max(r.ContentLength, 0)) + bytes.MinRead)
	_, err = body.ReadFrom(r.Body)
	hold.Shrink(weight * int64(body.Len()))
	return body.Bytes(), bodyError(err)
}

// allowBody starts the time in which the body must arrive. Its end lifts the deadline.
func (r *request) allowBody() {
	_ = http.NewResponseController(r.out).SetReadDeadline(time.Now().Add(bodyTimeout)) // a test's recorder has none
}

func bodyError(err error) error {
	if _, over := errors.AsType[*http.MaxBytesError](err); over || err == nil {
		return err
	}
	return invalid("the body did not arrive whole within %v; send it again", bodyTimeout)
}

// countValues counts the items of all lists and objects in JSON without decoding it, and
// those of the outermost if that is a list. An empty one counts as having one item.
func countValues(data []byte) (values, batch int) {
	var depth int
	var isList bool
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case ']', '}':
			depth--
		case '[', '{':
			if depth++; depth == 1 {
				isList = data[i] == '['
			}
			fallthrough
		case ',':
			if values++; depth == 1 && isList {
				batch++
			}
		}
	}
	return values, batch
}
