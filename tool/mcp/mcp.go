// Package mcp gives an agent the tools of a Model Context Protocol server.
//
//	server, err := mcp.New(mcp.Config{Name: "memory", Command: "mcp-server-memory"})
//	...
//	defer server.Close()
//	agent := &troupe.Assistant{Model: model, Utilities: []*troupe.Utility{server.Utility()}}
//
// [ReadConfig] reads the servers of an mcp.json.
//
// A server starts when an agent first needs its tools. One that dies is started
// again, with backoff, and one that is dead or slow costs only its own tools. A
// command never outlives this process.
//
// A call that may have reached the server is never sent twice. A server's
// annotations are hints: readOnlyHint lets calls overlap, and none makes a tool
// ReadOnly or Idempotent.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/secret"
)

// Limits. docs/tools/mcp.md lists them.
const (
	defaultTimeout      = time.Minute
	defaultStartTimeout = 10 * time.Second
	// handshakeTimeout leaves time for npx or uvx to download a server.
	handshakeTimeout = 2 * time.Minute
	// briefWait is the most that a model call waits for a restart or a new list.
	briefWait  = 2 * time.Second
	maxBackoff = time.Minute
	// listLifetime covers HTTP servers that cannot announce a change.
	listLifetime = time.Minute
	stopGrace    = 2 * time.Second
	idleLifetime = 10 * time.Minute
	maxCallers   = 256
	// timeoutsWithProgress is how many times its Timeout a call may take while it reports progress.
	timeoutsWithProgress = 10
	// doubtGrace is how long a proper answer may follow what looked like a broken one.
	doubtGrace = 500 * time.Millisecond
	// A command's message is given up if it stops for this long after a line, or within one.
	lineStall, byteStall = time.Second, 5 * time.Second
	maxHeld              = 1000

	maxMessageBytes     = 32 << 20
	maxTools            = 1000
	maxInstructionBytes = 8 << 10
	maxConfigBytes      = 1 << 20
	maxErrorBytes       = 64 << 10
	maxQuotedBytes      = 4 << 10
)

var (
	errClosed      = errors.New("the connection to the server was closed")
	errUnavailable = errors.New("the server is not available")
)

// A Server is the client's side of one MCP server. It is safe for concurrent use.
type Server struct {
	config  Config
	utility *troupe.Utility
	life    context.Context
	end     context.CancelFunc
	calls   sync.WaitGroup
	work    sync.WaitGroup // every goroutine of the links
	once    sync.Once

	mu     sync.Mutex // also guards the links' fields
	closed bool
	links  map[string]*link // by forwarded credential
}

// New starts nothing and dials nothing. An error starts with the setting that is wrong.
func New(config Config) (*Server, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	config.Args, config.Include, config.Exclude = slices.Clone(config.Args), slices.Clone(config.Include), slices.Clone(config.Exclude)
	config.protect()
	config.Env, config.Headers = maps.Clone(config.Env), maps.Clone(config.Headers)
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	config.StartTimeout = cmp.Or(config.StartTimeout, defaultStartTimeout)
	s := &Server{config: config, links: map[string]*link{}}
	s.life, s.end = context.WithCancel(context.Background())
	s.utility = &troupe.Utility{
		Name:            config.Name,
		Description:     cmp.Or(config.Description, "Tools of the MCP server "+config.Name+"."),
		Access:          []string{config.access()},
		Discover:        s.discover,
		ModelMiddleware: []troupe.ModelMiddleware{s.instruct},
	}
	return s, nil
}

// Utility returns the server's utility, whose tools come from Discover. The first
// Discover starts the server, even if its context has ended: so several servers can
// be started side by side, without waiting for any.
func (s *Server) Utility() *troupe.Utility { return s.utility }

// Close refuses new calls, gives running ones their Timeout to finish, and stops
// the server. When it returns, no process or goroutine is left.
func (s *Server) Close() error {
	s.once.Do(func() {
		s.mu.Lock()
		s.closed = true
		s.mu.Unlock()
		impatience := time.AfterFunc(s.config.Timeout, s.end)
		s.calls.Wait()
		impatience.Stop()
		s.end()

		s.mu.Lock()
		for _, l := range s.links {
			l.remove()
		}
		s.mu.Unlock()
		s.work.Wait()
	})
	return nil
}

func (s *Server) discover(ctx context.Context) ([]*troupe.Tool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errClosed
	}
	l := s.enter(ctx)
	defer l.leave()
	return l.discover(ctx)
}

// instruct adds the server's instructions. They cannot be the utility's prompt,
// which is written before Discover has connected.
func (s *Server) instruct(next troupe.Model) troupe.Model {
	return troupe.ModelFunc(func(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
		text := ""
		s.mu.Lock()
		if l := s.links[s.credential(ctx)]; l != nil && len(l.tools) > 0 {
			text = l.instructions
		}
		s.mu.Unlock()
		if text == "" || request.Summary {
			return next.Generate(ctx, request)
		}
		taught := *request
		taught.Instruction = append(slices.Clip(request.Instruction), troupe.Section{
			Source: "utility " + s.config.Name,
			Text:   "About the tools of " + s.config.Name + ":\n" + text,
		})
		return next.Generate(ctx, &taught)
	})
}

func (s *Server) credential(ctx context.Context) string {
	if !s.config.ForwardAuthorization {
		return ""
	}
	return troupe.Credential(ctx)
}

// enter returns the caller's link, which stays until it is left. It needs s.mu.
func (s *Server) enter(ctx context.Context) *link {
	credential := s.credential(ctx)
	l := s.links[credential]
	if l == nil {
		s.makeRoom()
		l = newLink(s, credential)
		s.links[credential] = l
	}
	l.users++
	return l
}

func (s *Server) makeRoom() {
	if len(s.links) < maxCallers {
		return
	}
	var oldest *link
	for _, l := range s.links {
		if l.users == 0 && (oldest == nil || l.used.Before(oldest.used)) {
			oldest = l
		}
	}
	if oldest != nil {
		oldest.remove()
	}
}

// cut shortens text to about limit bytes.
func cut(text string, limit int) string {
	if text = secret.Mask(strings.TrimSpace(text)); len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
