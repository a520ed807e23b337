package wire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/troupe/troupe/model/internal/rawjson"
)

// MaxHeld limits what a provider keeps of a reply until its end.
const MaxHeld = 16 << 20

// finishedTimeout is how long a finished reply waits for its usage and the end of the stream.
const finishedTimeout = 5 * time.Second

// ErrStopped unwinds a call whose yield has returned false.
var ErrStopped = errors.New("stopped")

// A Decoder reads a provider's replies.
type Decoder interface {
	// Decode reads an event, or a whole reply that was not streamed. It leaves
	// faults of syntax to the caller.
	Decode(*rawjson.Scanner) error
	// Finished reports whether the server has said why the reply ended.
	Finished() bool
}

// Decode passes each event to d. It fails unless the reply was finished.
func (s *Stream) Decode(d Decoder) error {
	var scanner rawjson.Scanner
	document, err := s.Document()
	if err != nil {
		return err
	}
	if document != nil {
		for scanner.Reset(document); err == nil && (scanner.Peek() == '{' || scanner.Peek() == '['); {
			err = d.Decode(&scanner)
		}
		if err == nil && !d.Finished() {
			return s.client.NotAReply(document)
		}
		return err
	}
	for {
		event, err := s.Next()
		switch data := bytes.TrimSpace(event.Data); {
		case s.parent.Err() != nil:
			return context.Cause(s.parent)
		case err != nil && d.Finished():
			return nil
		case errors.Is(err, io.EOF):
			return s.client.BrokeOff()
		case err != nil:
			return err
		case string(event.Name) == "error":
			return s.client.StreamError(data)
		case len(data) > 0 && string(data) != "[DONE]":
			if err := s.decodeEvent(d, &scanner, data); err != nil {
				return err
			}
		}
	}
}

func (s *Stream) decodeEvent(d Decoder, scanner *rawjson.Scanner, data []byte) error {
	finished := d.Finished()
	// An event has several values if the server leaves out the blank lines between them.
	for scanner.Reset(data); len(scanner.Rest()) > 0; {
		if err := d.Decode(scanner); err != nil {
			return err
		}
	}
	if scanner.Failed() && !finished && !bytes.HasSuffix(data, []byte("\n[DONE]")) {
		return s.client.NotJSON(data)
	}
	if d.Finished() {
		s.Hurry(finishedTimeout)
	}
	return nil
}

// BrokeOff returns the error for a stream that ended too soon.
func (c *Client) BrokeOff() error {
	return c.Temporary(io.ErrUnexpectedEOF, "the reply broke off before its end", "try again")
}

// GaveUp returns the error for a reply that the server ended for a reason of its own.
func (c *Client) GaveUp(reason string) error {
	return c.Temporary(nil, fmt.Sprintf("the server gave up on the reply (%s)", c.Quote(reason)), "try again")
}

// NotJSON returns the error for an event that cannot be read.
func (c *Client) NotJSON(data []byte) error {
	return c.Temporary(nil, fmt.Sprintf("a part of the reply is not JSON (%s)", c.Quote(string(data))), "try again")
}

// TooLarge returns the error for a reply that is over [MaxHeld].
func (c *Client) TooLarge() error {
	return c.Error(nil, fmt.Sprintf("the reply is over %d MiB", MaxHeld>>20), "set maxTokens to limit it")
}
