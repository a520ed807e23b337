package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/troupe/troupe"
)

// patience bounds a wait that only a broken model would use up.
const patience = 30 * time.Second

// awkward is text that a careless encoder or decoder would change.
const awkward = "Zoë says \"hi\" \\ <b>&</b>\n\tdata: 客服 🎭\u2028."

func (p Provider) start(t *testing.T, script ...Reply) (*Server, troupe.Model) {
	server := Serve(t, p.Wire, script...)
	return server, p.New(server.URL, Key, patience)
}

// Ask returns a request that holds one message of a user.
func Ask(text string, parts ...troupe.Part) *troupe.Request {
	return &troupe.Request{Messages: []troupe.Message{troupe.User(text, parts...)}}
}

// Generate returns a model's reply. It fails the test on an error, or if the request was changed.
func Generate(t testing.TB, model troupe.Model, request *troupe.Request) *troupe.Reply {
	t.Helper()
	before := describe(request)
	reply, err := troupe.Collect(model.Generate(t.Context(), request))
	if err != nil {
		t.Fatal(err)
	}
	Equal(t, "the request afterwards", describe(request), before)
	return reply
}

// Listen returns a model's reply, and its lasting notices, one to a line.
func Listen(t testing.TB, model troupe.Model, request *troupe.Request) (reply *troupe.Reply, notices string) {
	t.Helper()
	reply = &troupe.Reply{}
	for chunk, err := range model.Generate(t.Context(), request) {
		if err == nil {
			err = reply.Add(chunk)
		}
		if err != nil {
			t.Fatal(err)
		}
		if !utf8.ValidString(chunk.Text + chunk.Reasoning) {
			t.Errorf("a chunk ends inside a character: %q", chunk.Text+chunk.Reasoning)
		}
		if chunk.Lasting {
			notices += chunk.Notice + "\n"
		}
	}
	return reply, notices
}

func describe(request *troupe.Request) []troupe.Message {
	var copied []troupe.Message
	for _, m := range request.Messages {
		m.Calls, m.Parts = append([]troupe.Call(nil), m.Calls...), append([]troupe.Part(nil), m.Parts...)
		copied = append(copied, m)
	}
	return copied
}

// Fail returns the error that a model's reply must end in.
func Fail(t testing.TB, model troupe.Model, request *troupe.Request) *troupe.ModelError {
	t.Helper()
	_, err := troupe.Collect(model.Generate(t.Context(), request))
	failure, ok := errors.AsType[*troupe.ModelError](err)
	if !ok {
		t.Fatalf("got the error %v, want a ModelError", err)
	}
	return failure
}

// Send runs a turn, and returns its answer.
func Send(t testing.TB, runner *troupe.Runner, inputs ...troupe.Input) (answer string) {
	t.Helper()
	for event, err := range runner.Send(t.Context(), "chat", inputs...) {
		if err != nil {
			t.Fatal(err)
		}
		if event.IsAnswer() {
			answer = event.Text
		}
	}
	return answer
}

// Equal reports a difference. Empty and nil are the same.
func Equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// Echo returns a tool that answers with its arguments.
func Echo(t testing.TB, name, parameters string) *troupe.Tool {
	t.Helper()
	schema, err := troupe.ParseSchema([]byte(parameters))
	if err != nil {
		t.Fatal(err)
	}
	return &troupe.Tool{
		Name: name, Description: "Does " + name + ".", Parameters: schema, ReadOnly: true,
		Run: func(_ context.Context, call *troupe.Invocation) (troupe.Result, error) {
			return troupe.Result{Text: string(call.Arguments)}, nil
		},
	}
}

// Weather returns a tool that echoes a city.
func Weather(t testing.TB) *troupe.Tool {
	return Echo(t, "weather", `{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}`)
}

// AskWeather returns a signed reply that calls [Weather] for each city.
func AskWeather(cities ...string) Reply {
	reply := Reply{Reasoning: "I must look up " + cities[0] + ". " + awkward}
	for _, city := range cities {
		reply.Calls = append(reply.Calls, troupe.Call{Name: "weather", Arguments: json.RawMessage(encode(object{"city": city}))})
	}
	return reply
}

// Results returns the results of calls in a request.
func (r *Request) Results() (results []Message) {
	for _, m := range r.Messages {
		if m.Role == troupe.RoleTool {
			results = append(results, m)
		}
	}
	return results
}

// Text returns the text of all messages.
func (r *Request) Text() (text string) {
	for _, m := range r.Messages {
		text = joinText(text, m.Text)
	}
	return text
}

// Files returns the files of all messages, without their names.
func (r *Request) Files() (files []troupe.Part) {
	for _, m := range r.Messages {
		for _, part := range m.Parts {
			part.Name = ""
			files = append(files, part)
		}
	}
	return files
}
