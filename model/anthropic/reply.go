package anthropic

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/rawjson"
	"github.com/troupe/troupe/model/internal/wire"
)

// blockCost counts against [wire.MaxHeld], which so limits the number of blocks too.
const blockCost = 4096

// A reply reads one response, and yields its chunks.
type reply struct {
	sent    *encoder
	yield   func(troupe.Chunk, error) bool
	strings rawjson.Strings

	blocks          []*block
	calls, heldSize int
	tokens          tokens
	// finish is empty until the server gives a reason.
	finish troupe.Finish
}

type block struct {
	index      int
	kind, name string
	// held is reasoning, or arguments that are yielded only at the end.
	held, signature []byte
	// length is that of a text.
	length int
	// call counts the reply's calls. Streamed is set once arguments were yielded.
	call     int
	streamed bool
	// input is the arguments that the block started with, usually {}.
	input []byte
}

func (r *reply) Finished() bool { return r.finish != "" }

// Decode reads an event or a message, whose members do not clash.
func (r *reply) Decode(s *rawjson.Scanner) (err error) {
	var p piece
	var index int
	var starts bool
	for members := s.Object(); err == nil && s.Next(&members); {
		switch string(members.Key) {
		case "index":
			index, _ = s.Int()
		case "delta":
			p.decode(s)
		case "content_block":
			p.decode(s)
			starts = true
		case "message":
			err = r.Decode(s)
		case "content":
			err = r.decodeBlocks(s)
		case "usage":
			r.tokens.decode(s)
		case "stop_reason":
			p.stopReason = s.Text()
		case "error":
			if failure := s.Raw(); failure != nil {
				err = r.sent.model.client.StreamError(failure)
			}
		default:
			s.Skip()
		}
	}
	if err != nil || s.Failed() {
		return err
	}
	if len(p.stopReason) > 0 {
		r.finish = finishOf(p.stopReason)
		return nil
	}
	return r.take(index, &p, starts)
}

func (r *reply) decodeBlocks(s *rawjson.Scanner) (err error) {
	for blocks := s.Array(); err == nil && s.Next(&blocks); {
		var p piece
		p.decode(s)
		err = r.take(len(r.blocks), &p, true)
	}
	return err
}

func finishOf(reason []byte) troupe.Finish {
	switch string(reason) {
	case "max_tokens", "model_context_window_exceeded", "pause_turn":
		return troupe.FinishLength
	case "refusal":
		return troupe.FinishFiltered
	}
	return troupe.FinishStop
}

func (r *reply) take(index int, p *piece, starts bool) error {
	b := r.find(index)
	if starts || b == nil && len(p.text) > 0 {
		b = &block{index: index, kind: string(p.kind), name: string(p.name), input: bytes.Clone(p.input)}
		r.blocks = append(r.blocks, b)
		r.heldSize += blockCost + len(p.name) + len(p.input)
	}
	if b == nil {
		return nil
	}
	if r.heldSize += len(p.thinking) + len(p.signature) + len(p.partial); r.heldSize > wire.MaxHeld {
		return r.sent.model.client.TooLarge()
	}
	b.signature = append(b.signature, p.signature...)
	switch {
	case len(p.text) > 0:
		b.length += len(p.text)
		return r.emit(troupe.Chunk{Text: r.strings.New(p.text)})
	case len(p.thinking) > 0:
		b.held = append(b.held, p.thinking...)
		return r.emit(troupe.Chunk{Reasoning: r.strings.New(p.thinking)})
	case b.kind != "tool_use":
	case starts:
		b.call, r.calls = r.calls, r.calls+1
		return r.emit(troupe.Chunk{Call: &troupe.CallChunk{Index: b.call, ID: string(p.id), Name: b.name}})
	case r.sent.tools.Renames(b.name):
		b.held = append(b.held, p.partial...)
	case len(p.partial) > 0:
		b.streamed = true
		return r.emit(troupe.Chunk{Call: &troupe.CallChunk{Index: b.call, Arguments: r.strings.New(p.partial)}})
	}
	return nil
}

func (r *reply) find(index int) *block {
	for _, b := range slices.Backward(r.blocks) {
		if b.index == index {
			return b
		}
	}
	return nil
}

// called reports whether the reply calls that tool, or any if the name is empty.
func (r *reply) called(name string) bool {
	return slices.ContainsFunc(r.blocks, func(b *block) bool { return b.kind == "tool_use" && (name == "" || b.name == name) })
}

// end yields the arguments that were not streamed, and a last chunk.
func (r *reply) end(usage *troupe.Usage, notice string) error {
	for i, b := range r.blocks {
		if b.kind != "tool_use" || b.streamed {
			continue
		}
		call := &troupe.CallChunk{Index: b.call}
		if len(b.held) == 0 {
			if b.held = b.input; i == len(r.blocks)-1 && r.finish != troupe.FinishStop {
				call.Problem = "The call was cut off before its arguments, so it did not run."
			}
		}
		call.Arguments = cmp.Or(r.sent.tools.FromWire(b.name, b.held), "{}")
		if err := r.emit(troupe.Chunk{Call: call}); err != nil {
			return err
		}
	}
	return r.emit(troupe.Chunk{Finish: r.finish, Usage: usage, Native: r.native(), Notice: notice})
}

func (r *reply) emit(chunk troupe.Chunk) error {
	if !r.yield(chunk, nil) {
		return wire.ErrStopped
	}
	return nil
}
