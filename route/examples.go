package route

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/recorded"
	"github.com/troupe/troupe/route/internal/likeness"
)

// These are in the units of package likeness. Measure a change with bench/accuracy/routing.
const (
	// An agent is the sure choice if it is this close, and this far ahead of any other.
	sureCloseness, sureLead = 0.35, 0.11
	// A message is an agent's if it is this close once a model has said what it is about.
	labelledCloseness = 0.28
	// It must be this close if an agent has few examples or none, since a message may then
	// be of a kind that no example shows.
	sparseCloseness = 0.45
	// A message takes the conversation from an agent only if it is this close to an
	// example. Any other may be the answer to that agent's question.
	newRequestCloseness = 0.7
	// Below this, a message has no more in common with an agent than any text has.
	farCloseness = 0.16
)

const (
	// enoughExamples show most kinds of an agent's requests.
	enoughExamples = 10
	// maxMessage is in bytes. An embedder reads only the start of a longer message.
	maxMessage = 1000
	// maxListed is how many of an agent's examples the instruction has, if there is no embedder.
	maxListed = 5
)

// A match is what the examples say about the user's message. Its zero value says nothing.
type match struct {
	// listed says that there is no embedder, so the instruction has examples.
	listed bool
	// sure is set if the model need not be asked.
	sure *likeness.Text
	// standsAlone says that the message can be judged without the conversation, and isFirst that there is none.
	standsAlone, isFirst bool
	// options are the closest texts, if they can help the model with the message.
	options []likeness.Text
	message string
	returns []move
}

func (m *match) gaveBack(t likeness.Text) bool {
	return slices.ContainsFunc(m.returns, func(back move) bool { return back.From == t.Agent })
}

// match compares the user's message with the examples. An error leaves the match usable.
func (r *Router) match(ctx context.Context, part *troupe.Turn, at move, returns []move) (m match, err error) {
	if !slices.ContainsFunc(r.Tasks, func(t Task) bool { return !t.Hidden && len(t.Examples) > 0 }) {
		return m, nil
	}
	name := r.Describe().Name
	m.listed = !recorded.Value(ctx, "whether "+name+" has an embedder", func() bool { return r.Embedder != nil })
	if m.listed || part.DryRun() || len(returns) >= maxReturns || hasSpoken(part) {
		return m, nil
	}
	history := part.History()
	if m.message, m.isFirst, m.returns = plainMessage(history), len(history) == 1, returns; m.message == "" {
		return m, nil
	}
	ranking, err := r.rank(ctx, m.message)
	if len(ranking.Agents) == 0 {
		return m, err
	}
	best := ranking.Agents[0]
	if r.isSure(ranking, at) && !m.gaveBack(best) {
		m.sure = &best
	}
	m.standsAlone = len(at.Stack) == 0 && ranking.Vague <= max(best.Closeness, sureCloseness)
	if best.Closeness >= farCloseness || r.hasFewExamples() {
		m.options = slices.DeleteFunc(ranking.Texts, m.gaveBack)
	}
	return m, nil
}

func (r *Router) rank(ctx context.Context, wordings ...string) (_ likeness.Ranking, err error) {
	index := r.indexOfExamples()
	key := fmt.Sprintf("how the examples of %s compare with a message (%.12s)", r.Describe().Name, troupe.BlobHash(fmt.Appendf(nil, "%q%q", wordings, index.Agents)))
	ranking := recorded.Value(ctx, key, func() (ranking likeness.Ranking) {
		ranking, err = index.Rank(ctx, wordings...)
		return ranking
	})
	return ranking, err
}

func (r *Router) isSure(ranking likeness.Ranking, at move) bool {
	best, rival := ranking.Agents[0], ranking.Vague
	if len(ranking.Agents) > 1 {
		rival = max(rival, ranking.Agents[1].Closeness)
	}
	task := r.find(best.Agent)
	switch {
	case task == nil || len(task.Examples) == 0 || r.takesValues(task), !r.isClose(best), best.Closeness-rival < sureLead:
		return false
	case len(at.Stack) == 0:
		return true
	case len(at.Stack) > 1: // an agent is owed a turn, and only the model can tell if that still holds
		return false
	}
	return at.top() == best.Agent || slices.ContainsFunc(ranking.Texts, func(t likeness.Text) bool {
		return t.Agent == best.Agent && t.IsExample && t.Closeness >= newRequestCloseness
	})
}

func (r *Router) isClose(best likeness.Text) bool {
	return best.Closeness >= sparseCloseness || best.Closeness >= sureCloseness && !r.hasFewExamples()
}

func (r *Router) hasFewExamples() bool {
	return slices.ContainsFunc(r.Tasks, func(t Task) bool { return !t.Hidden && len(t.Examples) < enoughExamples })
}

// takesValues reports whether the model may have to read a field of the task in the message.
func (r *Router) takesValues(task *Task) bool {
	return slices.ContainsFunc(task.Requires, func(f Field) bool { return !slices.Contains(r.Protected, f.Name) })
}

func (r *Router) indexOfExamples() *likeness.Index {
	if index, ok := r.index.Load().(*likeness.Index); ok {
		return index
	}
	index := &likeness.Index{Embedder: r.Embedder, Cache: r.Cache}
	for _, task := range r.offered() {
		profile := task.Agent.Describe()
		index.Agents = append(index.Agents, likeness.Agent{Name: profile.Name, Description: profile.Description, Examples: task.Examples})
	}
	r.index.CompareAndSwap(nil, index)
	return r.index.Load().(*likeness.Index)
}

// hasSpoken reports whether the model has already begun on this part of the turn.
func hasSpoken(part *troupe.Turn) bool {
	for event := range part.Own() {
		if event.Type == troupe.EventMessage {
			return true
		}
	}
	return false
}

// plainMessage returns what the user has said since the last answer, if that is one short text and no more.
func plainMessage(history []troupe.Message) string {
	isUsers := func(i int) bool { return i >= 0 && history[i].Role == troupe.RoleUser && history[i].Agent == "" }
	last := len(history) - 1
	if !isUsers(last) || isUsers(last-1) || len(history[last].Parts) > 0 || len(history[last].Text) > maxMessage {
		return ""
	}
	return strings.TrimSpace(history[last].Text)
}

// note tells the model of the three closest agents. It is no part of the instruction, so that stays cached.
func (m *match) note() string {
	var lines []string
	for i, option := range m.options {
		isFirst := slices.IndexFunc(m.options, func(t likeness.Text) bool { return t.Agent == option.Agent }) == i
		if isFirst && len(lines) < 3 {
			lines = append(lines, fmt.Sprintf("- %s: %.200q", option.Agent, option.Text))
		}
	}
	if lines == nil {
		return ""
	}
	return "These agents' topics and examples are closest in wording, though none of them may suit:\n" + strings.Join(lines, "\n")
}

func listExamples(examples []string) string {
	if len(examples) == 0 {
		return ""
	}
	var quoted []string
	for _, example := range examples[:min(len(examples), maxListed)] {
		quoted = append(quoted, fmt.Sprintf("%.200q", example))
	}
	return "  For example: " + strings.Join(quoted, ", ") + "\n"
}
