package guide

import (
	"errors"
	"fmt"
	"time"
)

const (
	// firstGuess is the length of a turn before one has been measured.
	firstGuess = 2 * time.Minute
	maxTurns   = 1_000_000
)

// A Budget limits a conversation, in Turns or in Time. The zero value is no limit.
type Budget struct {
	// Turns counts the guide's messages, the opening one too.
	Turns int
	// Time is wall time since the first turn. It is planned as turns of the mean length so far.
	Time time.Duration
	// Exact uses all of the budget, unless the user quits. Otherwise the guide may finish early.
	Exact bool
}

func (b Budget) isSet() bool { return b.Turns > 0 || b.Time > 0 }

func (b Budget) validate() error {
	switch {
	case b.Turns < 0 || b.Time < 0 || b.Turns > maxTurns:
		return fmt.Errorf("a budget is above zero, and at most %d turns", maxTurns)
	case b.Turns > 0 && b.Time > 0:
		return errors.New("a budget has turns or time, not both")
	case b.Exact && !b.isSet():
		return errors.New("an exact budget needs turns or time")
	}
	return nil
}

// remaining counts the turns that are left, with the one being planned, after taken
// turns in elapsed time. It is 0 without a budget.
func (b Budget) remaining(taken int, elapsed time.Duration) (turns int, last bool) {
	if b.Time == 0 {
		if b.Turns == 0 {
			return 0, false
		}
		turns = max(b.Turns-taken, 1)
		return turns, turns == 1
	}
	mean := firstGuess
	if taken > 0 {
		mean = max(elapsed/time.Duration(taken), time.Millisecond)
	}
	fit := (b.Time - elapsed) / mean
	turns = int(min(max(fit, 1), maxTurns))
	if b.Exact { // there is time for one more answer, so use it
		return turns, taken > 0 && fit < 1
	}
	// A guess is no reason to make the opening message the farewell.
	return turns, taken > 0 && turns == 1
}
