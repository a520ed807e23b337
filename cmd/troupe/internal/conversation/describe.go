package conversation

import (
	"fmt"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/internal/jsonx"
)

// inBranch reports whether an event belongs to a branch, of which only the result is shown.
func inBranch(e *troupe.Event) bool { return strings.Contains(e.Path, "#") }

func describeCall(call troupe.Call) string { return call.Name + " " + string(call.Arguments) }

func listCalls(calls []troupe.Call) string {
	var lines []string
	for _, call := range calls {
		lines = append(lines, "→ "+call.ID+" "+describeCall(call))
	}
	return strings.Join(lines, "\n")
}

func onOrOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

// describeProgress is a guide's line under its message.
func describeProgress(p guide.Progress) string {
	artifact, _ := jsonx.Parse(p.Artifact)
	var left, missing string
	switch {
	case p.Ended:
		left, p.Topic = "finished", ""
		if len(p.Missing) > 0 {
			missing = "missing: " + strings.Join(p.Missing, ", ")
		}
	case p.Remaining != nil && *p.Remaining == 1:
		left = "1 turn left"
	case p.Remaining != nil:
		left = fmt.Sprintf("%d turns left", *p.Remaining)
	}
	return console.JoinFilled(" · ", left, p.Topic, fmt.Sprintf("%d of %d fields filled", len(artifact.Members), len(p.Fields)), missing)
}
