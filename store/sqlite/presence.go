package sqlite

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
)

// A presence shows other stores that this one is alive, by locking a file beside
// the database. The system drops the lock however the process ends, and unlike a
// process id it is never reused and means the same in every container.
//
// announce and isAlive run under the database's write lock, so nobody sees a file
// between its creation and its locking.
type presence struct {
	prefix string
	self   int64
	lock   *flock.Flock
}

func newPresence(file string) *presence {
	p := &presence{prefix: file + "-lock-", self: 1 + rand.Int64N(math.MaxInt64)}
	p.lock = flock.New(p.path(p.self))
	return p
}

func (p *presence) path(holder int64) string { return fmt.Sprintf("%s%016x", p.prefix, holder) }

func (p *presence) announce() error {
	if p.lock.Locked() {
		return nil
	}
	p.sweep()
	return p.lock.Lock()
}

// sweep removes the files that killed processes left.
func (p *presence) sweep() {
	folder, prefix := filepath.Split(p.prefix)
	entries, _ := os.ReadDir(folder) // they do no harm if they stay
	for _, entry := range entries {
		if digits, ours := strings.CutPrefix(entry.Name(), prefix); ours {
			if holder, err := strconv.ParseInt(digits, 16, 64); err == nil {
				p.isAlive(holder)
			}
		}
	}
}

// isAlive removes a dead holder's file. A holder whose file cannot be probed
// counts as alive, so its leases last until they lapse.
func (p *presence) isAlive(holder int64) bool {
	if holder == p.self {
		return true
	}
	probe := flock.New(p.path(holder), flock.SetFlag(os.O_RDONLY))
	free, err := probe.TryRLock()
	if !free {
		return !errors.Is(err, fs.ErrNotExist)
	}
	probe.Close()
	os.Remove(probe.Path())
	return false
}

func (p *presence) withdraw() error {
	// Windows cannot remove an open file, so unlock first, though a sweep may then beat us to it.
	err := p.lock.Close()
	os.Remove(p.lock.Path())
	return err
}
