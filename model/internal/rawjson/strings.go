package rawjson

import "strings"

const stringBlock = 512

// Strings makes the many short strings of a stream out of shared blocks, so
// that a chunk rarely costs an allocation. Its zero value is ready.
type Strings struct {
	block strings.Builder
}

// New returns a copy of text.
func (s *Strings) New(text []byte) string {
	if len(text) == 0 || len(text) > stringBlock/4 {
		return string(text)
	}
	if len(text) > s.block.Cap()-s.block.Len() {
		s.block.Reset()
		s.block.Grow(stringBlock)
	}
	start := s.block.Len()
	s.block.Write(text)
	return s.block.String()[start:]
}
