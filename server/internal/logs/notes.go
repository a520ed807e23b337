package logs

import "sync"

// maxNotes is how many conversations a node keeps a note about.
const maxNotes = 10_000

// notes remember something about conversations, by their UIDs. A forgotten note is a zero value.
type notes[T sized | [2]sized] struct {
	mu    sync.Mutex
	byUID map[string]T
}

func (n *notes[T]) get(uid string) T {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.byUID[uid]
}

func (n *notes[T]) set(uid string, note T) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.byUID == nil {
		n.byUID = map[string]T{}
	}
	for other := range n.byUID {
		if len(n.byUID) < maxNotes {
			break
		}
		delete(n.byUID, other)
	}
	n.byUID[uid] = note
}
