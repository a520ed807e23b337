package anthropic

import (
	"testing"

	"github.com/troupe/troupe"
)

func TestAPausedTurnIsNoFinishedAnswer(t *testing.T) {
	if got := finishOf([]byte("pause_turn")); got != troupe.FinishLength {
		t.Errorf("got %s", got)
	}
}
