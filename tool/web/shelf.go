package web

import (
	"slices"
	"sync"
	"time"
)

const (
	shelfEntries = 32
	shelfBytes   = 48 << 20
	shelfLife    = 10 * time.Minute
)

type source struct {
	address string
	full    bool
}

// A shelf keeps the latest documents while a model pages through them. Conversations
// can share it, because a download carries nothing of its caller.
type shelf struct {
	mu      sync.Mutex
	entries []shelved // newest first
}

type shelved struct {
	source
	*download
	expires time.Time
}

func (s *shelf) get(key source) *download {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, entry := range s.entries {
		if entry.source == key && time.Now().Before(entry.expires) {
			return entry.download
		}
	}
	return nil
}

func (s *shelf) put(key source, found *download) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	s.entries = slices.DeleteFunc(s.entries, func(entry shelved) bool { return entry.source == key || now.After(entry.expires) })
	s.entries = slices.Insert(s.entries, 0, shelved{key, found, now.Add(shelfLife)})
	size := 0
	for i, entry := range s.entries {
		if size += len(entry.text) + len(entry.pdf); size > shelfBytes || i == shelfEntries {
			s.entries = slices.Delete(s.entries, i, len(s.entries))
			break
		}
	}
}
