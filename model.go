package troupe

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"
)

// A Model writes the next message of a history. It is safe for concurrent use.
//
// It can also state its name, its context window and its abilities: see [DescribeModel].
type Model interface {
	// Generate streams one reply. It does not change the request. An error ends
	// the stream; a reply that breaks off must end in one. When the caller stops
	// early, the work behind the stream stops too.
	Generate(ctx context.Context, request *Request) iter.Seq2[Chunk, error]
}

// ModelFunc makes a function a [Model].
type ModelFunc func(ctx context.Context, request *Request) iter.Seq2[Chunk, error]

// Generate calls f.
func (f ModelFunc) Generate(ctx context.Context, request *Request) iter.Seq2[Chunk, error] {
	return f(ctx, request)
}

// ModelMiddleware wraps a model. To change a request it passes on a copy, with
// new slices for those that differ. The tools that reach the model are the
// tools that can run.
type ModelMiddleware func(next Model) Model

// A Request is all that a model is told.
type Request struct {
	// Instruction is the system prompt, in sections. See [Request.System].
	Instruction []Section
	// Messages from an [Assistant] start with a user's message and end with a
	// user's or a tool's. Results follow their calls at once, in call order.
	Messages []Message
	Tools    []*Tool
	// ToolChoice is empty to let the model choose.
	ToolChoice ToolChoice
	// Output, if set, is the schema that the reply's text must fit.
	Output *Schema
	// TextCalls is set only for a model whose [ModelInfo] has Grammar.
	TextCalls *TextCalls
	Settings

	// Turn is the turn that asks, for middleware. It is nil outside of an agent.
	Turn *Turn
	// DryRun is set when the runtime only wants to see what middleware makes of
	// the request: for a preview, or to find the tools of a resumed turn.
	// Middleware must then pass it to next, and to no other model.
	DryRun bool
	// Summary is set when the model is asked to summarise old turns, not to answer.
	Summary bool
	// Trial is set when the runtime only wants to see whether the model refuses the
	// request. The reply is not used.
	Trial bool
}

// WithNote returns a copy of the request that ends in a note for the model, such as
// a budget. A note is never stored. Notes are joined into one [Message.Ephemeral].
func (r *Request) WithNote(text string) *Request {
	if text == "" {
		return r
	}
	noted, messages := *r, r.Messages
	if n := len(messages); n > 0 && messages[n-1].Ephemeral {
		messages, text = messages[:n-1], joinNotes(messages[n-1].Text, text)
	}
	noted.Messages = append(slices.Clip(messages), Message{Role: RoleUser, Text: text, Ephemeral: true})
	return &noted
}

// A Section is a part of the system prompt.
type Section struct {
	// Source says where the text came from, for people; the model never sees it.
	Source string
	Text   string
}

// System returns the system prompt as one text.
func (r *Request) System() string {
	if len(r.Instruction) == 1 {
		return r.Instruction[0].Text
	}
	texts := make([]string, len(r.Instruction))
	for i, section := range r.Instruction {
		texts[i] = section.Text
	}
	return strings.Join(texts, "\n\n")
}

// A ToolChoice forbids or forces calls.
type ToolChoice struct {
	// None forbids calls, though the tools are still described.
	None bool
	// Required forces a call: to the tool Name, if that is set.
	Required bool
	Name     string
}

// TextCalls describes the calls that a model may write in its text, after package
// toolcall has taken the tools out of a request. A model can make a grammar from it.
type TextCalls struct {
	Tools  []*Tool
	Choice ToolChoice
	// Format gives the markers that stand before and after a call.
	Format interface {
		Opener() string
		Closer() string
	}
}

// Settings tune a model call. A zero field is left to the provider.
type Settings struct {
	Temperature *float64
	TopP        *float64
	// MaxTokens limits the reply.
	MaxTokens int
	Stop      []string
	// Reasoning is an effort: "none", "minimal", "low", "medium" or "high".
	Reasoning string
	// ContextWindow is how many tokens the model can hold. History is compacted to fit.
	ContextWindow int
	// Extra is a JSON object whose members go into the provider's request as they are.
	Extra json.RawMessage
}

// A Chunk is the next piece of a reply. [Reply.Add] puts the pieces together.
type Chunk struct {
	Text      string
	Reasoning string
	Call      *CallChunk
	// Part is a whole file that the model made, such as an image.
	Part *Part
	// Native, Usage and Finish replace what earlier chunks said.
	Native *Native
	Usage  *Usage
	Finish Finish
	// Reset withdraws all earlier chunks: the reply starts again.
	Reset bool
	// Model, with Reset, describes the model that writes the new reply, if that may be another.
	Model *ModelInfo
	// Notice is a line for whoever watches, and no part of the reply.
	// Beside a Finish, it says why the reply ended so.
	Notice string
	// Lasting says that the Notice tells of something that was left out or guessed. It is
	// then stored and shown to the user, so it must not quote the provider.
	Lasting bool
}

// A CallChunk is a piece of a call. Pieces of several calls may interleave.
type CallChunk struct {
	// Index counts the reply's calls from 0.
	Index int
	// ID, Name and Problem are whole, and come in any one piece.
	ID      string
	Name    string
	Problem string
	// Arguments is the next piece of the arguments' text.
	Arguments string
}

// A Finish says why a reply ended. Calls run whatever it says, unless they were cut off.
type Finish string

// The reasons. An empty one means FinishStop.
const (
	FinishStop Finish = "stop"
	// FinishLength is a reply that met the output limit.
	FinishLength Finish = "length"
	// FinishFiltered is a reply that the provider refused or cut for its content.
	FinishFiltered Finish = "filtered"
	// FinishMalformed is a call that the provider could not read.
	FinishMalformed Finish = "malformed"
	// FinishStopped is a reply that a person stopped. No model reports it.
	FinishStopped Finish = "stopped"
)

// remark follows an answer that another agent reads.
func (f Finish) remark() string {
	if f == "" {
		return ""
	}
	return fmt.Sprintf("\n[This answer is not complete (%s).]", f)
}

// Usage counts tokens. Input includes the cached ones, and Output the reasoning.
type Usage struct {
	Model      string `json:"model,omitempty"`
	Input      int    `json:"input"`
	Output     int    `json:"output"`
	CacheRead  int    `json:"cache_read,omitempty"`
	CacheWrite int    `json:"cache_write,omitempty"`
	Reasoning  int    `json:"reasoning,omitempty"`
}

// Plus returns the sum, with v's Model. Either may be nil.
func (u *Usage) Plus(v *Usage) *Usage {
	if u == nil {
		return v
	}
	if v == nil {
		return u
	}
	return &Usage{
		Model: v.Model, Input: u.Input + v.Input, Output: u.Output + v.Output,
		CacheRead: u.CacheRead + v.CacheRead, CacheWrite: u.CacheWrite + v.CacheWrite,
		Reasoning: u.Reasoning + v.Reasoning,
	}
}

// A ModelError is a failed model call.
type ModelError struct {
	// Message is one line that names the model, the fault and the remedy.
	Message string
	// Status is the HTTP status, if there was one.
	Status int
	// Temporary says that the same request may work later.
	Temporary bool
	// RetryAfter is how long the provider asked to wait.
	RetryAfter time.Duration
	// Err is the cause, such as [ErrContextExceeded].
	Err error
}

func (e *ModelError) Error() string { return e.Message }
func (e *ModelError) Unwrap() error { return e.Err }
