package guide

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/evidence"
	"github.com/troupe/troupe/internal/jsonx"
)

// maxFailures is how many invalid values a field gets before the guide moves on.
const maxFailures = 2

// A draft is the turn being planned. It only ever holds what is valid.
type draft struct {
	form    *form
	sources *evidence.Sources
	// seq is where the turn began.
	seq    int64
	exact  bool
	before Progress
	// remaining counts this turn, and is 0 without a budget.
	remaining int
	last      bool

	answers  jsonx.Value
	failures map[string]int
	emptied  map[string]int64
	replaced map[string]int64
	// invented has the values of this turn that the user has not given, by field.
	invented map[string][]jsonx.Value
	plan     agenda
	// message stands once it is set. refused is a farewell that came too early.
	message, refused string
	end              bool
	// held is a message that waits until the call's values are settled.
	held speech
	// asking has the field that the message asks for, and usage what the other steps cost, if the steps are separate.
	asking []string
	usage  *troupe.Usage
}

// A speech is a call's message, and what it says of the end.
type speech struct {
	text      string
	end, quit bool
}

func (r *run) newDraft() *draft {
	answers, _ := jsonx.Parse(r.before.Artifact) // none before the first turn
	d := &draft{
		form: r.form, sources: r.sources, seq: r.turn.Since(), exact: r.Budget.Exact, before: r.before, remaining: r.remaining, last: r.last,
		answers: r.form.ordered(answers), failures: map[string]int{}, emptied: map[string]int64{}, replaced: map[string]int64{}, invented: map[string][]jsonx.Value{},
	}
	maps.Copy(d.failures, r.before.Failures)
	maps.Copy(d.emptied, r.before.Emptied)
	maps.Copy(d.replaced, r.before.Replaced)
	if d.remaining > 0 { // a budget of time gives another count each turn
		d.plan = agenda(r.before.Agenda).fit(d.remaining, d.exact)
	}
	return d
}

// apply takes the good parts of a call of take_turn, and says what is wrong with the rest.
func (d *draft) apply(arguments json.RawMessage) (problems []string) {
	call, _ := jsonx.Parse(arguments)
	known := len(d.invented)
	problems = d.fill(call)
	if d.message == "" {
		problems = append(problems, d.say(call, len(d.invented) > known && len(problems) > 0)...)
	}
	proposed := call.Get("agenda")
	if d.remaining == 0 || d.ends() || proposed.Kind <= jsonx.Null || proposed.Kind == jsonx.Array && len(proposed.Items) == 0 {
		return problems
	}
	plan, err := readAgenda(proposed)
	if len(plan) > 0 {
		d.plan = plan.fit(d.remaining, d.exact)
	}
	if err != nil {
		problems = append(problems, "The agenda is invalid: "+err.Error()+
			". Change as little as you can: keep the first item's title and every topic. You may merge or split items.")
	}
	return problems
}

func (d *draft) ends() bool { return d.last || d.end }

// say takes a call's message. If hold is set, the model is about to learn that a value was
// not kept, and may then write a better one.
func (d *draft) say(call jsonx.Value, hold bool) (problems []string) {
	isTrue := func(name string) bool { return strings.EqualFold(call.Get(name).Text, "true") }
	next := speech{strings.TrimSpace(call.Get("message").Text), isTrue("end"), isTrue("user_quit")}
	if next.text == "" || call.Get("message").Kind == jsonx.Bool {
		next = d.held
	}
	d.held = speech{}
	switch {
	case next.text == "":
		return []string{"message is missing: write what you say to the user."}
	case next.end && d.exact && !d.last && !next.quit:
		d.refused = next.text
		return []string{"It is too early to end: " + turnCount(d.remaining) + " must still be used. Write a new message that goes on, without end."}
	case d.repeatsInvention(next.text):
		d.held = next
		return []string{"Your message was not sent, because it has a value that the user has not given. Write a new one."}
	case next.end && !d.last && !next.quit && len(d.owed()) > 0:
		d.held = next
		return []string{"It is too early to end. Write a new message that asks for " + strings.Join(d.owed(), ", ") + ", without end."}
	case hold:
		d.held = next
		return nil
	}
	d.message, d.end = next.text, next.end
	return nil
}

// spoken returns the message of the turn, given any plain text that the model wrote.
func (d *draft) spoken(plain string) string {
	if d.message != "" {
		return d.message
	}
	held := d.held.text
	if d.held.end && !d.last {
		held = ""
	}
	for _, text := range []string{strings.TrimSpace(plain), held, d.refused} {
		if text != "" && !d.repeatsInvention(text) {
			return text
		}
	}
	switch {
	case len(d.invented) == 0:
		return ""
	case d.last:
		return wordlessFarewell
	}
	return d.question()
}

func (d *draft) progress() Progress {
	answers := d.form.ordered(d.answers)
	p := Progress{
		Artifact: answers.Append(nil), Agenda: []Item{}, Ended: d.ends(),
		Fields: d.form.fields, Missing: d.form.missing(answers), Failures: maps.Clone(d.failures),
		Unsupported: d.unsupported(), FormSince: d.before.FormSince, Emptied: d.emptied, Replaced: d.replaced, Asked: slices.Concat(d.before.Asked, d.asking),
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
