package openai

import (
	"hash/crc64"
	"slices"
	"sync"

	"github.com/troupe/troupe"
)

// maxRefused bounds the memory. What is forgotten costs one more refusal.
const maxRefused = 1 << 16

// refusedReasoning remembers signed reasoning that the server refused, as it does after a
// change of account. A history holds it for ever, and later reasoning is good.
type refusedReasoning struct {
	mu   sync.RWMutex
	sums map[uint64]bool
}

func sumOf(native *troupe.Native) uint64 {
	return crc64.Checksum(native.Data, crc64.MakeTable(crc64.ISO))
}

func (s *refusedReasoning) add(request *troupe.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sums == nil || len(s.sums) > maxRefused {
		s.sums = map[uint64]bool{}
	}
	for i := range request.Messages {
		if native := request.Messages[i].Native; native != nil {
			s.sums[sumOf(native)] = true
		}
	}
}

func (s *refusedReasoning) removeFrom(request *troupe.Request) *troupe.Request {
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
