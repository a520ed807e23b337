package openai

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/answer"
	"github.com/troupe/troupe/model/internal/rawjson"
	"github.com/troupe/troupe/model/internal/wire"
)

const (
	// usageTimeout is how long a finished reply waits for its usage.
	usageTimeout = 5 * time.Second
	// maxCalls is the limit of [troupe.Reply].
	maxCalls = 128
)

// A reply reads one answer of Chat Completions, and yields its chunks.
type reply struct {
	model *Model
	out   answer.Writer

	scanner rawjson.Scanner
	chunk   chunk

	calls          calls
	details        details
	heldSize       int
	reasoningField []byte
	usage          troupe.Usage
	// finish is empty until the server gives a reason.
	finish troupe.Finish
	// wentOn is set if more came after a reason: some servers give one with each chunk.
	wentOn bool
	// remark may be an error. It counts as one if nothing follows it.
	remark []byte

	// speaker is the choice whose text is kept, once spoke is set.
	speaker int
	// rivals are the choices that had a text of their own.
	rivals []int
	// streamed is set by a delta with content, and begun also by a message.
	begun, streamed, spoke, reasoned, refused bool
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
	if r.remark != nil && document == nil && (err == nil || errors.Is(err, io.ErrUnexpectedEOF)) {
		return r.model.client.StreamError(r.remark)
	}
	if err != nil {
		return err
	}
	return r.end()
}

// readEvents succeeds only if the server marks the end, by a finish reason, by [DONE]
// or by the chunk that has only the usage.
func (r *reply) readEvents(ctx context.Context, stream *wire.Stream) error {
	for {
		event, err := stream.Next()
		switch data := bytes.TrimSpace(event.Data); {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil && (r.isOver() || r.finish != "" && errors.Is(err, io.EOF)):
			return nil // only the usage is lost
		case errors.Is(err, io.EOF) && r.begun && len(r.chunk.choices) == 0 && r.chunk.usage.Output > 0:
			return nil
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
			if stream.Hurry(0); r.isOver() {
				stream.Hurry(usageTimeout)
			}
		}
	}
}

// isOver reports whether the server has given a reason, and can be trusted to send no more.
func (r *reply) isOver() bool {
	return r.finish != "" && !r.wentOn && (r.finish != troupe.FinishStop || !r.awaitsCall())
}

func (r *reply) awaitsCall() bool {
	if len(r.calls) == 0 {
		return r.out.LacksCall()
	}
	last := &r.calls[len(r.calls)-1].arguments
	return last.Size() > 0 && !last.IsWhole()
}

func isKeepAlive(name, data []byte) bool {
	return len(data) == 0 || data[0] != '{' && wire.ContainsAny(string(name)+string(data), "ping", "keep", "heartbeat")
}

// readDocument reads the answer of a server that does not stream.
func (r *reply) readDocument(document []byte) error {
	if first := bytes.TrimSpace(document)[0]; first != '{' && first != '[' {
		return r.model.client.NotAReply(document)
	}
	switch err := r.take(document); {
	case err != nil:
		return err
	case !r.chunk.hasChoices && !r.begun && r.finish == "":
		return r.model.client.NotAReply(document)
	case r.streamed && r.finish == "":
		return r.model.client.BrokeOff() // chunks as lines of JSON
	}
	return nil
}

// take reads the chunks in data: several if a server leaves out the blank lines between them, or lists them.
func (r *reply) take(data []byte) (err error) {
	s := &r.scanner
	for s.Reset(data); err == nil && len(s.Rest()) > 0; {
		if string(bytes.TrimSpace(s.Rest())) == "[DONE]" {
			r.finish = cmp.Or(r.finish, troupe.FinishStop)
			return nil
		}
		each(s, func() {
			if start := s.Rest(); r.chunk.decode(s) && err == nil {
				err = r.apply(&r.chunk, start[:len(start)-len(s.Rest())])
			}
		})
		if err == nil && s.Failed() {
			return r.model.client.NotJSON(data)
		}
	}
	return err
}

func (r *reply) apply(c *chunk, raw []byte) error {
	if c.failure != nil {
		return r.model.client.StreamError(c.failure)
	}
	if len(c.choices) > 0 {
		r.remark = nil
	} else if c.remark && r.finish == "" {
		r.remark = bytes.Clone(raw)
	}
	r.out.Cite(c.citations)
	r.out.Cite(c.searchResults)
	if len(c.choices) > 1 {
		slices.SortStableFunc(c.choices, func(a, b choice) int { return a.index - b.index })
	}
	for i := range c.choices {
		if err := r.applyChoice(&c.choices[i]); err != nil {
			return err
		}
	}
	if c.failure != nil { // inside a message
		return r.model.client.StreamError(c.failure)
	}
	// A server may report the input at the start and the output at the end.
	if u := c.usage; u != (troupe.Usage{}) {
		old := r.usage
		r.usage = troupe.Usage{
			Input: cmp.Or(u.Input, old.Input), Output: cmp.Or(u.Output, old.Output), Reasoning: cmp.Or(u.Reasoning, old.Reasoning),
			CacheRead: cmp.Or(u.CacheRead, old.CacheRead), CacheWrite: cmp.Or(u.CacheWrite, old.CacheWrite),
		}
	}
	return r.out.Err()
}

func (r *reply) applyChoice(c *choice) error {
	whole := c.message != nil && c.isEmpty()
	if whole {
		r.readMessage(c)
	}
	if r.isAlternative(c) {
		r.out.Lose(answer.OtherAnswers)
		return nil
	}
	if !c.isEmpty() && (!whole || !r.streamed) {
		r.begun, r.streamed = true, r.streamed || !whole
		if r.finish == troupe.FinishStop {
			r.finish, r.wentOn = "", true
		}
	}
	r.write(c, whole)
	for i := range c.calls {
		piece := &c.calls[i]
		piece.choice = c.index
		if r.heldSize += r.calls.add(piece, r.out.Request.Tools); len(r.calls) > maxCalls {
			break
		}
	}
	if err := r.model.checkSize(len(r.calls), r.heldSize); err != nil {
		return err
	}
	if len(c.calls) > 0 {
		r.calls.stream(&r.out)
	}
	return r.setFinish(c)
}

// readMessage reads a message as a delta. After deltas, it repeats them, and may have what they lacked.
func (r *reply) readMessage(c *choice) {
	var s rawjson.Scanner
	s.Reset(c.message)
	c.decode(&s, &r.chunk)
	for i := range c.calls {
		if r.calls == nil || r.streamed || len(c.calls) > 1 {
			c.calls[i].index = i
		}
	}
	if !r.streamed {
		return
	}
	known := min(len(c.calls), len(r.calls))
	for i := range known {
		if call := &r.calls[i]; call.name == string(c.calls[i].name) {
			call.arguments.Replace(c.calls[i].arguments)
		}
	}
	if c.calls, c.sound = c.calls[known:], nil; r.reasoned {
		c.reasoning, c.details = nil, nil
	}
}

// isAlternative reports whether a choice is another answer. Gateways also spread
// one answer over several choices, with the text in one and each call in the next.
func (r *reply) isAlternative(c *choice) bool {
	if c.index > 0 && r.asksForSeveral() {
		return true
	}
	if r.spoke && c.index != r.speaker && !isBlank(c.text) {
		if c.text = nil; len(r.rivals) < maxCalls && !slices.Contains(r.rivals, c.index) {
			r.rivals = append(r.rivals, c.index)
		}
		r.out.Lose(answer.OtherAnswers)
	}
	return slices.Contains(r.rivals, c.index) && slices.ContainsFunc(r.calls, func(other call) bool { return other.choice != c.index })
}

func (r *reply) asksForSeveral() bool {
	n := wire.Extra(&r.out.Request.Settings).Get("n").Text
	return n != "" && n != "1"
}

// write passes on all of a choice but its calls. With whole, it came as a message.
func (r *reply) write(c *choice, whole bool) {
	if r.reasoningField == nil {
		r.reasoningField = bytes.Clone(c.reasoningField)
	}
	if len(c.details) > len("[]") {
		r.heldSize += len(c.details) / 4 // most of a piece is the same members again
		if text := r.details.add(c.details); r.reasoningField == nil && len(c.reasoning) == 0 {
			c.reasoning = text
		}
	}
	r.reasoned, r.refused = r.reasoned || len(c.reasoning) > 0, r.refused || c.refused
	r.out.Reasoning(c.reasoning)
	switch {
	case len(c.text) == 0:
	case whole && r.spoke && r.streamed:
		r.out.WholeText(c.text)
	case whole && r.spoke && len(c.finish) > 0 && r.out.WholeText(c.text):
	case len(c.finish) > 0:
		r.out.LastText(c.text)
	default:
		r.out.Text(c.text)
	}
	if !r.spoke && !isBlank(c.text) {
		r.spoke, r.speaker = true, c.index
	}
	r.out.Sound(c.sound)
	r.out.Cite(c.annotations)
	for _, part := range c.parts {
		r.out.File(part, answer.UnknownPart)
	}
}

func (r *reply) setFinish(c *choice) error {
	reason := rawjson.View(c.finish)
	if reason == "" || reason == "null" {
		return nil
	}
	finish, err := r.out.Finish(reason, r.model.client)
	if finish == troupe.FinishStop {
		finish = cmp.Or(answer.AbnormalFinish(rawjson.View(c.nativeFinish)), r.finish, finish)
	}
	r.finish = finish
	return err
}

// end yields the rest of the calls, and a last chunk with the reason and the usage.
func (r *reply) end() error {
	last := troupe.Chunk{Finish: cmp.Or(r.finish, troupe.FinishStop)}
	if r.refused {
		last.Finish = troupe.FinishFiltered
	}
	calls := r.calls.withoutEchoes()
	for i := range calls {
		c := &calls[i]
		rest, problem := c.arguments.Rest(i == len(calls)-1 && last.Finish != troupe.FinishStop)
		r.out.Call(troupe.CallChunk{Index: i, ID: c.id, Name: c.name, Problem: problem}, rest)
	}
	if len(calls) > 0 {
		kept := native{field: r.reasoningField, details: r.details.json(), calls: calls.extras()}
		kept.ids = calls.ownIDs(kept.details != nil)
		last.Native = kept.record(r.model.name)
	}
	if usage := r.usage; usage != (troupe.Usage{}) {
		usage.Model = r.model.name
		last.Usage = &usage
	}
	return r.out.End(last)
}
