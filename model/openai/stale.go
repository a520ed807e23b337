package openai

import (
	"hash/crc64"
	"slices"
	"sync"

	"github.com/troupe/troupe"
)

// maxStale bounds the memory. What is forgotten costs one more refusal.
const maxStale = 1 << 16

// stale remembers signed reasoning that the server refused, as it does after a
// change of account. A history holds it for ever, and later reasoning is good.
type stale struct {
	mu   sync.RWMutex
	sums map[uint64]bool
}

func sumOf(native *troupe.Native) uint64 {
	return crc64.Checksum(native.Data, crc64.MakeTable(crc64.ISO))
}

func (s *stale) add(request *troupe.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sums == nil || len(s.sums) > maxStale {
		s.sums = map[uint64]bool{}
	}
	for i := range request.Messages {
		if native := request.Messages[i].Native; native != nil {
			s.sums[sumOf(native)] = true
		}
	}
}

func (s *stale) removeFrom(request *troupe.Request) *troupe.Request {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.sums == nil {
		return request
	}
	cleaned := *request
	cleaned.Messages = slices.Clone(request.Messages)
	for i := range cleaned.Messages {
		if m := &cleaned.Messages[i]; m.Native != nil && s.sums[sumOf(m.Native)] {
			m.Native = nil
		}
	}
	return &cleaned
}
