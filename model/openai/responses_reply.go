package openai

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/answer"
	"github.com/troupe/troupe/model/internal/rawjson"
	"github.com/troupe/troupe/model/internal/wire"
)

const maxItems = 4096

// A response reads one answer of the Responses API, and yields its chunks.
type response struct {
	model   *Model
	out     answer.Writer
	scanner rawjson.Scanner

	// items are in the order in which they began.
	items                    []outputItem
	calls, heldSize          int
	spoke, reasoned, refused bool
}

type outputItem struct {
	kind itemKind
	// index is the server's number for it, which may not be its own.
	index int
	// sent counts the bytes of its text that were yielded.
	sent    int
	letters rawjson.Joiner
	// position is that of a named call among the calls, or of the summary being streamed.
	position     int
	callID, name string
	arguments    answer.Arguments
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
		case string(data) == "[DONE]" && len(r.items) > 0 && r.items[len(r.items)-1].done:
			return r.end(nil, "completed")
		case errors.Is(err, io.EOF), string(data) == "[DONE]":
			return r.model.client.BrokeOff()
		case err != nil:
			return err
		case string(event.Name) == "error":
			return r.failure(data)
		case isKeepAlive(event.Name, data):
			continue
		}
		// An event has several values if the server leaves out the blank lines between them.
		for len(data) > 0 {
			var v responseEvent
			r.scanner.Reset(data)
			if v.decode(&r.scanner); r.scanner.Failed() {
				return r.model.client.NotJSON(data)
			}
			if v.kind == nil {
				v.kind = event.Name
			}
			switch kind := rawjson.View(v.kind); {
			case kind == "response.completed", kind == "response.incomplete", kind == "response.failed", kind == "response.cancelled", kind == "response.done":
				if err = r.end(v.response, kind[len("response."):]); err == nil {
					stream.Drain()
				}
				return err
			case kind == "error", kind == "response.error", isFailure(v.failure):
				return r.failure(data)
			}
			data = r.scanner.Rest()
			r.apply(&v)
			if err := r.checkEnd(); err != nil {
				return err
			}
		}
	}
}

// checkEnd returns an error if the reply cannot go on, and ends one that has met a stop sequence.
func (r *response) checkEnd() error {
	switch {
	case r.out.HasStopped():
		return cmp.Or(r.finish(troupe.Chunk{Finish: troupe.FinishStop}), wire.ErrStopped)
	case len(r.items) > maxItems:
		return r.model.client.Error(nil, fmt.Sprintf("the reply has more than %d items", maxItems), "set maxTokens to limit it")
	}
	return cmp.Or(r.out.Err(), r.model.checkSize(r.calls, r.heldSize))
}

func (r *response) apply(v *responseEvent) {
	switch kind := rawjson.View(v.kind); kind {
	case "response.output_text.delta", "response.refusal.delta", "response.audio.transcript.delta":
		r.refused = r.refused || kind == "response.refusal.delta"
		r.text(r.streamedItem(v, messageItem), v.delta)
	case "response.output_text.done", "response.refusal.done":
		if it := r.streamedItem(v, messageItem); it.sent == 0 {
			r.refused = r.refused || kind == "response.refusal.done"
			r.text(it, v.whole)
		}
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta", "response.reasoning.delta":
		r.reasoning(r.streamedItem(v, reasoningItem), v.part, v.delta)
	case "response.function_call_arguments.delta":
		r.changeArguments(r.streamedItem(v, callItem), (*answer.Arguments).Add, v.delta)
	case "response.function_call_arguments.done":
		r.changeArguments(r.streamedItem(v, callItem), (*answer.Arguments).Replace, v.whole)
	case "response.output_text.annotation.added":
		r.out.Cite(v.annotation)
	case "response.audio.delta":
		r.out.Sound(v.delta)
	case "response.output_item.added", "response.output_item.done":
		var f itemFields
		r.scanner.Reset(v.item)
		f.decode(&r.scanner)
		v.itemID = f.id
		it, done := r.streamedItem(v, f.kind), kind == "response.output_item.done"
		// Some servers give every item the same index.
		if it.callID != "" && len(f.callID) > 0 && it.callID != string(f.callID) && (it.done || !done) || it.done && (!done || it.kind > reasoningItem) {
			it = r.newItem(v.index, f.kind)
		}
		r.takeItem(it, &f, v.item, done)
	}
}

// streamedItem returns the item of a kind that an event is about: the one with its
// index and its id, or else the latest with its index. Some servers change the ids.
func (r *response) streamedItem(v *responseEvent, kind itemKind) *outputItem {
	var found *outputItem
	for at := len(r.items) - 1; at >= 0; at-- {
		it := &r.items[at]
		if it.kind != kind || it.index != v.index && v.index >= 0 && it.index >= 0 {
			continue
		}
		if v.itemID == nil || it.id == nil && found == nil || bytes.Equal(it.id, v.itemID) {
			return it
		}
		found = cmp.Or(found, it)
	}
	if found == nil {
		return r.newItem(v.index, kind)
	}
	return found
}

func (r *response) newItem(index int, kind itemKind) *outputItem {
	r.items = append(r.items, outputItem{index: index, kind: kind})
	return &r.items[len(r.items)-1]
}

// takeItem reads an item at its start or at its end, when it yields whatever the deltas left out.
func (r *response) takeItem(it *outputItem, f *itemFields, raw []byte, done bool) {
	if it.done && f.kind != callItem {
		return
	}
	if !it.done {
		it.done, it.cutOff = done, f.incomplete
		it.id, it.phase = bytes.Clone(f.id), bytes.Clone(f.phase)
		r.heldSize += len(it.id) + len(it.phase)
	}
	switch {
	case f.kind == callItem:
		if it.name == "" && len(f.name) > 0 {
			it.name, it.position = string(f.name), r.calls
			r.calls++
		}
		if it.callID == "" {
			it.callID = string(f.callID)
		}
		if it.name != "" && r.calls <= maxCalls {
			r.out.Call(troupe.CallChunk{Index: it.position, ID: it.callID, Name: it.name}, nil)
		}
		if done {
			r.changeArguments(it, (*answer.Arguments).Replace, f.arguments)
		} else if it.arguments.Size() == 0 {
			r.changeArguments(it, (*answer.Arguments).Add, f.arguments)
		}
	case !done:
	case f.kind == messageItem:
		content, annotations := joinParts(f.content, "")
		r.refused = r.refused || content.refused
		r.text(it, content.text[min(it.sent, len(content.text)):])
		for _, list := range annotations {
			r.out.Cite(list)
		}
		for _, part := range content.parts {
			r.out.File(part, answer.UnknownPart)
		}
	case f.kind == reasoningItem:
		it.reasoning = f.sealedReasoning() // at the start, the encrypted content may be a part
		r.heldSize += len(it.reasoning)
		if it.sent == 0 {
			thought, _ := joinParts(f.summary, messageGap)
			if len(thought.text) == 0 {
				thought, _ = joinParts(f.content, "")
			}
			r.reasoning(it, 0, thought.text)
		}
	case f.kind == imageItem:
		r.out.File(raw, answer.UnreadFile)
	case f.hosted:
		r.out.Lose(answer.HostedTool)
	default:
		r.out.Lose(answer.UnknownPart)
	}
}

func (r *response) text(it *outputItem, piece []byte) {
	if piece = it.letters.Add(piece); len(piece) == 0 {
		return
	}
	if it.sent == 0 && r.spoke {
		r.out.Text([]byte(messageGap))
	}
	it.sent, r.spoke = it.sent+len(piece), true
	r.out.Text(piece)
}

func (r *response) reasoning(it *outputItem, part int, piece []byte) {
	if len(piece) == 0 {
		return
	}
	if r.reasoned && (it.sent == 0 || it.position != part) {
		r.out.Reasoning([]byte(messageGap))
	}
	it.position, it.sent, r.reasoned = part, it.sent+len(piece), true
	r.out.Reasoning(piece)
}

func (r *response) changeArguments(it *outputItem, change func(*answer.Arguments, []byte), text []byte) {
	before := it.arguments.Size()
	change(&it.arguments, text)
	if r.heldSize += it.arguments.Size() - before; it.name == "" {
		return // its whole item will bring the name
	}
	if piece := it.arguments.Take(); len(piece) > 0 {
		r.out.Call(troupe.CallChunk{Index: it.position}, piece)
	}
}

// end reads the finished response. The status is empty for one that was not streamed.
func (r *response) end(data []byte, status string) error {
	o := outcome{status: status}
	var s rawjson.Scanner
	s.Reset(data)
	o.decode(&s)
	switch client := r.model.client; {
	case isFailure(o.failure):
		return r.failure(o.failure)
	case status == "" && s.Failed() && bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")):
		return client.BrokeOff()
	case status == "" && o.output == nil:
		return client.NotAReply(data)
	case !slices.Contains([]string{"", "completed", "done", "incomplete"}, o.status):
		return client.GaveUp(o.status)
	}
	if err := r.takeOutput(o.output); err != nil {
		return err
	}
	last := troupe.Chunk{Finish: troupe.FinishStop, Native: nativeRecord(r.items, r.model.name)}
	if o.status == "incomplete" {
		if last.Finish = answer.AbnormalFinish(o.reason); last.Finish == "" {
			last.Finish = troupe.FinishLength
			r.out.Lose(answer.UnknownFinish)
		}
	}
	if r.refused {
		last.Finish = troupe.FinishFiltered
	}
	if o.usage != (troupe.Usage{}) {
		o.usage.Model = r.model.name
		last.Usage = &o.usage
	}
	return r.finish(last)
}

// takeOutput reads the items that end a response. A server may leave some out of
// the stream or out of this list, so they are matched by their kind and order.
func (r *response) takeOutput(output []byte) error {
	var s rawjson.Scanner
	s.Reset(output)
	unmatched := make([]int, len(r.items))
	for at := range unmatched {
		unmatched[at] = at
	}
	for list, index := s.Array(), 0; s.Next(&list); index++ {
		var f itemFields
		raw := s.Raw()
		r.scanner.Reset(raw)
		f.decode(&r.scanner)
		match := slices.IndexFunc(unmatched, func(at int) bool { return len(f.callID) > 0 && r.items[at].callID == string(f.callID) })
		if match < 0 {
			match = slices.IndexFunc(unmatched, func(at int) bool {
				it := &r.items[at]
				return it.kind == f.kind && (it.name == "" || it.name == string(f.name) && (!it.arguments.IsWhole() || answer.SameJSON(it.arguments.Final(false), f.arguments)))
			})
		}
		if match < 0 {
			r.takeItem(r.newItem(index, f.kind), &f, raw, true)
		} else {
			r.takeItem(&r.items[unmatched[match]], &f, raw, true)
			unmatched = slices.Delete(unmatched, match, match+1)
		}
		if err := r.checkEnd(); err != nil {
			return err
		}
	}
	slices.SortStableFunc(r.items, func(a, b outputItem) int { return a.index - b.index })
	return nil
}

// finish yields the rest of the calls, and the last chunk.
func (r *response) finish(last troupe.Chunk) error {
	for i := range r.items {
		it := &r.items[i]
		if it.kind != callItem {
			continue
		}
		if it.name == "" { // the model is told that the call names no tool
			it.position = r.calls
			r.calls++
		}
		rest, problem := it.arguments.Rest(it.cutOff || !it.done && it.arguments.Size() == 0 || last.Finish != troupe.FinishStop && it.position == r.calls-1)
		r.out.Call(troupe.CallChunk{Index: it.position, Problem: problem}, rest)
	}
	return r.out.End(last)
}

// failure words an error in a stream. Responses gives it only a code, which tells
// whether the request is at fault.
func (r *response) failure(data []byte) error {
	if wire.ContainsAny(rawjson.View(data), `"invalid_`, `"image_`, `_image"`, `_image_`, `_policy`, `_mismatch"`) {
		data = fmt.Appendf(nil, `{"type":"invalid_request_error","error":%s}`, data)
	}
	return r.model.client.StreamError(data)
}
