package server

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/toolname"
	"github.com/troupe/troupe/server/internal/chat"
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
}

// serveMCP keeps no session, so that any node can answer any request.
func (s *Server) serveMCP(r *request) error {
	offered := mcp.NewServer(&mcp.Implementation{Name: "troupe", Version: "1"}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}, SchemaCache: s.mcpSchemas,
	})
	agents := s.agentsFor(r)
	names := make([]string, len(agents))
	for i, info := range agents {
		names[i] = info.Name
	}
	for i, name := range toolname.Unique("", names) {
		tool := &mcp.Tool{Name: name, Title: names[i], Description: cmp.Or(agents[i].Description, "Talk to the agent "+names[i]+".")}
		mcp.AddTool(offered, tool, func(ctx context.Context, call *mcp.CallToolRequest, in mcpInput) (*mcp.CallToolResult, mcpOutput, error) {
			own := *r // a batch makes several calls at once
			out, err := s.talk(&own, names[i], in, progressOf(ctx, call))
			if err != nil && own.acted {
				return nil, out, fmt.Errorf("%w To read it, call this tool with an empty message. (conversation: %s)", s.final(&own, err), own.conversation.ID)
			} else if err != nil {
				return nil, out, s.problemOf(&own, err)
			}
			return &mcp.CallToolResult{Content: []mcp.Content{
				&mcp.TextContent{Text: out.Text}, &mcp.TextContent{Text: "(conversation: " + out.Conversation + ")"},
			}}, out, nil
		})
	}
	mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return offered }, &mcp.StreamableHTTPOptions{
		Stateless: true, MaxRequestBodyBytes: int64(s.settings.MaxBody),
		DisableLocalhostProtection: true, // checkSender has done that, and knows the workspace's hosts
	}).ServeHTTP(r.out, r.Request)
	return nil
}

// progressOf returns nil if the client has asked for none.
func progressOf(ctx context.Context, call *mcp.CallToolRequest) func(text string) {
	token, steps := call.Params.GetProgressToken(), 0.0
	if token == nil {
		return nil
	}
	return func(text string) {
		steps++
		_ = call.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: steps, Message: text}) // the result matters, not this
	}
}

var cutBecause = map[troupe.Finish]string{
	troupe.FinishLength: "it reached the model's output limit", troupe.FinishFiltered: "the provider's content filter stopped it",
}

func (s *Server) talk(r *request, name string, in mcpInput, progress func(string)) (out mcpOutput, err error) {
	agent, err := s.agentFor(r, name, http.StatusNotFound)
	if err != nil {
		return out, err
	}
	closeStream, err := s.openStream(r)
	if err != nil {
		return out, err
	}
	defer closeStream()
	seq, err := s.open(r, agent, in)
	if err != nil {
		return out, err
	}
	out.Conversation = r.conversation.ID
	reply := new(chat.Request).NewReply()
	reply.Named = s.catalog.typeOf(agent) == groupType
	log, err := s.await(r, seq, func(event *troupe.Event) {
		if event == nil {
			return
		}
		if reply.Add(event); progress != nil && event.Type == troupe.EventDelta && event.Text != "" && !strings.Contains(event.Path, "#") {
			progress(event.Text)
		}
	})
	reply.Note(r.waitsIn(log).explain(out.Conversation))
	if reply.Cut != "" {
		reply.Note("(This answer is not complete: " + cutBecause[reply.Cut] + ".)")
	}
	if out.Text, out.Status, out.Finish = reply.Text(), troupe.StatusDone, reply.Cut; troupe.StatusOf(log) == troupe.StatusWaiting {
		out.Status = troupe.StatusWaiting
	}
	return out, err
}

// open stores the message, in a new conversation unless it names one. Without a message,
// it returns the latest input that called for an answer.
func (s *Server) open(r *request, agent troupe.Agent, in mcpInput) (seq int64, err error) {
	if in.Conversation != "" {
		err = s.reach(r, in.Conversation)
	} else {
		err = s.create(r, agent, "", nil)
	}
	if err != nil {
		return 0, err
	}
	if !strings.EqualFold(r.conversation.Agent, agent.Describe().Name) {
		return 0, invalid("that conversation is with %q; call its tool", r.conversation.Agent)
	}
	if in.Message == "" && in.Conversation != "" {
		log, err := s.log(r)
		if last := lastWaking(log); last != nil {
			return last.Seq, nil
		}
		return 0, cmp.Or(err, invalid("the conversation has no message yet; give one"))
	}
	seq, err = s.sendOrJoin(r, "", troupe.Event{Type: troupe.EventMessage, Message: troupe.User(in.Message)})
	if err != nil && in.Conversation == "" && !r.acted { // nobody will learn its id
		_ = s.store.Delete(r.Context(), r.conversation.ID)
	}
	return seq, err
}
