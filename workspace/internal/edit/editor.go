// Package edit changes agents' files in place, and keeps their comments and layout. It loads
// each change before it is saved, and refuses one that would add an error.
package edit

import (
	"sync"

	"github.com/troupe/troupe/workspace/internal/agents"
	"github.com/troupe/troupe/workspace/internal/save"
)

// An Editor changes the agents' files, one change at a time. It is safe for concurrent use.
type Editor struct {
	// Dirs are the workspace's folders, and Current returns what they hold now.
	Dirs    []string
	Current func() Snapshot

	mu sync.Mutex // held by Edit and Create
}

// A Snapshot is a workspace as it was loaded at one time.
type Snapshot interface {
	// Find returns the agent of a name or an id, or the default one for "".
	Find(nameOrID string) (*agents.Agent, error)
	// Try loads the agents again as if these files were saved, and leaves the workspace
	// as it is. The models of those agents are not for use.
	Try(files []save.File) (*agents.Loader, error)
}
