package store_test

import (
	"context"
	"errors"
	"iter"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/group"
	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/internal/pgtest"
	"github.com/troupe/troupe/middleware"
	"github.com/troupe/troupe/model/modeltest"
	"github.com/troupe/troupe/route"
	"github.com/troupe/troupe/store/postgres"
	"github.com/troupe/troupe/store/sqlite"
)

var (
	picture = []byte("\x89PNG\r\n\x1a\n\x00\xff")
	tallied = time.Date(2026, 12, 25, 0, 0, 0, 0, time.UTC)
)

type form struct {
	Name string `json:"name"`
}

// parrot calls the tool that a message names after "!", and otherwise repeats the message.
func parrot(name string) *troupe.Assistant {
	pay := agenttest.Tool("pay", troupe.Result{Text: "paid", State: troupe.State{"paid": "yes"}})
	pay.Approval, pay.Indication = troupe.NeedApproval, "Paying"
	return &troupe.Assistant{
		Name: name, Tools: []*troupe.Tool{pay, agenttest.Tool("ship", troupe.Result{Text: "shipped"}), {Name: "locate"}}, Retries: -1,
		Model: modeltest.Func(func(request *troupe.Request) modeltest.Reply {
			text := request.Messages[len(request.Messages)-1].Text
			reply := modeltest.Say(text[:min(len(text), 200)])
			if tool, ok := strings.CutPrefix(text, "!"); ok {
				reply = modeltest.Call(tool, `{}`)
			} else if text == "fail" {
				reply.Err = errors.New("the model is down")
			}
			reply.Chunks = append(reply.Chunks, troupe.Chunk{
				Reasoning: "Hm.", Usage: &troupe.Usage{Model: "m", Input: 9, Output: 3, CacheRead: 4},
				Native: &troupe.Native{Provider: "p", Data: []byte(`{"signature":"s"}`)},
			})
			return reply
		}),
	}
}

// A cast has an agent for each conversation.
type cast struct{ store troupe.Store }

func (c cast) runner(id string) *troupe.Runner {
	var agent troupe.Agent = parrot("helper")
	switch id {
	case "long":
		agent.(*troupe.Assistant).Settings.ContextWindow = 2000
	case "asked":
		agent = middleware.HumanInput(func(context.Context, *troupe.Turn) (string, error) { return "A person says so.", nil })(agent)
	case "routed": // its model routes only the first message, so later ones need the log
		desk := modeltest.Func(func(request *troupe.Request) modeltest.Reply {
			if len(request.Messages) > 1 {
				return modeltest.Say("The route was lost.")
			}
			return modeltest.Call(route.RouteTool, `{"next_action_agent":"helper"}`)
		})
		agent = &route.Router{Agent: &troupe.Assistant{Name: "desk", Model: desk}, Tasks: []route.Task{{Agent: agent}}}
	case "group":
		critic := &troupe.Assistant{Name: "critic", Model: modeltest.New(modeltest.Say("Done."))}
		agent = &group.Group{Name: "trio", Members: []troupe.Agent{agent, group.Human("me"), critic}, Until: group.Contains("Done")}
	case "panel":
		panel := &group.Group{Name: "panel", Members: []troupe.Agent{agent, parrot("critic")}, Order: group.Parallel}
		agent = &group.Group{Name: "outer", Members: []troupe.Agent{panel}, MaxRounds: 1}
	case "guided":
		intake := must(guide.For[form](&troupe.Assistant{Name: "intake", Model: modeltest.Func(func(request *troupe.Request) modeltest.Reply {
			if _, begun := request.Turn.Last(guide.EventGuide); begun {
				return modeltest.Call(guide.TurnTool, `{"message":"Bye."}`)
			}
			return modeltest.Call(guide.TurnTool, `{"artifact":{"name":"Ada"},"agenda":[{"title":"Name","resource":2}],"message":"Hello."}`)
		})}))
		intake.Budget.Turns, agent = 2, intake
	}
	return troupe.NewRunner(agent, troupe.WithStore(c.store))
}

func (c cast) send(ctx context.Context, id string, inputs ...troupe.Input) string {
	return answers(c.runner(id).Send(ctx, id, inputs...))
}

func answers(events iter.Seq2[troupe.Event, error]) string {
	var texts []string
	for event := range events {
		if event.IsAnswer() {
			texts = append(texts, event.Agent+": "+event.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// crash stops a turn, without ending it, once its tool has started.
func (c cast) crash(ctx context.Context, id string) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	agent := parrot("helper")
	agent.Tools[1].Run = func(ctx context.Context, _ *troupe.Invocation) (troupe.Result, error) {
		stop(troupe.ErrShutdown)
		return troupe.Result{}, context.Cause(ctx)
	}
	answers(troupe.NewRunner(agent, troupe.WithStore(c.store)).Send(ctx, id, troupe.User("!ship")))
}

func (c cast) play(ctx context.Context) {
	waiting := func() string { return troupe.Waiting(must(c.store.Read(ctx, "tools", 0, 0)))[0].CallID }
	must(c.store.Create(ctx, troupe.Conversation{ID: "tools", Agent: "helper", Owner: "ann", Title: "Ünïcode \x00 <b>"}))
	must(c.store.Tally(ctx, "tokens", tallied, 42))
	must(c.runner("tools").Submit(ctx, "tools", "key", troupe.SetState(troupe.State{"plan": "gold"}), troupe.Disable("http")))
	c.send(troupe.WithCredential(ctx, "Bearer x"), "tools",
		troupe.Event{Type: "offer", Data: []byte(`{"tools":[{"name":"weather"}]}`)}, troupe.User("Look \x00 客服", troupe.File("a.png", picture)))
	c.send(ctx, "tools", troupe.User("fail"))
	c.send(ctx, "tools", troupe.User("!locate"))
	c.send(ctx, "tools", troupe.Complete(waiting(), troupe.Result{Text: "Oslo"}))
	c.send(ctx, "tools", troupe.User("!pay"))
	c.send(ctx, "tools", troupe.Deny(waiting(), "too much"))
	c.send(ctx, "tools", troupe.User("!pay"))
	c.send(ctx, "tools", troupe.Cancel())
	typed := troupe.NewRunner(&troupe.Assistant{Model: modeltest.New(modeltest.Say(`{"name":"Ada"}`))}, troupe.WithStore(c.store))
	must(troupe.Ask[form](ctx, typed, "typed", troupe.User("Who?")))
	c.send(ctx, "tools", troupe.User("!pay"))

	c.crash(ctx, "resumed")
	answers(c.runner("resumed").Resume(ctx, "resumed"))
	c.crash(ctx, "crashed")
	for range 6 {
		c.send(ctx, "long", troupe.User(strings.Repeat("word ", 250)))
	}
	for _, id := range []string{"asked", "routed", "group", "panel"} {
		c.send(ctx, id, troupe.User("Hi"))
	}
	c.send(ctx, "guided", troupe.Begin())
	c.send(ctx, "staffed", troupe.TakeOver("Eve"), troupe.StaffReply("I am here."))
}

func TestRecordFormat(t *testing.T) {
	number := os.Getenv("TROUPE_RECORD_FORMAT")
	if number == "" {
		t.Skip("only for a new format")
	}
	ctx, name := t.Context(), "testdata/format"+number
	if _, err := os.Stat(name + ".db"); err == nil {
		t.Fatal("that format is recorded already")
	}
	file := must(sqlite.Open(ctx, name+".db"))
	cast{file}.play(ctx)
	url := pgtest.Start(t).Database(t)
	server := must(postgres.Open(ctx, url))
	cast{server}.play(ctx)
	script := must(exec.CommandContext(ctx, "pg_dump", "--schema=troupe", "--inserts", "--no-owner", url).Output())
	script = regexp.MustCompile(`(?m)^(--|\\).*\n+|^\n`).ReplaceAll(script, nil) // comments, and commands for psql
	err := errors.Join(
		os.WriteFile(name+".db.json", dump(ctx, file), 0o600), file.Compact(ctx), file.Close(), os.Remove(name+".db-reserve"),
		os.WriteFile(name+".sql.json", dump(ctx, server), 0o600), os.WriteFile(name+".sql", script, 0o600), server.Close())
	if err != nil {
		t.Fatal(err)
	}
}
