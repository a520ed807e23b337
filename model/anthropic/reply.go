package anthropic

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/answer"
	"github.com/troupe/troupe/model/internal/rawjson"
	"github.com/troupe/troupe/model/internal/wire"
)

// blockCost counts against [wire.MaxHeld], which so limits the number of blocks too.
const blockCost = 4096

// A reply reads a response and those that continue it, and yields their chunks.
type reply struct {
	sent *encoder
	out  answer.Writer

	blocks          []*block
	calls, heldSize int
	// The rest is about the latest response, whose blocks start at first.
	first         int
	tokens, apart tokens
	// finish is empty until the server gives a reason.
	finish troupe.Finish
	// paused is set if the server expects to be asked to go on.
	paused bool
}

type block struct {
	index      int
	kind, name string
	// id is that of a call.
	id      string
	letters rawjson.Joiner
	// held is reasoning, or the summary of a compaction.
	held, signature []byte
	// length is that of a text.
	length int
	// call counts the reply's calls.
	call      int
	arguments answer.Arguments
	// input is the arguments that the block started with, usually {}.
	input []byte
	// start is the JSON of a block that the message has no place for.
	start []byte
}

func (r *reply) Finished() bool { return r.finish != "" }

// Decode reads an event or a message, whose members do not clash.
func (r *reply) Decode(s *rawjson.Scanner) (err error) {
	var p piece
	var index int
	var start []byte
	for members := s.Object(); err == nil && s.Next(&members); {
		switch string(members.Key) {
		case "type":
			if string(s.Text()) == "message_stop" {
				r.finish = cmp.Or(r.finish, troupe.FinishStop)
			}
		case "index":
			index, _ = s.Int()
		case "delta":
			p.decode(s)
		case "content_block":
			start = p.decodeBlock(s)
		case "message":
			err = r.Decode(s)
		case "content":
			err = r.decodeBlocks(s)
		case "usage":
			r.tokens.decode(s, &r.apart)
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
	switch reason := rawjson.View(p.stopReason); {
	case err != nil || s.Failed():
		return err
	case reason == "pause_turn" || reason == "compaction":
		r.finish, r.paused = troupe.FinishStop, true
		return nil
	case reason != "":
		r.finish, err = r.out.Finish(reason, r.sent.model.client)
		return err
	}
	return r.take(index, &p, start)
}

func (r *reply) decodeBlocks(s *rawjson.Scanner) (err error) {
	if s.Peek() == '"' {
		return r.take(0, &piece{text: s.Piece()}, nil)
	}
	for blocks := s.Array(); err == nil && s.Next(&blocks); {
		var p piece
		start := p.decodeBlock(s)
		err = r.take(len(r.blocks)-r.first, &p, start)
	}
	return err
}

// take reads a delta, or the start of a block if that JSON is given.
func (r *reply) take(index int, p *piece, start []byte) error {
	b := r.find(index)
	switch {
	case start != nil:
		b = r.begin(index, p, start)
	case len(p.text) > 0 && (b == nil || b.kind != "text"):
		b = r.begin(index, &piece{kind: []byte("text")}, nil)
	case len(p.thinking) > 0 && b == nil:
		b = r.begin(index, &piece{kind: []byte("thinking")}, nil)
	case len(p.partial) > 0 && b == nil: // the model is told that the call names no tool
		b = r.begin(index, &piece{kind: []byte("tool_use")}, nil)
	case b == nil:
		return nil
	}
	b.signature = append(b.signature, p.signature...)
	r.heldSize += len(p.thinking) + len(p.signature) + len(p.summary) - b.arguments.Size()
	r.out.Cite(p.citations)
	switch {
	case len(p.text) > 0:
		text := b.letters.Add(p.text)
		b.length += len(text)
		r.out.Text(text)
	case len(p.thinking) > 0:
		text := b.letters.Add(p.thinking)
		b.held = append(b.held, text...)
		r.out.Reasoning(text)
	case b.kind == "compaction":
		b.held = append(b.held, b.letters.Add(p.summary)...)
	case len(p.partial) > 0:
		if b.arguments.Add(p.partial); b.kind != "tool_use" || r.sent.tools.Renames(b.name) {
			break
		}
		if piece := b.arguments.Take(); len(piece) > 0 {
			r.out.Call(troupe.CallChunk{Index: b.call}, piece)
		}
	}
	if r.heldSize += b.arguments.Size(); r.heldSize > wire.MaxHeld {
		return r.sent.model.client.TooLarge()
	}
	return r.out.Err()
}

func (r *reply) begin(index int, p *piece, start []byte) *block {
	b := &block{index: index, kind: string(p.kind), name: string(p.name), input: bytes.Clone(p.input)}
	switch b.kind {
	case "text", "thinking", "redacted_thinking":
	case "tool_use":
		b.id, b.call, r.calls = string(p.id), r.calls, r.calls+1
		r.out.Call(troupe.CallChunk{Index: b.call, ID: b.id, Name: b.name}, nil)
	default:
		b.start = bytes.Clone(start)
		if strings.HasSuffix(b.kind, "tool_use") || strings.HasSuffix(b.kind, "tool_result") {
			r.out.Lose(answer.HostedTool)
		} else if b.kind != "compaction" && len(p.text) == 0 { // a compaction only shortens what the server reads
			r.out.File(start, answer.UnknownPart)
		}
	}
	r.blocks = append(r.blocks, b)
	r.heldSize += blockCost + len(b.id) + len(b.name) + len(b.input) + len(b.start)
	return b
}

func (r *reply) find(index int) *block {
	for _, b := range slices.Backward(r.blocks[r.first:]) {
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
		if b.kind != "tool_use" {
			continue
		}
		if b.arguments.Size() == 0 && string(b.input) != "{}" {
			b.arguments.Add(b.input)
		}
		rest, problem := b.arguments.Rest(i == len(r.blocks)-1 && r.finish != troupe.FinishStop)
		if r.sent.tools.Renames(b.name) {
			rest = []byte(r.sent.tools.FromWire(b.name, rest))
		}
		r.out.Call(troupe.CallChunk{Index: b.call, Problem: problem}, rest)
	}
	return r.out.End(troupe.Chunk{Finish: r.finish, Usage: usage, Native: r.native(), Notice: notice})
}
