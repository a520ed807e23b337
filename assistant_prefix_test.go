package troupe_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/group"
	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/model/modeltest"
	"github.com/troupe/troupe/model/openai"
	"github.com/troupe/troupe/route"
)

// A wiretap is a model on a server that keeps the bytes of each request.
type wiretap struct {
	troupe.Model
	bodies []string
	// notes holds the note that each request ended in, or "".
	notes []string
}

// newWiretap calls a tool in every other reply, and gives the last delta in between.
func newWiretap(t *testing.T, last string) *wiretap {
	tap := &wiretap{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		delta := last
		if tap.bodies = append(tap.bodies, string(body)); len(tap.bodies)%2 == 1 {
			delta = callDelta("look_up", `{}`)
		}
		fmt.Fprintf(w, `data: {"choices":[{"delta":%s,"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n", delta)
	}))
	t.Cleanup(server.Close)
	tap.Model = openai.New("m", openai.WithBaseURL(server.URL), openai.WithAPIKey(""), openai.WithHTTPClient(server.Client()))
	return tap
}

func callDelta(name, arguments string) string {
	return fmt.Sprintf(`{"tool_calls":[{"index":0,"function":{"name":%q,"arguments":%q}}]}`, name, arguments)
}

func (w *wiretap) Generate(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
	note := ""
	if last := request.Messages[len(request.Messages)-1]; last.Ephemeral {
		note = last.Text
	}
	w.notes = append(w.notes, note)
	return w.Model.Generate(ctx, request)
}

// lasting returns the ith request without its note and its closing brackets.
func (w *wiretap) lasting(t *testing.T, i int) string {
	if w.notes[i] == "" {
		return strings.TrimSuffix(w.bodies[i], "]}")
	}
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(w.notes[i]); err != nil {
		t.Fatal(err)
	}
	body, found := strings.CutSuffix(w.bodies[i], strings.TrimSpace(quoted.String())[1:]+"}]}")
	if !found {
		t.Fatalf("request %d does not end in its note: %s", i, w.bodies[i])
	}
	// The note is a message, or the last paragraph of the user's.
	return strings.TrimSuffix(strings.TrimSuffix(body, `,{"role":"user","content":"`), `\n\n`)
}

func TestEachRequestRepeatsTheBytesOfTheOneBefore(t *testing.T) {
	const turns, answer = 4, `{"content":"It has shipped."}`
	type form struct {
		Name string `json:"name"`
		City string `json:"city"`
	}
	for name, c := range map[string]struct {
		last   string
		around func(*troupe.Assistant) troupe.Agent
	}{
		"an assistant": {answer, func(a *troupe.Assistant) troupe.Agent { return a }},
		"a task agent": {answer, func(a *troupe.Assistant) troupe.Agent {
			desk := modeltest.New(modeltest.Call(route.RouteTool, `{"next_action_agent":"orders"}`))
			return &route.Router{Agent: &troupe.Assistant{Name: "desk", Model: desk}, Tasks: []route.Task{{Agent: a}}}
		}},
		"a group member": {answer, func(a *troupe.Assistant) troupe.Agent {
			critic := troupe.NewAgent(troupe.Profile{Name: "critic"}, func(context.Context, *troupe.Turn) iter.Seq2[troupe.Event, error] {
				return func(yield func(troupe.Event, error) bool) { yield(troupe.Say("Check again."), nil) }
			})
			return &group.Group{Members: []troupe.Agent{a, critic}, MaxRounds: 3}
		}},
		"a guide": {
			callDelta("take_turn", `{"artifact":{"name":"Ann"},"agenda":[{"title":"Ask","resource":1}],"message":"Go on."}`),
			func(a *troupe.Assistant) troupe.Agent {
				g, err := guide.For[form](a)
				if err != nil {
					t.Fatal(err)
				}
				g.Budget = guide.Budget{Turns: 10}
				return g
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			tap := newWiretap(t, c.last)
			conversation := agenttest.New(t, c.around(&troupe.Assistant{
				Name: "orders", Model: tap, Instruction: troupe.Text("Help with orders."),
				Tools: []*troupe.Tool{agenttest.Tool("look_up", troupe.Result{Text: "shipped", State: troupe.State{"order": "P1"}})},
			}))
			for turn := range turns {
				conversation.Say(fmt.Sprint("Question ", turn))
			}
			if len(tap.bodies) < 2*turns {
				t.Fatalf("%d requests in %d turns", len(tap.bodies), turns)
			}
			for i, body := range tap.bodies[1:] {
				if before := tap.lasting(t, i); !strings.HasPrefix(body, before) || len(tap.lasting(t, i+1)) <= len(before) {
					t.Fatalf("request %d is\n%s\nwhich does not add to\n%s", i+1, body, before)
				}
			}
		})
	}
}
