package chat

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"strings"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/menutext"
)

// A Reply makes one assistant's message of all that agents say in a turn.
type Reply struct {
	// Chunk, if set, streams the reply.
	Chunk func(*Completion)
	// Named puts each speaker's name before their words.
	Named bool

	head Completion
	// exact keeps only the last answer, which must fit a schema.
	exact, includeUsage bool
	usage               usage
	content, reasoning  strings.Builder
	begun               bool
	// Cut says why the answer is not whole, once the turn has ended.
	Cut troupe.Finish
	// Notices say what was left out or guessed. told are those that the content gets too.
	Notices, told []string
	// made are the files of models and tools, and images those that the client gets.
	made   []troupe.Part
	images []image

	// draft is the message that is being written, and sent is what the client has of it.
	// They differ only after a reset, since a stream cannot take anything back.
	draft, sent []byte
	diverged    bool
	thought     bool // the draft's reasoning was streamed
}

// NewReply begins the reply to a request. Call it first: it hears of what the request loses.
func (r *Request) NewReply() *Reply {
	r.reply = &Reply{
		head:  Completion{ID: "chatcmpl-" + rand.Text(), Created: time.Now().Unix(), Model: r.Model},
		exact: strings.HasPrefix(r.ResponseFormat.Type, "json"), includeUsage: r.StreamOptions.IncludeUsage,
	}
	return r.reply
}

// Add takes the turn's next event.
func (r *Reply) Add(e *troupe.Event) {
	if e.Usage != nil {
		r.usage.Prompt += e.Usage.Input
		r.usage.Completion += e.Usage.Output
		r.usage.Total = r.usage.Prompt + r.usage.Completion
	}
	r.gather(e)
	switch {
	case e.Type == troupe.EventTurnEnd:
		r.Cut = e.Finish
	case inBranch(e.Path):
	case r.exact:
		if e.IsAnswer() {
			r.content.Reset()
			r.content.WriteString(e.Text)
		}
	case e.Type == troupe.EventDelta && r.Chunk != nil:
		r.thought = r.thought || e.Reasoning != ""
		r.write("", e.Reasoning)
		r.draft = append(r.draft, e.Text...)
		r.advance(e.Agent, false)
	case e.Type == troupe.EventReset || e.Type == troupe.EventTurnResume:
		r.draft, r.diverged = r.draft[:0], true
	case e.Type == troupe.EventMessage && e.Role == troupe.RoleAssistant:
		if !r.thought {
			r.write("", e.Reasoning)
		}
		r.thought = false
		if text := menutext.Of(&e.Message); text != "" {
			r.draft, r.diverged = append(r.draft[:0], text...), true
			r.advance(e.Agent, true)
			r.draft, r.sent, r.diverged = r.draft[:0], r.sent[:0], false
		}
	}
}

// advance sends what the client lacks of the draft. One that has gone another way
// begins again, as a new paragraph.
func (r *Reply) advance(speaker string, whole bool) {
	switch {
	case !r.diverged || bytes.HasPrefix(r.draft, r.sent):
	case !whole && bytes.HasPrefix(r.sent, r.draft), whole && bytes.Equal(bytes.TrimSpace(r.sent), bytes.TrimSpace(r.draft)):
		return
	default:
		r.sent = r.sent[:0]
	}
	news := string(r.draft[len(r.sent):])
	opening := len(r.sent) == 0 && news != ""
	r.sent, r.diverged = append(r.sent, news...), false
	if opening && r.Named && speaker != "" {
		news = speaker + ": " + news
	}
	if opening && r.content.Len() > 0 {
		news = "\n\n" + news
	}
	r.write(news, "")
}

func (r *Reply) write(text, reasoning string) {
	r.content.WriteString(text)
	r.reasoning.WriteString(reasoning)
	if text != "" {
		r.stream(said{Content: &text}, nil)
	} else if reasoning != "" {
		r.stream(said{Reasoning: reasoning}, nil)
	}
}

func (r *Reply) stream(delta said, finish *string) {
	if r.Chunk == nil {
		return
	}
	if !r.begun {
		delta.Role, r.begun = string(troupe.RoleAssistant), true
	}
	chunk := r.head
	chunk.Object, chunk.Choices = "chat.completion.chunk", []choice{{Delta: &delta, FinishReason: finish}}
	if finish != nil {
		chunk.Notices = r.Notices
	}
	r.Chunk(&chunk)
}

// Note adds a line that is not an agent's, unless it is empty.
func (r *Reply) Note(text string) {
	if text != "" {
		r.Add(new(troupe.Say(text)))
	}
}

// Show adds an image to the reply. OpenAI's API has no place for one, so it goes where OpenRouter's has.
func (r *Reply) Show(part troupe.Part) {
	shown := image{Type: "image_url"}
	shown.ImageURL.URL = cmp.Or(part.URL, "data:"+part.MediaType+";base64,"+base64.StdEncoding.EncodeToString(part.Data))
	r.images = append(r.images, shown)
	r.Tell(describe(part) + ` is in this reply's field "images", which not every client shows`)
}

// Text returns the content so far.
func (r *Reply) Text() string { return r.content.String() }

var finishReasons = map[troupe.Finish]string{troupe.FinishLength: "length", troupe.FinishFiltered: "content_filter"}

// Finish ends the stream with the calls that the client must run, and returns the whole.
func (r *Reply) Finish(calls []troupe.Call) *Completion {
	whole, finish := said{Role: string(troupe.RoleAssistant), Reasoning: r.reasoning.String(), Images: r.images}, cmp.Or(finishReasons[r.Cut], "stop")
	if text := r.Text(); text != "" || len(calls) == 0 {
		if whole.Content = &text; r.exact {
			r.stream(said{Content: &text}, nil)
		}
	}
	if len(r.images) > 0 {
		r.stream(said{Images: r.images}, nil)
	}
	for i, call := range calls {
		out := toolCall{ID: call.ID, Type: "function"}
		out.Function.Name, out.Function.Arguments = call.Name, string(call.Arguments)
		whole.ToolCalls, finish = append(whole.ToolCalls, out), "tool_calls"
		out.Index = &i
		r.stream(said{ToolCalls: []toolCall{out}}, nil)
	}
	r.stream(said{}, &finish)
	completion := r.head
	completion.Usage = &r.usage
	if r.Chunk != nil && r.includeUsage {
		completion.Object, completion.Choices = "chat.completion.chunk", []choice{}
		r.Chunk(&completion)
	}
	completion.Object, completion.Choices = "chat.completion", []choice{{Message: &whole, FinishReason: &finish}}
	completion.Notices = r.Notices
	return &completion
}

// Begun reports whether a chunk has been streamed.
func (r *Reply) Begun() bool { return r.begun }
