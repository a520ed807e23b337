package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/troupe/troupe/internal/jsonx"
)

// handshakeVersion is the last version of the protocol that opens with "initialize".
const handshakeVersion = "2025-11-25"

// methodListen is a request that is answered only when the session ends.
const methodListen = "subscriptions/listen"

// A session is one run of a command, or one connection to an HTTP server.
type session struct {
	client       *sdk.ClientSession
	instructions string
	wire         wire
	// abort ends every read and write of the wire.
	abort context.CancelFunc
	users sync.WaitGroup
	// stale says that the tools should be listed again.
	stale atomic.Bool
	// pages holds the last list by cursor, for when the SDK answers from its cache.
	pages map[string]json.RawMessage
	// following has the running calls by their progress tokens, of which tokens is the last.
	following sync.Map
	tokens    atomic.Int64
}

// A wire carries a session's messages.
type wire interface {
	sdk.Transport
	// release frees what is left once the session is aborted.
	release()
	// explain tells a person why the wire broke.
	explain(cause error) error
}

func connect(ctx context.Context, config *Config, credential string) (*session, error) {
	limit := max(handshakeTimeout, config.StartTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("the server did not answer within %v", limit))
	defer cancel()

	if config.Command != "" {
		command := func(life context.Context, s *session) (wire, error) { return startCommand(life, config, s) }
		// Many servers exit if anything comes before "initialize", so newer versions go second.
		s, _, err := open(ctx, command, handshakeVersion)
		if isRefusal(err) {
			s, _, err = open(ctx, command, "")
		}
		return s, err
	}

	remote := func(legacy bool) func(context.Context, *session) (wire, error) {
		return func(life context.Context, s *session) (wire, error) {
			return newRemote(life, config, credential, legacy, s)
		}
	}
	s, status, err := open(ctx, remote(false), "")
	if err != nil && (status == http.StatusBadRequest || status == http.StatusNotFound || status == http.StatusMethodNotAllowed) {
		if s, _, legacyErr := open(ctx, remote(true), handshakeVersion); legacyErr == nil {
			return s, nil
		}
	}
	return s, err
}

// open shakes hands over a new wire. If that fails, it also returns the last HTTP status.
func open(ctx context.Context, newWire func(life context.Context, s *session) (wire, error), version string) (*session, int, error) {
	if ctx.Err() != nil {
		return nil, 0, context.Cause(ctx)
	}
	s := &session{}
	life, abort := context.WithCancel(context.Background())
	w, err := newWire(life, s)
	if err != nil {
		abort()
		return nil, 0, err
	}
	s.wire, s.abort = w, abort
	defer context.AfterFunc(ctx, abort)()

	client := sdk.NewClient(&sdk.Implementation{Name: "troupe", Version: "1"}, &sdk.ClientOptions{
		Capabilities:           &sdk.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { s.stale.Store(true) },
	})
	handshake, x := withExchange(life)
	if s.client, err = client.Connect(handshake, w, &sdk.ClientSessionOptions{ProtocolVersion: version}); err != nil {
		o := x.outcome(err)
		if ctx.Err() != nil {
			o.err = context.Cause(ctx)
		} else if o.err == nil {
			o.err = err
		}
		return nil, o.status, s.fail(o.err)
	}
	s.instructions = cut(s.client.InitializeResult().Instructions, maxInstructionBytes)
	return s, 0, nil
}

// wait returns why the session ended. It aborts nothing: requests that are under
// way may yet learn that they can be sent again.
func (s *session) wait() error { return s.wire.explain(s.client.Wait()) }

func (s *session) fail(cause error) error {
	s.close()
	return s.wire.explain(cause)
}

func (s *session) close() {
	if s.client != nil {
		impatience := time.AfterFunc(stopGrace, s.abort)
		_ = s.client.Close() // Nothing more can be done for a server that does not say goodbye.
		impatience.Stop()
	}
	s.abort()
	s.wire.release()
}

// list returns the tools of every page, and a few over the limit if there are more.
func (s *session) list(ctx context.Context, limit time.Duration) (list []listing, err error) {
	s.stale.Store(false)
	if offers := s.client.InitializeResult().Capabilities; offers != nil && offers.Tools == nil && (offers.Prompts != nil || offers.Resources != nil) {
		return nil, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer within %v", limit))
	defer cancel()
	pages := map[string]json.RawMessage{}
	for cursor := ""; pages[cursor] == nil && len(list) <= maxTools && len(pages) <= maxTools; {
		asking, x := withExchange(ctx)
		decoded, err := s.client.ListTools(asking, &sdk.ListToolsParams{Cursor: cursor})
		o := x.outcome(err)
		if o.result == nil && err == nil {
			o.result = s.pages[cursor]
		}
		var page struct {
			Tools      []listing
			NextCursor jsonx.Value
		}
		switch {
		case o.result != nil:
			err = json.Unmarshal(o.result, &page)
		case ctx.Err() != nil:
			err = context.Cause(ctx)
		case o.err != nil:
			err = o.err
		default:
			err = errors.New("the answer is empty")
		}
		if err != nil {
			s.stale.Store(true)
			return nil, fmt.Errorf("list the tools: %w", err)
		}
		markRejected(page.Tools, decoded)
		list = append(list, page.Tools...)
		pages[cursor], cursor = o.result, page.NextCursor.Text
	}
	s.pages = pages
	return list, nil
}
