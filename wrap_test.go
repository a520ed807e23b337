package troupe_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/group"
	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/middleware"
	"github.com/troupe/troupe/model/modeltest"
	"github.com/troupe/troupe/model/openai"
	"github.com/troupe/troupe/route"
	"github.com/troupe/troupe/store/sqlite"
	"github.com/troupe/troupe/toolcall"
)

// A scene is one run of a test, with or without middleware that does nothing.
type scene struct {
	*testing.T
	wrapped bool
	// seen has all that the run could tell about the things in it.
	seen []string
}

func (s *scene) see(values ...any) { s.seen = append(s.seen, fmt.Sprintf("%+v", values)) }

func (s *scene) model(model troupe.Model) troupe.Model {
	if s.wrapped {
		bare := func(next troupe.Model) troupe.Model { return troupe.ModelFunc(next.Generate) }
		model = troupe.Retry(1)(middleware.Fallback(middleware.RateLimit(1000, time.Nanosecond)(troupe.Wrap(model, bare, bare))))
	}
	info := troupe.DescribeModel(model)
	s.see(info.Provider, info.Name, info.ContextWindow, info.Grammar, info.Preview != nil)
	return model
}

func (s *scene) agent(agent troupe.Agent) troupe.Agent {
	if s.wrapped {
		agent = troupe.Wrap(agent, middleware.Print(io.Discard), func(next troupe.Agent) troupe.Agent {
			return troupe.NewAgent(next.Describe(), next.Run)
		})
	}
	p := agent.Describe()
	s.see(p.Name, p.Kind, p.SpeaksFirst, len(p.Tools), len(p.Utilities), len(p.Optional))
	return agent
}

func (s *scene) seeRequest(r *troupe.Request) {
	s.see(r.System(), r.ToolChoice, r.Summary)
	for _, m := range r.Messages {
		s.see(m.Role, m.Text)
	}
	for _, tool := range r.Tools {
		s.see("tool", tool.Name)
	}
	if r.TextCalls != nil {
		s.see("grammar", r.TextCalls.Format.Opener(), len(r.TextCalls.Tools))
	}
}

// scripted gives its replies in order, and then repeats the last.
func (s *scene) scripted(replies ...modeltest.Reply) troupe.Model {
	return modeltest.Func(func(request *troupe.Request) modeltest.Reply {
		s.seeRequest(request)
		reply := replies[0]
		if len(replies) > 1 {
			replies = replies[1:]
		}
		return reply
	})
}

func (s *scene) assistant(name string, replies ...modeltest.Reply) troupe.Agent {
	return s.agent(&troupe.Assistant{Name: name, Model: s.model(s.scripted(replies...))})
}

func (s *scene) send(runner *troupe.Runner, inputs ...troupe.Input) {
	for event, err := range runner.Send(s.Context(), "c", inputs...) {
		if err != nil {
			s.Fatal(err)
		}
		s.see(event.Type, event.Path, event.Text, event.Status)
	}
}

// RoundTrip stands in for a hosted model's server.
func (s *scene) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	s.see(fmt.Sprintf("%d bytes", len(body)), string(body))
	reply := strings.NewReader(`{"choices":[{"message":{"content":"Yes."},"finish_reason":"stop"}]}`)
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(reply)}, err
}

// A grammarModel describes itself as the model inside a local one does.
type grammarModel struct{ troupe.Model }

func (grammarModel) Describe() troupe.ModelInfo {
	return troupe.ModelInfo{Provider: "local", Name: "small", ContextWindow: 1000, Grammar: true}
}

// A sizedModel has the two methods that set one field each.
type sizedModel struct{ troupe.Model }

func (sizedModel) ContextWindow() int { return 1000 }

func (sizedModel) Preview(_ context.Context, request *troupe.Request) *troupe.Request {
	return request.WithNote("Rewritten.")
}

func TestWrappingKeepsWhatAThingIs(t *testing.T) {
	yes, tools := modeltest.Say("Yes."), []*troupe.Tool{agenttest.Tool("look", troupe.Result{})}
	long := func(bytes int) troupe.Input { return troupe.User(strings.Repeat("word ", bytes/5)) }
	for name, c := range map[string]struct {
		play func(*scene)
		want []string
	}{
		"a hosted model": {func(s *scene) {
			model := openai.New("gpt-4o", openai.WithBaseURL("http://127.0.0.1"), openai.WithHTTPClient(&http.Client{Transport: s}))
			s.send(troupe.NewRunner(&troupe.Assistant{Model: s.model(model)}), long(500_000))
		}, []string{"[openai gpt-4o 128000 false false]"}},
		"a model with a grammar": {func(s *scene) {
			model := toolcall.Wrap(s.model(grammarModel{s.scripted(yes)}), toolcall.Format{Open: "<call>", Close: "</call>"})
			s.send(troupe.NewRunner(&troupe.Assistant{Model: s.model(model), Tools: tools}), long(30_000))
		}, []string{"[local small 1000 true false]", "[grammar <call> 1]"}},
		"a model with ContextWindow and Preview": {func(s *scene) {
			runner := troupe.NewRunner(&troupe.Assistant{Model: s.model(sizedModel{s.scripted(yes)})})
			request, err := runner.Preview(s.Context(), "c", long(30_000))
			if err != nil {
				s.Fatal(err)
			}
			s.seeRequest(request)
		}, []string{"1000 false true]", "Rewritten."}},
		"an assistant": {func(s *scene) {
			assistant := &troupe.Assistant{Model: s.scripted(yes), Optional: []*troupe.Utility{{Name: "extra", Tools: tools}}}
			s.send(troupe.NewRunner(s.agent(assistant)), troupe.Enable("extra"), troupe.User("Hi"))
		}, []string{"false 0 0 1]", "[tool look]"}},
		"a router": {func(s *scene) {
			desk := s.assistant("desk", modeltest.Call(route.RouteTool, `{"next_action_agent":"clerk"}`))
			s.send(troupe.NewRunner(s.agent(&route.Router{Agent: desk, Tasks: []route.Task{{Agent: s.assistant("clerk", yes)}}})), troupe.User("Hi"))
		}, []string{"[desk router", "clerk Yes."}},
		"a group": {func(s *scene) {
			members := []troupe.Agent{s.assistant("a", yes), s.agent(group.Human("b"))}
			s.see((&group.Group{Members: members, Order: group.Parallel}).Validate())
			s.send(troupe.NewRunner(s.agent(&group.Group{Name: "team", Members: members})), troupe.User("Hi"))
		}, []string{"[team group", "a person cannot be", "waiting]"}},
		"a guide": {func(s *scene) {
			model := s.model(s.scripted(modeltest.Call(guide.TurnTool, `{"message":"Your name?"}`)))
			intake, err := guide.For[struct{ Name string }](&troupe.Assistant{Name: "intake", Model: model})
			if err != nil {
				s.Fatal(err)
			}
			s.send(troupe.NewRunner(s.agent(intake)), troupe.Begin())
		}, []string{"[intake guide true", "Your name?"}},
		"a store": {playStore, []string{"[Compactor true]", "[PageReader true]", "[WorkSharer false]", "[page 1 <nil>]"}},
	} {
		t.Run(name, func(t *testing.T) {
			bare, wrapped := &scene{T: t}, &scene{T: t, wrapped: true}
			c.play(bare)
			c.play(wrapped)
			agenttest.Equal(t, wrapped.seen, bare.seen)
			for _, want := range c.want {
				agenttest.Contains(t, strings.Join(wrapped.seen, "\n"), want)
			}
		})
	}
}

func playStore(s *scene) {
	file, err := sqlite.Open(s.Context(), filepath.Join(s.TempDir(), "troupe.db"))
	if err != nil {
		s.Fatal(err)
	}
	defer file.Close()
	var store troupe.Store = file
	if s.wrapped {
		store = troupe.Wrap(store, func(next troupe.Store) troupe.Store { return struct{ troupe.Store }{next} })
	}
	s.send(troupe.NewRunner(s.assistant("a", modeltest.Say("Yes.")), troupe.WithStore(store)), troupe.User("Hi"))
	extras := troupe.ExtrasOf(store)
	for field, value := range reflect.ValueOf(extras).Fields() {
		s.see(field.Name, !value.IsNil())
	}
	page, err := extras.PageReader.ReadPage(s.Context(), "c", 0, 0, 1)
	s.see("page", len(page), err)
}

func TestAMiddlewareCanDescribeItsModel(t *testing.T) {
	inner := troupe.Model(openai.New("gpt-4o"))
	narrowed := troupe.DescribeModel(troupe.Wrap(inner, func(next troupe.Model) troupe.Model { return sizedModel{next} }))
	agenttest.Equal(t, fmt.Sprint(narrowed.Name, " ", narrowed.ContextWindow), "gpt-4o 1000")
	replaced := troupe.DescribeModel(troupe.Wrap(inner, func(troupe.Model) troupe.Model { return openai.New("unknown") }))
	agenttest.Equal(t, fmt.Sprint(replaced.Name, " ", replaced.ContextWindow), "unknown 0")
}

func ExampleDescribeModel() {
	model := troupe.Wrap[troupe.Model](openai.New("gpt-6-luna"), troupe.Retry(1))
	info := troupe.DescribeModel(model)
	fmt.Println(info.Provider, info.Name, info.ContextWindow)
	// Output: openai gpt-6-luna 922000
}
