package guide

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
)

// maxFailures is how many invalid values a field gets before the guide moves on.
const maxFailures = 2

// A draft is the turn being planned. It only ever holds what is valid.
type draft struct {
	form   *form
	exact  bool
	before Progress
	// remaining counts this turn, and is 0 without a budget.
	remaining int
	last      bool

	answers  jsonx.Value
	failures map[string]int
	plan     agenda
	// message stands once it is set. refused is a farewell that came too early.
	message, refused string
	end              bool
}

func newDraft(f *form, budget Budget, before Progress, remaining int, last bool) *draft {
	answers, _ := jsonx.Parse(before.Artifact) // none before the first turn
	d := &draft{form: f, exact: budget.Exact, before: before, remaining: remaining, last: last, answers: f.ordered(answers), failures: map[string]int{}}
	maps.Copy(d.failures, before.Failures)
	if remaining > 0 { // a budget of time gives another count each turn
		d.plan = agenda(before.Agenda).fit(remaining, d.exact)
	}
	return d
}

// apply takes the good parts of a call of take_turn, and says what is wrong with the rest.
func (d *draft) apply(arguments json.RawMessage) (problems []string) {
	call, _ := jsonx.Parse(arguments)
	problems = d.fill(call.Get("artifact"))
	if d.message == "" {
		problems = append(problems, d.say(call)...)
	}
	proposed := call.Get("agenda")
	if d.remaining == 0 || d.ends() || proposed.Kind <= jsonx.Null || proposed.Kind == jsonx.Array && len(proposed.Items) == 0 {
		return problems
	}
	plan, err := readAgenda(proposed, d.remaining, d.exact)
	if len(plan) > 0 { // mended by arithmetic, unless a repair replaces it
		d.plan = plan.fit(d.remaining, d.exact)
	}
	if err != nil {
		problems = append(problems, "The agenda is invalid: "+err.Error()+
			". Change as little as you can: keep the first item's title and every topic. You may merge or split items.")
	}
	return problems
}

func (d *draft) ends() bool { return d.last || d.end }

func (d *draft) fill(update jsonx.Value) (problems []string) {
	if update.Kind == jsonx.String { // an object that was encoded twice
		if text, err := jsonx.Mend(update.Text); err == nil {
			update, _ = jsonx.Parse(text)
		}
	}
	if update.Kind > jsonx.Null && update.Kind != jsonx.Object {
		return []string{"artifact must be an object of fields and their values."}
	}
	for name, value := range update.All() {
		checked, err := d.form.check(name, value)
		field := d.form.field(name)
		if err == nil && checked.Kind != jsonx.Absent {
			d.answers.Set(field, checked)
			delete(d.failures, field)
		}
		if err == nil {
			continue
		}
		if field != "" {
			if d.failures[field]++; d.failures[field] >= maxFailures {
				continue
			}
		}
		problems = append(problems, "In artifact: "+err.Error()+". Put what the user said into that form; if they never said it, leave the field out.")
	}
	return problems
}

func (d *draft) say(call jsonx.Value) (problems []string) {
	isTrue := func(name string) bool { return strings.EqualFold(call.Get(name).Text, "true") }
	text := strings.TrimSpace(call.Get("message").Text)
	switch {
	case text == "" || call.Get("message").Kind == jsonx.Bool:
		return []string{"message is missing: write what you say to the user."}
	case isTrue("end") && d.exact && !d.last && !isTrue("user_quit"):
		d.refused = text
		return []string{"It is too early to end: " + turnCount(d.remaining) + " must still be used. Write a new message that goes on, without end."}
	}
	d.message, d.end = text, isTrue("end")
	return nil
}

// spoken returns the message of the turn, given any plain text that the model wrote.
func (d *draft) spoken(plain string) string {
	return cmp.Or(d.message, strings.TrimSpace(plain), d.refused)
}

func (d *draft) progress() Progress {
	answers := d.form.ordered(d.answers)
	p := Progress{
		Artifact: answers.Append(nil), Agenda: []Item{}, Ended: d.ends(),
		Fields: d.form.fields, Missing: d.form.missing(answers), Failures: maps.Clone(d.failures),
		Turns: d.before.Turns + 1, Started: d.before.Started,
	}
	maps.DeleteFunc(p.Failures, func(name string, _ int) bool { return answers.Has(name) })
	if len(d.plan) > 0 {
		p.Topic = d.plan[0].Title
	}
	if d.remaining > 0 {
		p.Remaining = new(d.remaining - 1)
	}
	if !p.Ended {
		p.Agenda = d.plan.countDown()
	}
	return p
}
