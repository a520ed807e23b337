package server_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/shared"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/document"
	"github.com/troupe/troupe/group"
	"github.com/troupe/troupe/model/modeltest"
	"github.com/troupe/troupe/route"
)

const picture = "\x89PNG\r\n\x1a\n"

// withFileTools adds tools that return files, and lets users see results.
func withFileTools(r *rig) {
	r.options.Settings.ShowResults = true
	for name, file := range map[string]troupe.Part{"draw": troupe.File("cat.png", []byte(picture)), "report": troupe.File("q1.csv", []byte("a,b"))} {
		r.helper.Tools = append(r.helper.Tools, &troupe.Tool{Name: name, Run: func(context.Context, *troupe.Invocation) (troupe.Result, error) {
			return troupe.Result{Parts: []troupe.Part{file}}, nil
		}})
	}
}

// statelessAndStored returns the options of a request of each kind.
func statelessAndStored(who caller, agent string) [][]option.RequestOption {
	return [][]option.RequestOption{nil, {option.WithHeader("X-Troupe-Conversation", who.open(`{"agent":"`+agent+`"}`).id)}}
}

func TestNoticesReachAUserOfREST(t *testing.T) {
	c := newRig(t).ann.open("")
	stream := c.listen()
	c.say("lose")
	for _, events := range [][]troupe.Event{stream.until(troupe.EventTurnEnd), c.events()} {
		contains(t, outline(events), "|notice:"+lost+"|")
		equal(t, strings.Contains(outline(events), "secret"), false)
	}
	c.say("end with length Half")
	c.at("GET", "/export", "").want(200, lost)
	c.at("GET", "/export?format=markdown", "").want(200, "> Notice: "+lost, "Half\n\n> Notice: this answer is not complete (length)")
}

func TestNoticesReachAUserOfOpenAIsAPI(t *testing.T) {
	bothWays(t, func(t *testing.T, complete completer) {
		r := newRig(t, func(r *rig) {
			asks := func(tool, arguments string) troupe.Model {
				return modeltest.Func(func(request *troupe.Request) modeltest.Reply {
					if request.Messages[len(request.Messages)-1].Role == troupe.RoleTool {
						return modeltest.Say("Done.")
					}
					return modeltest.Call(tool, arguments)
				})
			}
			inner := &troupe.Assistant{Name: "inner", Model: modeltest.Func(func(*troupe.Request) modeltest.Reply {
				return modeltest.Reply{Chunks: []troupe.Chunk{{Notice: lost, Lasting: true}, {Text: "Done."}}}
			})}
			tool := troupe.AgentTool(inner)
			r.offer(
				&route.Router{Agent: &troupe.Assistant{Name: "desk", Model: asks(route.RouteTool, `{"next_action_agent":"helper"}`)}, Tasks: []route.Task{{Agent: r.helper}}},
				&group.Group{Name: "pair", Members: []troupe.Agent{r.helper, inner}, MaxRounds: 2},
				&troupe.Assistant{Name: "boss", Tools: []*troupe.Tool{tool}, Model: asks(tool.Name, `{"request":"Go"}`)})
		})
		for _, agent := range []string{"helper", "desk", "pair", "boss"} {
			for _, options := range statelessAndStored(r.ann, agent) {
				request := asking("lose")
				request.Model = agent
				_, notices, _ := strings.Cut(complete.message(r.ann, request, options...).Content, "Done.\n\n>")
				equal(t, notices, " Notice: "+lost)
			}
		}
		for _, options := range statelessAndStored(r.ann, "helper") {
			_, err := complete(r.ann, asking("lose and fail"), options...)
			if failure, ok := errors.AsType[*openai.Error](err); ok {
				err = errors.New(failure.Message)
			}
			contains(t, err.Error(), lost)
		}

		request := asking("lose")
		request.Messages = append(request.Messages, complete.message(r.ann, request).ToParam(), openai.UserMessage("Hi"))
		complete.message(r.ann, request)
		equal(t, texts(r.lastRequest()), []string{"user:lose", "assistant:Done.", "user:Hi"})
	})
}

func TestNoticesLeaveAJSONAnswerWhole(t *testing.T) {
	r := newRig(t, func(r *rig) {
		r.helper.Model = modeltest.Func(func(*troupe.Request) modeltest.Reply {
			return modeltest.Reply{Chunks: []troupe.Chunk{{Notice: lost, Lasting: true}, {Text: `{"n":1}`}}}
		})
	})
	request := asking("Count")
	request.ResponseFormat.OfJSONObject = &shared.ResponseFormatJSONObjectParam{}
	for _, options := range statelessAndStored(r.ann, "helper") {
		whole, err := r.ann.sdk().Chat.Completions.New(t.Context(), request, options...)
		r.check(err)
		equal(t, []string{whole.Choices[0].Message.Content, whole.JSON.ExtraFields["notices"].Raw()}, []string{`{"n":1}`, `["` + lost + `"]`})

		var content, notices string
		stream := r.ann.sdk().Chat.Completions.NewStreaming(t.Context(), request, options...)
		for stream.Next() {
			content += stream.Current().Choices[0].Delta.Content
			notices += stream.Current().JSON.ExtraFields["notices"].Raw()
		}
		r.check(stream.Close())
		equal(t, []string{content, notices}, []string{`{"n":1}`, `["` + lost + `"]`})
	}
}

func TestCompletionSaysWhatItDidNotTake(t *testing.T) {
	r := newRig(t)
	const image = `{"type":"image_url","image_url":{"url":"data:image/png;base64,iVBORw0KGgo="}}`
	for body, want := range map[string]string{
		`"messages":[{"role":"user","content":"Hi"}],"seed":7,"temprature":1,"parallel_tool_calls":false,"presence_penalty":0,"logprobs":false`: `"notices":["these fields were ignored: parallel_tool_calls, seed, temprature"]`,
		`"messages":[{"role":"user","content":"Hi","name":"Ann"}]`:                                                                              `"notices":["the names`,
		`"messages":[{"role":"system","content":[` + image + `]},{"role":"user","content":"Hi"}]`:                                               "Notice: the files in a system message",
		`"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"` + r.url + `"}}]}]`:                                     "Notice: the model got only the address",
		`"messages":[{"role":"user","content":"call pay"}]`:                                                                                     `"notices":["the call of pay was declined`,
	} {
		r.ann.do("POST /v1/chat/completions", "{"+body+"}").want(200, want)
	}
	r.ann.do("POST /v1/responses", "{}").want(404, "use Chat Completions")
}

func TestReasoningEffortAppliesUnlessTheAgentHasOne(t *testing.T) {
	for own, want := range map[string]string{"": "low", "high": "high"} {
		r := newRig(t, func(r *rig) { r.helper.Settings.Reasoning = own })
		r.ann.do("POST /v1/chat/completions", `{"messages":[{"role":"user","content":"Hi"}],"reasoning_effort":"low"}`).want(200)
		equal(t, r.lastRequest().Reasoning, want)
	}
}

func TestAProvidersRateLimitIsPassedOn(t *testing.T) {
	limit := &troupe.ModelError{Message: "secret-cause", Status: 429, Temporary: true, RetryAfter: 6500 * time.Millisecond}
	r := newRig(t, func(r *rig) { r.helper.Model = modeltest.New(modeltest.Reply{Err: limit}) })
	got := r.ann.do("POST /v1/chat/completions", `{"messages":[{"role":"user","content":"Hi"}]}`).want(429, "rate_limit_exceeded")
	equal(t, []any{got.header.Get("Retry-After"), got.header.Get("X-Should-Retry"), strings.Contains(string(got.body), "secret")}, []any{"7", "", false})
}

func TestStoredCompletionTakesEachMessageOnce(t *testing.T) {
	r := newRig(t)
	c := r.ann.open("")
	send := func(status int, key string, said ...string) {
		var body struct {
			Messages []map[string]string `json:"messages"`
		}
		for _, text := range said {
			body.Messages = append(body.Messages, map[string]string{"role": "user", "content": text})
		}
		data, _ := json.Marshal(body)
		c.do("POST /v1/chat/completions", string(data), "X-Troupe-Conversation", c.id, "Idempotency-Key", key).want(status)
	}
	send(400, "a", "fail")
	send(200, "b", "fail", "Here is the text.", "Sum it up.")
	send(200, "b", "fail", "Here is the text.", "Sum it up.")
	equal(t, texts(r.lastRequest()), []string{"user:fail", "user:Here is the text.\n\nSum it up."})
}

func TestFilesOfATurnReachOpenAIsClients(t *testing.T) {
	r := newRig(t, withFileTools)
	const body = `{"messages":[{"role":"user","content":"call draw;report"}]`
	const image = `"images":[{"type":"image_url","image_url":{"url":"data:image/png;base64,iVBORw0KGgo="}}]`
	for _, end := range []string{"}", `,"stream":true}`} {
		r.ann.do("POST /v1/chat/completions", body+end).want(200, image, "Notice: the file cat.png is in", "Notice: the file q1.csv is not in this reply; to get")
		c := r.ann.open("")
		address := "/api/conversations/" + c.id + "/files/" + troupe.BlobHash([]byte("a,b"))
		c.do("POST /v1/chat/completions", body+end, "X-Troupe-Conversation", c.id).want(200, image, address)
		c.do("GET "+address, "").want(200, "a,b")
	}

	r = newRig(t, withFileTools, func(r *rig) { r.options.Settings.ShowResults = false })
	equal(t, strings.Contains(string(r.ann.do("POST /v1/chat/completions", body+"}").want(200).body), "the file"), false)
}

func TestNoticesAndFilesReachAUserOfMCP(t *testing.T) {
	r := newRig(t, withFileTools)
	session := r.ann.mcp(nil)
	call := func(message string) *mcp.CallToolResult {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "helper", Arguments: map[string]string{"message": message}})
		r.check(err)
		return result
	}
	result := call("lose")
	equal(t, result.Content[0].(*mcp.TextContent).Text, "Done.\n\n> Notice: "+lost)
	equal(t, result.StructuredContent.(map[string]any)["notices"], any([]any{lost}))
	contains(t, call("lose and fail").Content[0].(*mcp.TextContent).Text, lost)

	result = call("call draw;report")
	equal(t, string(result.Content[2].(*mcp.ImageContent).Data), picture)
	file := result.Content[3].(*mcp.EmbeddedResource).Resource
	equal(t, []any{string(file.Blob), strings.HasSuffix(file.URI, "/q1.csv")}, []any{"a,b", true})
}

func TestABodyInAnotherEncodingIsReadOrRefused(t *testing.T) {
	c := newRig(t).ann.open("")
	const latin = "{\"text\":\"K\xe4se\"}"
	c.at("POST", "/messages", latin).want(400, "the body is not UTF-8", "name the charset")
	c.at("POST", "/messages", "--b\r\nContent-Disposition: form-data; name=text\r\n\r\nK\xe4se\r\n--b--\r\n", "Content-Type", "multipart/form-data; boundary=b").want(400, "is not UTF-8")
	for _, body := range []string{latin, `{"text":"Käse"}`, "\ufeff" + `{"text":"Käse"}`} {
		c.at("POST", "/messages", body, "Content-Type", "application/json; charset=iso-8859-1").want(202)
		c.settled()
	}
	equal(t, c.answers(), []string{"you said Käse", "you said Käse", "you said Käse"})
}

func TestAFilesDeclaredCharsetIsUsed(t *testing.T) {
	r := newRig(t, func(r *rig) { r.helper.ReadFile = document.Read })
	const polish, contentType = "Za\xbf\xf3\xb3\xe6", "text/plain;charset=windows-1250"
	c := r.ann.open("")
	c.at("POST", "/messages", "--b\r\nContent-Disposition: form-data; name=files; filename=a.txt\r\nContent-Type: "+contentType+"\r\n\r\n"+polish+"\r\n--b--\r\n",
		"Content-Type", "multipart/form-data; boundary=b").want(202)
	c.settled()
	contains(t, string(r.lastRequest().Messages[0].Parts[0].Data), "Zażółć")

	address := "data:" + contentType + ";base64," + base64.StdEncoding.EncodeToString([]byte(polish+"!"))
	c.do("POST /v1/chat/completions", `{"messages":[{"role":"user","content":[{"type":"file","file":{"file_data":"`+address+`"}}]}]}`).want(200)
	contains(t, string(r.lastRequest().Messages[0].Parts[0].Data), "Zażółć!")
}
