package conformance

import (
	"encoding/json"
	"testing"

	"github.com/troupe/troupe"
)

// restart returns a runner that shares nothing with the old one but its events, as JSON, and its files.
func restart(t *testing.T, old *troupe.Runner, model troupe.Model, tools ...*troupe.Tool) *troupe.Runner {
	t.Helper()
	store := troupe.NewMemoryStore()
	runner := troupe.NewRunner(&troupe.Assistant{Model: model, Tools: tools, Settings: troupe.Settings{Reasoning: "low"}}, troupe.WithStore(store))
	if old == nil {
		return runner
	}
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var events []troupe.Event
	must(nil, json.Unmarshal([]byte(encode(logOf(t, old))), &events))
	must(store.Create(t.Context(), troupe.Conversation{ID: "chat"}))
	must(store.Submit(t.Context(), "chat", "", events...))
	for _, event := range events {
		for _, part := range event.Parts {
			data, err := old.Store().Blob(t.Context(), "chat", part.Blob)
			must(nil, err)
			must(store.PutBlob(t.Context(), "chat", data))
		}
	}
	return runner
}

func logOf(t *testing.T, runner *troupe.Runner) []troupe.Event {
	t.Helper()
	events, err := runner.Store().Read(t.Context(), "chat", 0, 0)
	if err != nil {
		t.Fatal(err)
	}
	return events
}

func approveAll(t *testing.T, runner *troupe.Runner) (answer string) {
	t.Helper()
	var approvals []troupe.Input
	for _, wait := range troupe.Waiting(logOf(t, runner)) {
		approvals = append(approvals, troupe.Approve(wait.CallID))
	}
	return Send(t, runner, approvals...)
}

func signedReasoning(t *testing.T, p Provider) {
	if !p.Wire.Traits().Signs {
		t.Skip("the service signs nothing")
	}
	server, model := p.start(t, AskWeather("Oslo", "Rome"), AskWeather("Lima"), Reply{Text: "Done."})
	weather := Weather(t)
	weather.Approval = troupe.NeedApproval
	runner := restart(t, nil, model, weather)
	Send(t, runner, troupe.User("Compare."))
	for range 2 {
		runner = restart(t, runner, p.New(server.URL, Key, patience), weather)
		approveAll(t, runner)
	}
	Equal(t, "the number of requests", len(server.Requests()), 3)
	Equal(t, "the number of signatures", server.signatures(), 2)
}

// signatures counts the service's own in the last request.
func (s *Server) signatures() (n int) {
	for _, m := range s.Last().Messages {
		if m.Signature != "" && m.Signature != s.wire.Traits().Placeholder {
			n++
		}
	}
	return n
}

func staleReasoning(t *testing.T, p Provider) {
	if !p.Wire.Traits().Signs {
		t.Skip("the service signs nothing")
	}
	server, model := p.start(t, AskWeather("Oslo"), Reply{Text: "Cold."}, AskWeather("Lima"), Reply{Text: "Warm."})
	runner := restart(t, nil, model, Weather(t))
	Send(t, runner, troupe.User("Oslo?"))
	server.Revoke()
	Equal(t, "the answer", Send(t, runner, troupe.User("Lima?")), "Warm.")
	Equal(t, "the number of refusals", len(server.Rejections()), 1)
	Equal(t, "the number of signatures", server.signatures(), 1)
}
