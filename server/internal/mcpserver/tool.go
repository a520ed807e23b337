package mcpserver

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/api"
	"github.com/troupe/troupe/server/internal/chat"
	"github.com/troupe/troupe/server/internal/conversations"
)

type mcpInput struct {
	Message      string `json:"message" jsonschema:"what to say to the agent; leave it empty, with a conversation, to get the answer to the last message"`
	Conversation string `json:"conversation,omitempty" jsonschema:"from an earlier result, to go on with that conversation"`
}

type mcpOutput struct {
	Text         string        `json:"text"`
	Conversation string        `json:"conversation" jsonschema:"pass it back to go on"`
	Status       troupe.Status `json:"status" jsonschema:"done, or waiting if a person must act first"`
	Finish       troupe.Finish `json:"finish,omitempty" jsonschema:"length or filtered, if the answer is not whole"`
	Notices      []string      `json:"notices,omitempty" jsonschema:"what was left out or guessed; tell the user"`

	files []troupe.Part
}

var cutBecause = map[troupe.Finish]string{
	troupe.FinishLength: "it reached the model's output limit", troupe.FinishFiltered: "the provider's content filter stopped it",
}

func (h handler) talk(r *api.Request, name string, in mcpInput, progress func(string)) (out mcpOutput, err error) {
	agent, err := h.Agents.AgentFor(r, name, http.StatusNotFound)
	if err != nil {
		return out, err
	}
	closeStream, err := h.Limits.OpenStream(r)
	if err != nil {
		return out, err
	}
	defer closeStream()
	seq, err := h.open(r, agent, in)
	if err != nil {
		return out, err
	}
	out.Conversation = r.Conversation.ID
	reply := new(chat.Request).NewReply()
	reply.Named = agent.Describe().ManySpeakers
	defer func() { out.Notices = reply.Notices }()
	log, err := h.Conversations.Await(r, seq, func(event *troupe.Event) {
		if event == nil {
			return
		}
		if reply.Add(event); progress != nil && event.Type == troupe.EventDelta && event.Text != "" && !strings.Contains(event.Path, "#") {
			progress(event.Text)
		}
	})
	if err != nil {
		return out, err
	}
	reply.Note(conversations.WaitsIn(r.View, log).Explain(out.Conversation))
	if reply.Cut != "" {
		reply.Note("(This answer is not complete: " + cutBecause[reply.Cut] + ".)")
	}
	hasData := func(part troupe.Part) bool { return part.Blob != "" }
	out.files = reply.Files(out.Conversation, hasData, func(blob string) ([]byte, error) { return h.Store.Blob(r.Context(), out.Conversation, blob) })
	reply.WriteNotices()
	if out.Text, out.Status, out.Finish = reply.Text(), troupe.StatusDone, reply.Cut; troupe.StatusOf(log) == troupe.StatusWaiting {
		out.Status = troupe.StatusWaiting
	}
	return out, nil
}

// content is the result for a client that does not read the structured one.
func (out *mcpOutput) content() []mcp.Content {
	content := []mcp.Content{&mcp.TextContent{Text: out.Text}, &mcp.TextContent{Text: "(conversation: " + out.Conversation + ")"}}
	for _, file := range out.files {
		if file.IsImage() {
			content = append(content, &mcp.ImageContent{MIMEType: file.MediaType, Data: file.Data})
			continue
		}
		address := url.URL{Scheme: "troupe", Path: path.Join("/", out.Conversation, file.Blob, path.Base("/"+file.Name))}
		content = append(content, &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: address.String(), MIMEType: file.MediaType, Blob: file.Data}})
	}
	return content
}

// open stores the message, in a new conversation unless it names one. Without a message,
// it returns the latest input that called for an answer.
func (h handler) open(r *api.Request, agent troupe.Agent, in mcpInput) (seq int64, err error) {
	if in.Conversation != "" {
		err = h.Conversations.Reach(r, in.Conversation)
	} else {
		err = h.Conversations.Create(r, agent, "", nil)
	}
	if err != nil {
		return 0, err
	}
	if !strings.EqualFold(r.Conversation.Agent, agent.Describe().Name) {
		return 0, api.Invalid("that conversation is with %q; call its tool", r.Conversation.Agent)
	}
	if in.Message == "" && in.Conversation != "" {
		log, err := h.Logs.Recent(r)
		if last := conversations.LastWaking(log); last != nil {
			return last.Seq, nil
		}
		return 0, cmp.Or(err, api.Invalid("the conversation has no message yet; give one"))
	}
	seq, err = h.Conversations.SendOrJoin(r, "", troupe.Event{Type: troupe.EventMessage, Message: troupe.User(in.Message)})
	if err != nil && in.Conversation == "" && !r.Acted { // nobody will learn its id
		_ = h.Store.Delete(r.Context(), r.Conversation.ID)
	}
	return seq, err
}
