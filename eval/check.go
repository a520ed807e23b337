package eval

import (
	"context"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/menutext"
)

// A check reports its failures to the run. Its error means that it could not decide.
// The events are a turn's, or the whole conversation's.
type check func(ctx context.Context, r *run, events []troupe.Event) error

// sure makes a check of a function that always decides.
func sure(decide func(r *run, events []troupe.Event)) check {
	return func(_ context.Context, r *run, events []troupe.Event) error {
		decide(r, events)
		return nil
	}
}

func (r reader) checks(expect *conf.Value) (checks []check) {
	if len(filledPairs(expect)) == 0 {
		return nil
	}
	keys := expect.Section()
	for _, test := range readTextTests(keys.Get("reply")) {
		checks = append(checks, replyCheck(test))
	}
	called := r.patterns(keys.Get("called"), func(p *pattern, keys *conf.Section) {
		p.result, p.fails = readTextTests(keys.Get("result")), keys.Get("error").Bool()
	})
	ordered := keys.Get("inOrder")
	if inOrder := ordered.Bool(); len(called) > 0 {
		checks = append(checks, calledCheck(called, inOrder))
	} else if inOrder {
		ordered.Errorf(`inOrder is about the list "called", which is missing`)
	}
	for _, p := range r.patterns(keys.Get("notCalled"), nil) {
		checks = append(checks, notCalledCheck(p))
	}
	if agent := keys.Get("agent"); agent != nil {
		checks = append(checks, agentCheck(agent.Line(), r.mention(agentName, agent)))
	}
	for _, variable := range filledPairs(keys.Get("state")) {
		checks = append(checks, stateChecks(variable)...)
	}
	artifact := keys.Get("artifact")
	for _, field := range readSubset(artifact).Members {
		checks = append(checks, fieldCheck(artifact.Line(), field))
	}
	if ended := keys.Get("ended"); ended != nil {
		if !ended.IsSet() {
			ended.Want("true or false")
		}
		checks = append(checks, endedCheck(ended.Line(), ended.Bool()))
	}
	for _, rubric := range filledList(keys.Get("rubric")) {
		checks = append(checks, rubricCheck(rubric.Line(), strings.TrimSpace(filledText(rubric))))
	}
	known(keys)
	return checks
}

// answersIn returns what agents said to the user, and not to an agent that called them.
func answersIn(events []troupe.Event) []troupe.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e troupe.Event) bool {
		return !e.IsAnswer() || strings.Contains(e.Path, "#") || e.Path == troupe.StaffPath
	})
}

func replyIn(events []troupe.Event) string {
	var texts []string
	for _, answer := range answersIn(events) {
		texts = append(texts, menutext.Of(&answer.Message))
	}
	return strings.Join(texts, "\n")
}

func replyCheck(test textTest) check {
	return sure(func(r *run, events []troupe.Event) {
		if reply := replyIn(events); !test.holds(reply) {
			r.fail(test.line, "wanted the reply to %s; got %s", test.wanted, quote(reply))
		}
	})
}

func calledCheck(patterns []pattern, inOrder bool) check {
	return sure(func(r *run, events []troupe.Event) {
		calls := callsIn(events)
		left := unmet(patterns, calls)
		for _, p := range left {
			r.fail(p.line, "%s", p.missed(calls))
		}
		if i := outOfOrder(patterns, calls); inOrder && len(left) == 0 && i > 0 {
			r.fail(patterns[i].line, "wanted the %v after the %v; got %s", patterns[i], patterns[i-1], callNames(calls))
		}
	})
}

func notCalledCheck(p pattern) check {
	return sure(func(r *run, events []troupe.Event) {
		if made := slices.DeleteFunc(callsIn(events), func(c call) bool { return !p.describes(c.Call) }); len(made) > 0 {
			r.fail(p.line, "wanted no %v; got %s", p, list(made, call.String))
		}
	})
}

func agentCheck(line int, name string) check {
	return sure(func(r *run, events []troupe.Event) {
		if answers := answersIn(events); len(answers) == 0 {
			r.fail(line, "wanted the agent %s to answer; got no answer", name)
		} else if last := answers[len(answers)-1]; !strings.EqualFold(last.Agent, name) {
			r.fail(line, "wanted the agent %s to answer; got %s, who said %s", name, last.Agent, quote(last.Text))
		}
	})
}

func stateChecks(variable *conf.Value) (checks []check) {
	var tests []textTest
	switch {
	case variable.IsMapping():
		tests = readTextTests(variable)
	case !variable.IsSet():
		variable.Want(`a value, or "" for unset`)
	default:
		want := variable.Text()
		tests = []textTest{{variable.Line(), "be " + quote(want), func(got string) bool { return got == want }}}
	}
	for _, test := range tests {
		checks = append(checks, sure(func(r *run, _ []troupe.Event) {
			if got := troupe.StateOf(r.Log)[variable.Key()]; !test.holds(got) {
				r.fail(test.line, "wanted the state %s to %s; got %s", variable.Key(), test.wanted, quote(got))
			}
		}))
	}
	return checks
}

// progressIn returns where the latest guide stands.
func progressIn(events []troupe.Event) (guide.Progress, bool) {
	for _, event := range slices.Backward(events) {
		if progress, ok := guide.ProgressOf(event); ok {
			return progress, true
		}
	}
	return guide.Progress{}, false
}

func guideCheck(line int, decide func(*run, guide.Progress)) check {
	return sure(func(r *run, _ []troupe.Event) {
		if progress, ok := progressIn(r.Log); ok {
			decide(r, progress)
		} else {
			r.fail(line, "wanted a guide's artifact; no guide has spoken")
		}
	})
}

func fieldCheck(line int, field jsonx.Member) check {
	return guideCheck(line, func(r *run, progress guide.Progress) {
		artifact, _ := jsonx.Parse(progress.Artifact)
		if !slices.Contains(progress.Fields, field.Name) {
			r.fail(line, "wanted the artifact's %s; its fields are %s", field.Name, strings.Join(progress.Fields, ", "))
		} else if got := artifact.Get(field.Name); !holds(got, field.Value) {
			r.fail(line, "wanted the artifact's %s to be %s; got %s", field.Name, brief(field.Value), brief(got))
		}
	})
}

func endedCheck(line int, ended bool) check {
	return guideCheck(line, func(r *run, progress guide.Progress) {
		if ended && !progress.Ended {
			r.fail(line, "wanted the guide to have ended; it goes on")
		} else if !ended && progress.Ended {
			r.fail(line, "wanted the guide to go on; it has ended")
		}
	})
}
