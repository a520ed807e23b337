package conformance

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe"
)

// PNG returns the start of a picture.
func PNG() troupe.Part {
	return troupe.Part{MediaType: "image/png", Data: []byte("\x89PNG\r\n\x1a\n\x00\xfb\xff")}
}

// PDF returns the start of a document.
func PDF() troupe.Part {
	return troupe.Part{MediaType: "application/pdf", Data: []byte("%PDF-1.7\n\xe2\xe3")}
}

func sendsFiles(t *testing.T, p Provider) {
	scan := &troupe.Tool{Name: "scan", Run: func(context.Context, *troupe.Invocation) (troupe.Result, error) {
		return troupe.Result{Text: "Scanned.", Parts: []troupe.Part{PDF(), PNG()}}, nil
	}}
	calls := AskWeather("Oslo")
	calls.Calls = slices.Insert(calls.Calls, 0, troupe.Call{Name: "scan", Arguments: json.RawMessage("{}")})
	server, model := p.start(t, calls, Reply{Text: "Seen."}, Reply{Text: "Seen too."})
	runner := troupe.NewRunner(&troupe.Assistant{Model: model, Tools: []*troupe.Tool{scan, Weather(t)}})
	Send(t, runner, troupe.User("", PNG(), troupe.Part{Text: "and"}, PDF(),
		troupe.File("notes.txt", []byte("\xff\xfeh\x00e\x00y\x00")), troupe.File("data.zip", []byte("PK\x03\x04\x00\xff"))))

	got := server.Last()
	Equal(t, "the files", got.Files(), []troupe.Part{PNG(), PDF(), PDF(), PNG()})
	Contains(t, got.Text(), "and", "notes.txt", "hey", "data.zip", "Scanned.")
	log, _ := runner.Store().Read(t.Context(), "chat", 0, 0)
	log = slices.DeleteFunc(log, func(e troupe.Event) bool { return !e.Lasting })
	if len(log) != 1 || !strings.Contains(log[0].Text, `did not get the file "data.zip"`) {
		t.Errorf("the stored notices are %+v", log)
	}

	const address = "https://example.com/cat.png"
	Generate(t, model, Ask("And this?", troupe.Part{MediaType: "image/png", URL: address}))
	if files := server.Last().Files(); len(files) != 1 || files[0].URL != address {
		t.Errorf("the picture's address arrived as %+v", files)
	}
}

// mendsHistory sends what a stored or imported conversation may hold.
func mendsHistory(t *testing.T, p Provider) {
	user, say := troupe.User, func(text string, calls ...troupe.Call) troupe.Message {
		return troupe.Message{Role: troupe.RoleAssistant, Text: text, Calls: calls}
	}
	call := func(id, name, arguments string) troupe.Call {
		return troupe.Call{ID: id, Name: name, Arguments: json.RawMessage(arguments)}
	}
	result := func(id, text string) troupe.Message {
		return troupe.Message{Role: troupe.RoleTool, CallID: id, Name: "f", Text: text}
	}
	foreign := say("two", call("a", "f", `{}`))
	foreign.Reasoning, foreign.Native = "Theirs.", &troupe.Native{Provider: "other", Data: json.RawMessage(`{"signature":"theirs"}`)}
	failed := result("a", "")
	failed.Error = true
	failedWithFile := failed
	failedWithFile.Parts = []troupe.Part{PNG()}

	for name, messages := range map[string][]troupe.Message{
		"users in a row":       {user("one"), {Role: troupe.RoleUser, Agent: "客服", Text: "two"}},
		"assistants in a row":  {user("one"), say("two"), say("three"), user("four")},
		"blank texts":          {user("one"), say(""), user(" \n"), say("\n", call("a", "f", `{}`)), result("a", ""), user("two")},
		"not UTF-8":            {user("one \xff two")},
		"unreadable arguments": {user("one"), say("", call("a", "f", `{`), call("b", "f", `"{"`)), result("a", "two"), result("b", "three")},
		"a made-up name":       {user("one"), say("", call("a", "look up!", `{}`)), result("a", "two")},
		"a call alone":         {user("one"), say("", call("a", "f", `{}`)), user("two")},
		"results out of order": {user("one"), say("", call("a", "f", `{}`), call("b", "f", `{}`)), result("b", "three"), result("a", "two")},
		"an empty failure":     {user("one two"), say("", call("a", "f", `{}`)), failed},
		"a failure with files": {user("one two"), say("", call("a", "f", `{}`)), failedWithFile},
		"foreign reasoning":    {user("one"), foreign, result("a", "three")},
	} {
		t.Run(name, func(t *testing.T) {
			server, model := p.start(t, Reply{Text: "OK"})
			Generate(t, model, &troupe.Request{Messages: messages, Tools: []*troupe.Tool{{Name: "f"}}})
			Contains(t, server.Last().Text(), "one", "two")
		})
	}
}

func keepsPrefix(t *testing.T, p Provider) {
	server, model := p.start(t, AskWeather("Oslo", "Rome"), Reply{Reasoning: "So.", Text: "Cold."}, AskWeather("Lima"), Reply{Text: "Warm."})
	runner := troupe.NewRunner(&troupe.Assistant{Model: model, Instruction: troupe.Text("Be brief."), Tools: []*troupe.Tool{Weather(t)}})
	Send(t, runner, troupe.User("Oslo?", PNG()))
	Send(t, runner, troupe.User("Lima?"))
	requests := server.Requests()
	for i, next := range requests[1:] {
		last := requests[i]
		Equal(t, "the prefix", prefix(next, len(last.Messages)), prefix(last, len(last.Messages)))
	}
}

// Switch tests a conversation that changes provider while a call is open, and
// changes back after the answer.
func Switch(t *testing.T, from, to Provider) {
	first, firstModel := from.start(t, AskWeather("Oslo", "Rome"), Reply{Text: "Both, yes."})
	second, secondModel := to.start(t, AskWeather("Lima"), Reply{Reasoning: "So.", Text: "Lima is warmest."})
	weather := Weather(t)
	weather.Approval = troupe.NeedApproval
	runner := restart(t, nil, firstModel, weather)
	Send(t, runner, troupe.User("Compare.", PNG()))

	runner = restart(t, runner, secondModel, weather)
	approveAll(t, runner)
	Equal(t, "the second provider's answer", approveAll(t, runner), "Lima is warmest.")
	Contains(t, second.Last().Text(), "Compare.", "Oslo", "Rome", "Lima")

	Equal(t, "the first provider's answer", Send(t, restart(t, runner, firstModel, weather), troupe.User("Sure?")), "Both, yes.")
	Contains(t, first.Last().Text(), "Oslo", "Lima is warmest.", "Sure?")
	Equal(t, "the files", first.Last().Files(), []troupe.Part{PNG()})
}
