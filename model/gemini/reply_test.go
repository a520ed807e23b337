package gemini

import (
	"errors"
	"testing"

	"github.com/troupe/troupe"
	c "github.com/troupe/troupe/model/internal/conformance"
)

func canned(status int, body string) *Model {
	return New(flash, WithHTTPClient((&c.Canned{Status: status, Body: body}).Client()))
}

func TestAMalformedCallIsAskedForAgain(t *testing.T) {
	malformed := c.Reply{Finish: troupe.FinishMalformed}
	server, model := start(t, flash, c.Gemini{}, malformed, c.AskWeather("Oslo"), ok, malformed, malformed, malformed)
	runner := troupe.NewRunner(&troupe.Assistant{Model: model, Tools: []*troupe.Tool{c.Weather(t)}})
	c.Equal(t, "the answer", c.Send(t, runner, troupe.User("Oslo?")), "OK")
	c.Contains(t, server.Requests()[1].Text(), "could not be read")

	if _, err := troupe.Ask[string](t.Context(), runner, "chat", troupe.User("Rome?")); !errors.Is(err, troupe.ErrNoAnswer) {
		t.Errorf("a model that never mends its call gave %v", err)
	}
}

func TestFinishReasons(t *testing.T) {
	for body, want := range map[string]troupe.Finish{
		`{"promptFeedback":{"blockReason":"OTHER"}}`:               troupe.FinishFiltered,
		`{"candidates":[{"finishReason":"RECITATION"}]}`:           troupe.FinishFiltered,
		`{"candidates":[{"finishReason":"UNEXPECTED_TOOL_CALL"}]}`: troupe.FinishMalformed,
		`{"candidates":[{"finishReason":"CONTINUATION"}]}`:         troupe.FinishLength,
	} {
		c.Equal(t, body, c.Generate(t, canned(200, "data: "+body+"\n\n"), c.Ask("Hi")).Finish, want)
	}
	failure := c.Fail(t, canned(200, `data: {"candidates":[{"finishReason":"OTHER"}]}`), c.Ask("Hi"))
	c.Equal(t, "OTHER is temporary", failure.Temporary, true)
}

func TestCallsWithoutIDsOrArgumentsStayApart(t *testing.T) {
	const call = `{"candidates":[{"content":{"parts":[{"functionCall":{"name":"f"}}]},"finishReason":"STOP"}]}`
	want := troupe.Call{Name: "f", Arguments: []byte("{}")}
	for _, body := range []string{"data: " + call + "\n\ndata: " + call + "\n\n", "[" + call + ",\n" + call + "]"} {
		c.Equal(t, "the calls", c.Generate(t, canned(200, body), c.Ask("Hi")).Message().Calls, []troupe.Call{want, want})
	}
}

func TestADaysQuotaIsNotRetried(t *testing.T) {
	for quota, temporary := range map[string]bool{"PerDay": false, "PerMinute": true} {
		body := `{"error":{"code":429,"message":"Quota exceeded.","details":[{"violations":[{"quotaId":"GenerateRequests` + quota + `PerProject"}]},{"retryDelay":"36s"}]}}`
		c.Equal(t, quota+" is temporary", c.Fail(t, canned(429, body), c.Ask("Hi")).Temporary, temporary)
	}
}

func hop(text, reason, token string) string {
	return `data: {"candidates":[{"content":{"parts":[{"text":"` + text + `"}]},"finishReason":"` + reason + `","continuationToken":"` + token + `"}],` +
		`"usageMetadata":{"promptTokenCount":10,"toolUsePromptTokenCount":3,"candidatesTokenCount":2}}` + "\n\n"
}

func TestAReplyIsContinuedWithItsToken(t *testing.T) {
	server := &c.Sequence{Bodies: []string{hop("It ", "CONTINUATION", "dDE="), hop("is ", "CONTINUATION", "dDI="), hop("4.", "STOP", "")}}
	reply := c.Generate(t, New(flash, WithHTTPClient(server.Client())), c.Ask("Hi"))
	c.Equal(t, "the text", reply.Message().Text, "It is 4.")
	c.Equal(t, "the reason", reply.Finish, troupe.FinishStop)
	c.Equal(t, "the usage", reply.Usage, &troupe.Usage{Model: flash, Input: 39, Output: 6})
	first := server.Requests[0][:len(server.Requests[0])-1]
	c.Equal(t, "the requests", server.Requests[1:], []string{first + `,"continuationToken":"dDE="}`, first + `,"continuationToken":"dDI="}`})
}

func TestAReplyThatAlwaysPausesIsNoFinishedAnswer(t *testing.T) {
	server := &c.Sequence{Bodies: []string{hop(".", "CONTINUATION", "dDE=")}}
	reply, notices := c.Listen(t, New(flash, WithHTTPClient(server.Client())), c.Ask("Hi"))
	c.Equal(t, "the reason", reply.Finish, troupe.FinishLength)
	c.Equal(t, "the requests", len(server.Requests), 33)
	c.Contains(t, notices, "did not finish")
}

func TestTheResultsOfGooglesToolsAreCounted(t *testing.T) {
	c.Equal(t, "the input", c.Generate(t, canned(200, hop("4", "STOP", "")), c.Ask("Hi")).Usage.Input, 13)
}

func TestACallThatIsRepeatedWithItsIDRunsOnce(t *testing.T) {
	const call = `data: {"candidates":[{"content":{"parts":[{"functionCall":{"id":"c1","name":"f"}}]},"finishReason":"STOP"}]}` + "\n\n"
	c.Equal(t, "the calls", len(c.Generate(t, canned(200, call+call), c.Ask("Hi")).Message().Calls), 1)
}

func TestOnlyTheFirstOfSeveralRequestedAnswersIsKept(t *testing.T) {
	request := c.Ask("Hi")
	request.Extra = []byte(`{"generationConfig":{"candidateCount":2}}`)
	reply, notices := c.Listen(t, canned(200, `data: {"candidates":[{"content":{"parts":[{"text":"B"}]},"index":1}]}`+"\n\n"+hop("A", "STOP", "")), request)
	c.Equal(t, "the text", reply.Message().Text, "A")
	c.Contains(t, notices, "more than one answer")
}

func TestAModelSeesItsOwnPictureAgain(t *testing.T) {
	const picture = `{"inlineData":{"data":"iVBORw0KGgo=","mimeType":"image/png"},"thoughtSignature":"c2ln"}`
	server := &c.Sequence{Bodies: []string{`{"candidates":[{"content":{"parts":[{"text":"Here."},` + picture + `]},"finishReason":"STOP"}]}`}}
	model, request := New(flash, WithHTTPClient(server.Client())), c.Ask("Draw.")
	request.Messages = append(request.Messages, c.Generate(t, model, request).Message(), troupe.User("Make it red."))
	c.Generate(t, model, request)
	c.Contains(t, server.Requests[1], `{"role":"model","parts":[{"text":"Here."},`+picture+`]}`)
}

func TestAPauseWithoutATokenIsNotBlamedOnMaxTokens(t *testing.T) {
	runner := troupe.NewRunner(&troupe.Assistant{Name: "a", Model: canned(200, hop("First ha", "CONTINUATION", ""))})
	var notices []string
	for event, err := range runner.Send(t.Context(), "c", troupe.User("Hi")) {
		if err != nil {
			t.Fatal(err)
		} else if event.Type == troupe.EventNotice {
			notices = append(notices, event.Text)
		}
	}
	c.Equal(t, "the notices", notices, []string{"the provider paused the reply and did not finish it; ask for less at once"})
}
