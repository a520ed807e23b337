package server

// Patterns lists every route but the page's.
func (s *Server) Patterns() (patterns []string) {
	for _, rt := range s.routes {
		patterns = append(patterns, rt.pattern)
	}
	return patterns
}

// Busy reports whether anything of a run or a credential is still held.
func (s *Server) Busy() bool {
	s.wallets.mu.Lock()
	defer s.wallets.mu.Unlock()
	return s.turns.count() > 0 || len(s.wallets.byID) > 0
}

// Waiting counts the requests and turns that wait for memory.
func (s *Server) Waiting() int { return s.rooms.waiting() }
