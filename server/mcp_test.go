package server_test

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/troupe/troupe"
)

type bearer string

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(b))
	return client.Transport.RoundTrip(request)
}

func (c caller) mcp(options *mcp.ClientOptions) *mcp.ClientSession {
	transport := &mcp.StreamableClientTransport{Endpoint: c.url + "/mcp", HTTPClient: &http.Client{Transport: bearer(c.token)}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(c.Context(), transport, nil)
	c.check(err)
	c.Cleanup(func() { session.Close() })
	return session
}

func TestMCP(t *testing.T) {
	r := newRig(t, func(r *rig) { r.offer(&troupe.Assistant{Name: "Order Inquiry"}) })
	var mu sync.Mutex
	var streamed strings.Builder
	ann, bob := r.ann.mcp(&mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, note *mcp.ProgressNotificationClientRequest) {
		mu.Lock()
		defer mu.Unlock()
		if streamed.WriteString(note.Params.Message); streamed.String() == "Let me " {
			close(r.gate)
		}
	}}), r.bob.mcp(nil)
	listed, err := ann.ListTools(t.Context(), nil)
	r.check(err)
	equal(t, []string{listed.Tools[0].Name, listed.Tools[1].Name, listed.Tools[1].Description}, []string{"Order_Inquiry", "helper", "Helps."})

	call := func(session *mcp.ClientSession, tool, message, conversation string) (out map[string]any, failure string) {
		params := &mcp.CallToolParams{Name: tool, Arguments: map[string]string{"message": message, "conversation": conversation}}
		params.SetProgressToken("p")
		result, err := session.CallTool(t.Context(), params)
		r.check(err)
		if result.IsError {
			return nil, result.Content[0].(*mcp.TextContent).Text
		}
		return result.StructuredContent.(map[string]any), ""
	}
	first, _ := call(ann, "helper", "hang", "") // which goes on only once its start has streamed
	id := first["conversation"].(string)
	equal(t, first, map[string]any{"text": "Let me see.", "conversation": id, "status": "done"})
	second, _ := call(ann, "helper", "call pay", id)
	equal(t, second["status"], "waiting")
	contains(t, second["text"].(string), "pay waits for approval")
	equal(t, texts(r.lastRequest()), []string{"user:hang", "assistant:Let me see.", "user:call pay"})

	_, failure := call(bob, "helper", "Hi", id)
	contains(t, failure, "there is no conversation")
	_, failure = call(ann, "Order_Inquiry", "Hi", id)
	contains(t, failure, `with "helper"`)
	_, failure = call(ann, "helper", " ", "")
	contains(t, failure, "empty")
	_, failure = call(ann, "helper", "fail", id)
	contains(t, failure, "could not answer")
	equal(t, r.admin.list(""), []string{"hang"})
}
