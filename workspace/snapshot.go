package workspace

import (
	"slices"

	"github.com/troupe/troupe/workspace/internal/agents"
	"github.com/troupe/troupe/workspace/internal/config"
	"github.com/troupe/troupe/workspace/internal/overlay"
	"github.com/troupe/troupe/workspace/internal/source"
)

// A snapshot is what the folders held at one time. It never changes.
type snapshot struct {
	// The loader holds the settings, the utilities and the agents.
	*agents.Loader
	problems []Problem

	// stamps are those of all that was read.
	stamps []overlay.Stamp
	// The rest is what a broken edit falls back on. goodTexts holds, by path, the last
	// text of each file that had no error.
	goodTexts map[string]string
	history   config.History
	memory    source.Memory
}

// stale returns the snapshot with the reason why it could not be replaced.
func (s *snapshot) stale(dir string, err error) *snapshot {
	kept := *s
	if problem := (Problem{Severity: SeverityError, File: dir, Line: 1, Message: "the workspace is kept as it was: " + err.Error()}); !slices.Contains(s.problems, problem) {
		kept.problems = append(slices.Clip(s.problems), problem)
	}
	return &kept
}
