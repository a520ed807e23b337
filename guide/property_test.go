package guide_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/model/modeltest"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// adversary writes every kind of bad reply. It claims that the user quit only if it may.
func adversary(random *rand.Rand, mayQuit bool) modeltest.Reply {
	if random.IntN(4) == 0 {
		return pick(random, say("Plain."), modeltest.Reply{}, modeltest.Call(guide.TurnTool, `{"message":"cut`), modeltest.Call("other", "{}"), modeltest.Call(guide.TurnTool, "[]"))
	}
	var resources []any
	for range random.IntN(9) {
		resources = append(resources, pick[any](random, 1, 1, 2, 3, 50, 0, -1, 0.5, 1e30, "2", "5-20", true))
	}
	members := []string{
		pick(random, plan(resources...), plan(resources...), `"agenda":[{"title":7,"resource":1},3,{}]`, `"agenda":"soon"`, `"agenda":null`),
		`"artifact":` + pick(random, `{"name":"Ada"}`, `{"name":{}}`, `{"zip":12345,"born":"soon"}`, `{"zip":"x","extra":1}`, `{"drugs":[{"mg":1}]}`, `{"drugs":[{"name":"x","mg":"2"}]}`, `[]`, `"x"`),
		pick(random, message("Hi."), message("Hi."), message(" "), `"message":null`),
		pick(random, `"end":false`, `"end":false`, `"end":true`, `"end":"yes"`),
	}
	if mayQuit {
		members = append(members, pick(random, `"user_quit":false`, `"user_quit":true`))
	}
	reply := turn(members...)
	if random.IntN(8) == 0 {
		reply = reply.Call(guide.TurnTool, `{"message":"Twice.","end":true}`)
	}
	return reply
}

func TestNoModelBreaksTheRules(t *testing.T) {
	var schema jsonschema.Schema // an independent check of the fields
	if err := json.Unmarshal([]byte(patientSchema), &schema); err != nil {
		t.Fatal(err)
	}
	schema.Required, schema.AdditionalProperties = nil, &jsonschema.Schema{Not: &jsonschema.Schema{}}
	fields, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		budget, mayQuit := guide.Budget{Turns: 1 + random.IntN(8), Exact: seed%2 == 0}, seed%5 == 0
		r, calls := newRig(t, budget), 0
		r.guide.Assistant.Model = modeltest.Func(func(request *troupe.Request) modeltest.Reply {
			if !strings.Contains(request.Messages[len(request.Messages)-1].Text, "is over") {
				calls++
			}
			return adversary(random, mayQuit)
		})
		for said := 0; said == 0 || !r.progress().Ended; {
			calls = 0
			events, err := r.Try(troupe.User(pick(random, "ok", "Ada, 12345, 2 mg of x")))
			if err == nil {
				said++
				equal(t, events[len(events)-2].IsAnswer() && strings.TrimSpace(events[len(events)-2].Text) != "", true)
			}
			if calls > 3 || len(r.all()) != said || said > budget.Turns {
				t.Fatalf("seed %d: %d calls in a turn; %d events for %d messages of %d", seed, calls, len(r.all()), said, budget.Turns)
			}
		}
		if budget.Exact && !mayQuit && len(r.all()) != budget.Turns {
			t.Errorf("seed %d: %d turns of exactly %d", seed, len(r.all()), budget.Turns)
		}
		for i, p := range r.all() {
			total := 0
			for _, item := range p.Agenda {
				if total += item.Resource; item.Resource < 1 || item.Title == "" || item.Title[0] < 'a' {
					t.Errorf("seed %d: the item %v was stored", seed, item)
				}
			}
			if *p.Remaining != budget.Turns-i-1 || total > *p.Remaining || budget.Exact && total > 0 && total != *p.Remaining {
				t.Errorf("seed %d: %v was stored for %d turns", seed, p.Agenda, *p.Remaining)
			}
			var artifact map[string]any
			if _ = json.Unmarshal(p.Artifact, &artifact); fields.Validate(artifact) != nil || artifact["born"] != nil {
				t.Errorf("seed %d: %s was stored", seed, p.Artifact)
			}
		}
	}
}
