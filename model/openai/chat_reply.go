package openai

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/rawjson"
	"github.com/troupe/troupe/model/internal/wire"
	"github.com/troupe/troupe/model/openai/internal/textstream"
	"github.com/troupe/troupe/model/openai/internal/truncation"
)

const (
	// usageTimeout is how long a finished reply waits for its usage.
	usageTimeout = 5 * time.Second
	// maxCalls is the limit of [troupe.Reply].
	maxCalls = 128
)

// A reply reads one answer of Chat Completions, and yields its chunks.
type reply struct {
	model   *Model
	request *troupe.Request
	yield   func(troupe.Chunk, error) bool

	scanner rawjson.Scanner
	chunk   chunk
	strings rawjson.Strings

	tags           textstream.ThinkTags
	calls          calls
	details        details
	heldSize       int
	reasoningField []byte
	usage          troupe.Usage
	// finish is empty until the server gives a reason.
	finish         troupe.Finish
	begun, refused bool
}

func (r *reply) read(ctx context.Context, stream *wire.Stream) error {
	document, err := stream.Document()
	switch {
	case err != nil:
	case document != nil:
		err = r.readDocument(document)
	default:
		err = r.readEvents(ctx, stream)
	}
	if err != nil {
		return err
	}
	return r.end()
}

// readEvents succeeds only if the server marks the end, by a finish reason or by [DONE].
func (r *reply) readEvents(ctx context.Context, stream *wire.Stream) error {
	for {
		event, err := stream.Next()
		switch data := bytes.TrimSpace(event.Data); {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil && r.finish != "":
			return nil // only the usage is lost
		case errors.Is(err, io.EOF):
			return r.model.client.BrokeOff()
		case err != nil:
			return err
		case string(event.Name) == "error":
			return r.model.client.StreamError(data)
		case string(data) == "[DONE]":
			stream.Drain()
			return nil
		case isKeepAlive(event.Name, data):
		default:
			if err := r.take(data); err != nil {
				return err
			}
			if stream.Hurry(0); r.finish != "" {
				stream.Hurry(usageTimeout)
			}
		}
	}
}

func isKeepAlive(name, data []byte) bool {
	return len(data) == 0 || data[0] != '{' && wire.ContainsAny(string(name)+string(data), "ping", "keep", "heartbeat")
}

// readDocument reads the answer of a server that does not stream.
func (r *reply) readDocument(document []byte) error {
	if bytes.TrimSpace(document)[0] != '{' {
		return r.model.client.NotAReply(document)
	}
	switch err := r.take(document); {
	case err != nil:
		return err
	case !r.chunk.hasChoices && !r.begun && r.finish == "":
		return r.model.client.NotAReply(document)
	case r.begun && r.finish == "" && r.chunk.message == nil:
		return r.model.client.BrokeOff() // chunks as lines of JSON
	}
	return nil
}

// take reads the chunks in data: several if a server leaves out the blank lines between them.
func (r *reply) take(data []byte) error {
	client, c := r.model.client, &r.chunk
	for len(data) > 0 {
		if string(bytes.TrimSpace(data)) == "[DONE]" {
			if r.finish == "" {
				r.finish = troupe.FinishStop
			}
			return nil
		}
		if r.scanner.Reset(data); !c.decode(&r.scanner) {
			return r.model.client.NotJSON(data)
		}
		if c.failure != nil {
			return client.StreamError(c.failure)
		}
		data = r.scanner.Rest()
		// After deltas, a whole message only repeats them.
		if c.message != nil && !r.begun {
			r.scanner.Reset(c.message)
			c.delta.decode(&r.scanner)
			for i := range c.calls {
				c.calls[i].index = i
			}
		}
		if err := r.apply(c); err != nil {
			return err
		}
	}
	return nil
}

func (r *reply) apply(c *chunk) error {
	if c.usage != (troupe.Usage{}) {
		r.usage = c.usage
	}
	if err := r.hold(&c.delta); err != nil {
		return err
	}
	if len(c.refusal) > 0 {
		c.text, r.refused = append(c.text, c.refusal...), true
	}
	if len(c.text)+len(c.reasoning)+len(c.calls) > 0 {
		r.begun, r.finish = true, "" // some servers give a reason after each call
	}
	text, reasoning := r.tags.Split(r.strings.New(c.text))
	if reasoning += r.strings.New(c.reasoning); len(text)+len(reasoning) > 0 && !r.yield(troupe.Chunk{Text: text, Reasoning: reasoning}, nil) {
		return wire.ErrStopped
	}
	if err := r.streamCalls(); err != nil || len(c.finish) == 0 {
		return err
	}
	return r.setFinish(strings.ToLower(string(c.finish)))
}

// hold keeps what may be needed until the end.
func (r *reply) hold(d *delta) error {
	if r.reasoningField == nil {
		r.reasoningField = bytes.Clone(d.reasoningField)
	}
	if len(d.details) > len("[]") {
		r.details.add(d.details)
		r.heldSize += len(d.details) / 4 // most of a piece is the same members again
	}
	for i := range d.calls {
		piece := &d.calls[i]
		r.calls.add(piece, r.request.Tools)
		r.heldSize += len(piece.id) + len(piece.name) + len(piece.arguments) + len(piece.extra)
		if len(r.calls) > maxCalls {
			break
		}
	}
	return r.model.checkSize(len(r.calls), r.heldSize)
}

// streamCalls yields the arguments that no later piece can take back.
func (r *reply) streamCalls() error {
	for i := 0; i < len(r.calls) && !r.calls[i].repeats; i++ {
		c := &r.calls[i]
		if piece := c.takeSettled(); len(piece) > 0 {
			if !r.yield(troupe.Chunk{Call: &troupe.CallChunk{Index: i, ID: c.id, Name: c.name, Arguments: r.strings.New(piece)}}, nil) {
				return wire.ErrStopped
			}
		}
	}
	return nil
}

func (r *reply) setFinish(reason string) error {
	switch {
	case reason == "null":
	case strings.Contains(reason, "malformed"):
		r.finish = troupe.FinishMalformed
	case wire.ContainsAny(reason, "length", "max_tokens", "context_window"):
		r.finish = troupe.FinishLength
	case wire.ContainsAny(reason, "filter", "safety", "sensitive", "refusal", "recitation", "prohibited"):
		r.finish = troupe.FinishFiltered
	case wire.ContainsAny(reason, "error", "abort", "cancel", "insufficient", "timeout"):
		client := r.model.client
		return client.Temporary(nil, fmt.Sprintf("the server gave up on the reply (%s)", client.Quote(reason)), "try again")
	case r.finish == "":
		r.finish = troupe.FinishStop
	}
	return nil
}

// end yields the rest of the calls, and a last chunk with the reason and the usage.
func (r *reply) end() error {
	last := troupe.Chunk{Finish: r.finish}
	last.Text, last.Reasoning = r.tags.Rest()
	if r.refused {
		last.Finish = troupe.FinishFiltered
	} else if r.finish == "" {
		last.Finish = troupe.FinishStop
	}
	calls := r.calls.withoutEchoes()
	for i := range calls {
		cutOff := i == len(calls)-1 && last.Finish != troupe.FinishStop
		if !r.yield(troupe.Chunk{Call: calls[i].chunk(i, cutOff)}, nil) {
			return wire.ErrStopped
		}
	}
	if len(calls) > 0 {
		kept := native{field: r.reasoningField, details: r.details.json(), calls: calls.extras()}
		last.Native = kept.record(r.model.name)
	}
	if usage := r.usage; usage != (troupe.Usage{}) {
		usage.Model = r.model.name
		last.Usage = &usage
		last.Notice = truncation.Notice(r.request, &usage)
	}
	r.yield(last, nil)
	return nil
}
