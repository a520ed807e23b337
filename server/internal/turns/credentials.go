package turns

import (
	"slices"
	"sync"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/chat"
)

// A credentialTable keeps callers' credentials, in memory only, for as long as a request or
// a run of their conversation needs them.
type credentialTable struct {
	mu   sync.Mutex
	byID map[string]*credentials
}

// credentials are those of one conversation.
type credentials struct {
	holders int // guarded by the table's lock

	mu sync.Mutex
	// bySeq has the seq of the input that each came with.
	bySeq map[int64]string
}

// Hold keeps a conversation's credentials until release is called.
func (w *Worker) Hold(id string) (release func()) {
	_, release = w.credentials.hold(id)
	return release
}

// Holding counts the conversations whose credentials are being kept.
func (w *Worker) Holding() int {
	w.credentials.mu.Lock()
	defer w.credentials.mu.Unlock()
	return len(w.credentials.byID)
}

func (t *credentialTable) hold(id string) (c *credentials, release func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byID == nil {
		t.byID = map[string]*credentials{}
	}
	if c = t.byID[id]; c == nil {
		c = &credentials{}
		t.byID[id] = c
	}
	c.holders++
	return c, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if c.holders--; c.holders == 0 {
			delete(t.byID, id)
		}
	}
}

// keep files a credential under the last input that submit stores. A turn that takes
// the input meanwhile waits for that.
func (c *credentials) keep(credential string, submit func() (int64, error)) (int64, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	seq, err := submit()
	if err == nil {
		if c.bySeq == nil {
			c.bySeq = map[int64]string{}
		}
		c.bySeq[seq] = credential
	}
	return seq, err
}

func (c *credentials) at(seq int64) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bySeq[seq]
}

// forTurn returns the latest credential that came with the turn's messages or decisions.
func (c *credentials) forTurn(turn *troupe.Turn) string {
	log, takes := turn.Recent(), chat.Taken(turn)
	for i := len(log) - 1; i >= 0 && log[i].Seq >= takes[0]; i-- {
		if e := &log[i]; e.Credential && (e.CallID != "" || slices.Contains(takes, e.Seq)) {
			if credential := c.at(e.Seq); credential != "" {
				return credential
			}
		}
	}
	return ""
}
