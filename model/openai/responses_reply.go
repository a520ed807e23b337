package openai

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/rawjson"
	"github.com/troupe/troupe/model/internal/wire"
	"github.com/troupe/troupe/model/openai/internal/textstream"
)

const maxItems = 4096

// A response reads one answer of the Responses API, and yields its chunks.
type response struct {
	model *Model
	yield func(troupe.Chunk, error) bool
	stops textstream.Stopper

	scanner rawjson.Scanner
	strings rawjson.Strings

	// items are by their place in the output.
	items                    []outputItem
	calls, heldSize          int
	spoke, reasoned, refused bool
}

type outputItem struct {
	kind itemKind
	// sent counts the bytes of its text or arguments that were yielded.
	sent int
	// position is that of a call among the calls, or of the summary being streamed.
	position     int
	done, cutOff bool
	// These are JSON, or nil.
	id, phase, reasoning []byte
}

func (r *response) read(ctx context.Context, stream *wire.Stream) error {
	document, err := stream.Document()
	switch {
	case err != nil:
		return err
	case document != nil:
		return r.end(document, "")
	}
	return r.readEvents(ctx, stream)
}

func (r *response) readEvents(ctx context.Context, stream *wire.Stream) error {
	for {
		event, err := stream.Next()
		data := bytes.TrimSpace(event.Data)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, io.EOF), string(data) == "[DONE]":
			return r.model.client.BrokeOff()
		case err != nil:
			return err
		case string(event.Name) == "error":
			return r.failure(data)
		case isKeepAlive(event.Name, data):
			continue
		}
		var v responseEvent
		r.scanner.Reset(data)
		if v.decode(&r.scanner); r.scanner.Failed() {
			return r.model.client.NotJSON(data)
		}
		switch kind := rawjson.View(v.kind); kind {
		case "response.completed", "response.incomplete", "response.failed":
			if err = r.end(v.response, kind[len("response."):]); err == nil {
				stream.Drain()
			}
			return err
		default:
			if kind == "error" || kind == "" && v.failure != nil {
				return r.failure(data)
			}
			err = r.apply(&v)
		}
		if err != nil {
			return err
		}
	}
}

func (r *response) apply(v *responseEvent) error {
	if v.item == nil && len(v.delta) == 0 {
		return nil
	}
	it, err := r.item(v.index)
	if err != nil {
		return err
	}
	switch string(v.kind) {
	case "response.output_item.added":
		return r.takeItem(it, v.item, false)
	case "response.output_item.done":
		return r.takeItem(it, v.item, true)
	case "response.refusal.delta":
		r.refused = true
		return r.text(it, v.delta)
	case "response.output_text.delta":
		return r.text(it, v.delta)
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		return r.reasoning(it, v.part, v.delta)
	case "response.function_call_arguments.delta":
		if it.kind == callItem { // else its whole item brings the name and the arguments
			return r.arguments(it, v.delta)
		}
	}
	return nil
}

func (r *response) item(index int) (*outputItem, error) {
	if index >= maxItems {
		return nil, r.model.client.Error(nil, fmt.Sprintf("the reply has more than %d items", maxItems), "set maxTokens to limit it")
	}
	for len(r.items) <= index {
		r.items = append(r.items, outputItem{})
	}
	return &r.items[index], nil
}

// takeItem reads an item at its start or at its end, when it yields whatever the deltas left out.
func (r *response) takeItem(it *outputItem, data []byte, done bool) error {
	if it.done {
		return nil
	}
	var f itemFields
	r.scanner.Reset(data)
	f.decode(&r.scanner)
	if f.kind == callItem && it.kind != callItem {
		it.position, it.sent = r.calls, 0
		r.calls++
	}
	it.kind, it.done, it.cutOff = f.kind, done, f.incomplete
	it.id, it.phase = bytes.Clone(f.id), bytes.Clone(f.phase)
	if done && f.kind == reasoningItem {
		it.reasoning = f.sealedReasoning() // at the start, the encrypted content may be a part
	}
	r.heldSize += len(it.id) + len(it.phase) + len(it.reasoning)
	if err := r.model.checkSize(r.calls, r.heldSize); err != nil {
		return err
	}
	switch {
	case f.kind == callItem:
		if err := r.emit(troupe.Chunk{Call: &troupe.CallChunk{Index: it.position, ID: string(f.callID), Name: string(f.name)}}); err != nil || !done {
			return err
		}
		return r.arguments(it, f.arguments[min(it.sent, len(f.arguments)):])
	case done && f.kind == messageItem:
		text, refused := joinParts(f.content, "")
		r.refused = r.refused || refused
		return r.text(it, text[min(it.sent, len(text)):])
	case done && f.kind == reasoningItem && it.sent == 0:
		text, _ := joinParts(f.summary, messageGap)
		if text == nil {
			text, _ = joinParts(f.content, "")
		}
		return r.reasoning(it, 0, text)
	}
	return nil
}

func (r *response) text(it *outputItem, piece []byte) error {
	if len(piece) == 0 {
		return nil
	}
	text := r.strings.New(piece)
	if it.sent == 0 && r.spoke {
		text = messageGap + text
	}
	it.kind, it.sent, r.spoke = messageItem, it.sent+len(piece), true
	text, stopped := r.stops.Pass(text)
	switch {
	case stopped:
		return cmp.Or(r.finish(troupe.Chunk{Text: text, Finish: troupe.FinishStop}), wire.ErrStopped)
	case text == "":
		return nil
	}
	return r.emit(troupe.Chunk{Text: text})
}

func (r *response) reasoning(it *outputItem, part int, piece []byte) error {
	if len(piece) == 0 || it.kind == callItem {
		return nil
	}
	text := r.strings.New(piece)
	if r.reasoned && (it.sent == 0 || it.position != part) {
		text = messageGap + text
	}
	it.position, it.sent, r.reasoned = part, it.sent+len(piece), true
	return r.emit(troupe.Chunk{Reasoning: text})
}

func (r *response) arguments(it *outputItem, piece []byte) error {
	if it.sent += len(piece); len(piece) == 0 {
		return nil
	}
	return r.emit(troupe.Chunk{Call: &troupe.CallChunk{Index: it.position, Arguments: r.strings.New(piece)}})
}

// end reads the finished response. The status is empty for one that was not streamed.
func (r *response) end(data []byte, status string) error {
	o := outcome{status: status}
	var s rawjson.Scanner
	s.Reset(data)
	o.decode(&s)
	switch client := r.model.client; {
	case len(o.failure) > len("{}"):
		return r.failure(o.failure)
	case status == "" && s.Failed() && bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")):
		return r.model.client.BrokeOff()
	case status == "" && o.output == nil:
		return client.NotAReply(data)
	case o.status != "completed" && o.status != "incomplete":
		return client.Temporary(nil, fmt.Sprintf("the server gave up on the reply (%s)", client.Quote(o.status)), "try again")
	}
	s.Reset(o.output)
	for list, i := s.Array(), 0; s.Next(&list); i++ {
		it, err := r.item(i)
		if err == nil {
			err = r.takeItem(it, s.Raw(), true)
		}
		if err != nil {
			return err
		}
	}
	last := troupe.Chunk{Text: r.stops.Rest(), Finish: troupe.FinishStop, Native: nativeRecord(r.items, r.model.name)}
	if r.refused || wire.ContainsAny(o.reason, "content_filter") {
		last.Finish = troupe.FinishFiltered
	} else if o.status == "incomplete" {
		last.Finish = troupe.FinishLength
	}
	if o.usage != (troupe.Usage{}) {
		o.usage.Model = r.model.name
		last.Usage = &o.usage
	}
	return r.finish(last)
}

// finish settles the calls that have no arguments, and yields the last chunk.
func (r *response) finish(last troupe.Chunk) error {
	for _, it := range r.items {
		if it.kind != callItem || it.sent > 0 {
			continue
		}
		rest := &troupe.CallChunk{Index: it.position, Arguments: "{}"}
		if it.cutOff || !it.done || last.Finish != troupe.FinishStop && it.position == r.calls-1 {
			rest.Problem = cutOffProblem
		}
		if err := r.emit(troupe.Chunk{Call: rest}); err != nil {
			return err
		}
	}
	return r.emit(last)
}

// failure words an error in a stream. Responses gives it only a code, which tells
// whether the request is at fault.
func (r *response) failure(data []byte) error {
	if wire.ContainsAny(rawjson.View(data), `"invalid_`, `"image_`, `_image"`, `_image_`, `_policy`, `_mismatch"`) {
		data = fmt.Appendf(nil, `{"type":"invalid_request_error","error":%s}`, data)
	}
	return r.model.client.StreamError(data)
}

func (r *response) emit(chunk troupe.Chunk) error {
	if !r.yield(chunk, nil) {
		return wire.ErrStopped
	}
	return nil
}
