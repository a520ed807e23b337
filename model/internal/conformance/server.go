package conformance

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// A Server plays a script on loopback. A request that it rejects uses up no reply,
// and fails the test unless [Server.Rejections] is asked: a model that recovers
// from its own mistakes would hide them otherwise.
type Server struct {
	URL string

	t    testing.TB
	wire Wire
	// left has a signal for each client that left a stalled reply.
	left chan struct{}

	mu         sync.Mutex
	script     []Reply
	requests   []*Request
	rejections []error
	signed     []signedReply
	calls      int
}

// Serve starts a server that ends with the test.
func Serve(t testing.TB, wire Wire, script ...Reply) *Server {
	s := &Server{t: t, wire: wire, script: script, left: make(chan struct{}, 64)}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = server.URL
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
		for _, err := range s.Rejections() {
			t.Errorf("the service rejected a request: %v", err)
		}
	})
	return s
}

// Play adds replies to the script.
func (s *Server) Play(replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = append(s.script, replies...)
}

// Requests returns the requests that reached the script.
func (s *Server) Requests() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Last returns the last of the requests.
func (s *Server) Last() *Request {
	s.t.Helper()
	requests := s.Requests()
	if len(requests) == 0 {
		s.t.Fatal("no request reached the script")
	}
	return requests[len(requests)-1]
}

// Rejections returns the reasons for which requests were rejected, and forgets them.
func (s *Server) Rejections() (reasons []error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	reasons, s.rejections = s.rejections, nil
	return reasons
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	reply := s.answer(r, body)
	if reply.Refusal != nil {
		w.Header().Set("Content-Type", "application/json")
		status, text := s.wire.Refuse(*reply.Refusal, w.Header())
		w.WriteHeader(status)
		_, _ = io.WriteString(w, text)
		return
	}
	if reply.Events == nil {
		reply.Events = s.wire.Events(reply)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range reply.Events {
		_, _ = io.WriteString(w, event) // the client may leave at any time
		w.(http.Flusher).Flush()
	}
	switch reply.Then {
	case Abort:
		panic(http.ErrAbortHandler)
	case Stall:
		<-r.Context().Done()
		s.left <- struct{}{}
	}
}

func (s *Server) answer(r *http.Request, body []byte) Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	request, err := s.wire.Read(r, body)
	if err == nil {
		err = cmp.Or(checkRequest(request), s.checkSignatures(request))
	}
	if err == nil && len(s.script) == 0 {
		err = errors.New("the script has no reply left")
	}
	if err != nil {
		s.rejections = append(s.rejections, fmt.Errorf("%w\n%.3000s", err, body))
		refusal, _ := errors.AsType[*Refusal](err)
		return Reply{Refusal: cmp.Or(refusal, &Refusal{Kind: Invalid, Detail: err.Error()})}
	}

	request.Header, request.Body = r.Header, body
	s.requests = append(s.requests, request)
	reply := s.script[0]
	s.script = s.script[1:]
	reply.Calls = slices.Clone(reply.Calls)
	for i := range reply.Calls {
		s.calls++
		reply.Calls[i].ID = cmp.Or(reply.Calls[i].ID, fmt.Sprintf("call_%d_%.8s", s.calls, rand.Text()))
	}
	if reply.Reasoning != "" && s.wire.Traits().Signs {
		// The last bytes come out as "+/+/", which a careless encoder would change.
		reply.Signature = base64.StdEncoding.EncodeToString([]byte(rand.Text()[:24] + "\xfb\xff\xbf"))
		s.signed = append(s.signed, signedReply{reply, prefix(request, len(request.Messages))})
	}
	return reply
}
