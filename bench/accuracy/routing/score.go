package main

import (
	"fmt"
	"slices"
	"time"
)

// A testCase has no Agent if its request is out of scope.
type testCase struct{ Says, Agent string }

type decision struct {
	Agent, By string
	Took      time.Duration
}

type tally struct{ right, all int }

func (t tally) String() string {
	return fmt.Sprintf("%d of %d right (%.1f%%)", t.right, t.all, 100*float64(t.right)/float64(max(t.all, 1)))
}

type score struct {
	all, sure, outOfScope tally
	times                 []time.Duration
}

func (s *score) add(c testCase, d decision) (right bool) {
	s.times, right = append(s.times, d.Took), c.Agent == d.Agent
	for t, counts := range map[*tally]bool{&s.all: true, &s.sure: d.By == "examples", &s.outOfScope: c.Agent == ""} {
		if counts {
			if t.all++; right {
				t.right++
			}
		}
	}
	return right
}

func (s *score) String() string {
	if len(s.times) == 0 {
		return ""
	}
	slices.Sort(s.times)
	at := func(percent int) time.Duration { return s.times[len(s.times)*percent/100].Round(time.Millisecond) }
	return fmt.Sprintf("all: %v\nsure by examples: %v\nout of scope: %v\ntime to the decision: median %v, 90th percentile %v\n", s.all, s.sure, s.outOfScope, at(50), at(90))
}
