package pdf

import "github.com/tetratelabs/wazero/experimental"

// A memory is a sandbox's. It grows in few steps: wazero's own takes many, and
// leaves several times the limit behind as garbage.
type memory struct {
	bytes []byte
	limit uint64
}

func newMemory(_, limit uint64) experimental.LinearMemory { return &memory{limit: limit} }

func (m *memory) Reallocate(size uint64) []byte {
	if size > uint64(cap(m.bytes)) {
		capacity := max(size, min(4*uint64(cap(m.bytes)), m.limit))
		m.bytes = append(make([]byte, 0, capacity), m.bytes...)
	}
	m.bytes = m.bytes[:size]
	return m.bytes
}

// Free leaves the bytes to the collector, as a stopped sandbox may not have returned yet.
func (*memory) Free() {}
