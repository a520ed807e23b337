package utilities

import "sync"

// A Cache keeps builds, with their processes and downloads, from one load to the next.
// Its zero value works. Only [Cache.Wait] may run at the same time as a load.
type Cache struct {
	builds   map[buildKey]*Build
	stopping sync.WaitGroup
}

type buildKey struct{ name, path, version, settings string }

// KeepOnly begins to stop the builds that a set does not use.
func (c *Cache) KeepOnly(s *Set) {
	for key, b := range c.builds {
		if s.Builds[b.name] != b {
			delete(c.builds, key)
			c.retire(b)
		}
	}
}

// Wait returns once the builds that were dropped have stopped.
func (c *Cache) Wait() { c.stopping.Wait() }

func (c *Cache) retire(b *Build) {
	if b.stop != nil {
		c.stopping.Go(b.stop)
	}
}
