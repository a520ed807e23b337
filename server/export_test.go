package server

// Busy reports whether anything of a run or a credential is still held.
func (s *Server) Busy() bool { return s.node.Dispatcher.Running() > 0 || s.node.Turns.Holding() > 0 }

// Waiting counts the requests and turns that wait for memory.
func (s *Server) Waiting() int { return s.node.Memory.Waiting() }
