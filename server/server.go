// Package server offers agents over HTTP: a REST API with server-sent events, an
// OpenAI-compatible API, MCP, and a web page.
//
//	srv, err := server.New(server.Options{Agents: []troupe.Agent{support}, Store: store, Token: token})
//	...
//	err = srv.Serve(ctx, listener)
//
// A message that is accepted is answered, whatever becomes of its connection or of
// the process. Any number of servers may share a PostgreSQL store. docs/server.md
// describes the routes, and docs/deploy.md the settings.
package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/secret"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/server/internal/access"
	"github.com/troupe/troupe/server/internal/feed"
	"github.com/troupe/troupe/server/settings"
)

// Options say what to serve. Token is needed, and Workspace or Agents.
type Options struct {
	Workspace catalog.Catalog
	// Agents are served besides the workspace's, and in place of any with their names.
	Agents []troupe.Agent
	// DefaultAgent is for conversations that name none. If it is empty, that is the
	// first of Agents, or else the workspace's default.
	DefaultAgent string
	// Access says who may start a conversation with each of Agents, by its name: "public",
	// "users" or "admins". Without an entry, the default agent is for users, and any other for admins.
	Access map[string]string
	// Store is in memory if it is nil. The server does not close it.
	Store troupe.Store
	// Token is the bearer token of an admin.
	Token string
	// Settings, if nil, are the workspace's as they are now.
	Settings *settings.Server
	Logger   *slog.Logger
}

// A Server is an [http.Handler]. Its [Server.Run] or [Server.Serve] must be called, once.
type Server struct {
	store    troupe.Store
	cluster  cluster // nil unless the store is one
	settings settings.Server
	logger   *slog.Logger

	catalog    *roster
	gate       *access.Gate
	hub        *feed.Hub
	turns      *turns
	users      users
	rooms      rooms
	readiness  readiness
	wallets    wallets
	metrics    *metrics
	mux        *http.ServeMux
	routes     []route
	mcpSchemas *mcp.SchemaCache

	// life ends, with [troupe.ErrShutdown], when draining is over.
	life context.Context
	end  context.CancelCauseFunc
	// erased says that something was deleted since the store was last compacted.
	erased atomic.Bool
	// missingAgents has the names that the log has reported.
	missingAgents sync.Map
}

// A cluster is a store that shares work among servers, as package postgres does.
type cluster interface {
	WorkFor(ctx context.Context, limit int, has func(agent string) bool, run func(ctx context.Context, id string) error) error
	Pass(ctx context.Context, id string) error
	Broadcast(message []byte)
	Listen(ctx context.Context, hear func(message []byte))
}

// New connects to nothing and starts nothing.
func New(options Options) (*Server, error) {
	switch {
	case options.Token == "":
		return nil, errors.New("server: Options.Token is empty; set it to a secret, such as crypto/rand.Text()")
	case options.Workspace == nil && len(options.Agents) == 0:
		return nil, errors.New("server: there is nothing to serve; set Options.Workspace or Options.Agents")
	}
	secret.Add(options.Token)
	s := &Server{
		store: options.Store, logger: cmp.Or(options.Logger, slog.Default()),
		catalog: &roster{workspace: options.Workspace, agents: options.Agents, defaultName: options.DefaultAgent, access: maps.Clone(options.Access)},
		users:   users{byID: map[string]*user{}}, wallets: wallets{byID: map[string]*wallet{}},
	}
	s.catalog.editor, _ = options.Workspace.(catalog.Editor)
	err := checkAccess(options)
	if err != nil {
		return nil, err
	}
	if s.settings, err = settingsOf(options); err != nil {
		return nil, err
	}
	if options.DefaultAgent != "" {
		if _, err := s.catalog.agent(""); err != nil {
			return nil, err
		}
	}
	if s.store == nil {
		s.store = troupe.NewMemoryStore()
	}
	s.hub = feed.New(nil)
	if shared, ok := s.store.(cluster); ok {
		s.cluster, s.hub = shared, feed.New(shared.Broadcast)
	}
	s.life, s.end = context.WithCancelCause(context.Background())
	s.gate = access.New(options.Token, s.settings)
	s.turns = newTurns(s.settings.MaxTurns)
	s.rooms = newRooms(int64(s.settings.MaxBufferMB) << 20)
	s.metrics = newMetrics(s.turns.count, s.rooms.waiting)
	s.mcpSchemas = mcp.NewSchemaCache()
	s.routes = s.routeTable()
	s.mux = s.newMux()
	return s, nil
}

func settingsOf(options Options) (s settings.Server, err error) {
	if options.Settings != nil {
		s = *options.Settings
	} else if source, ok := options.Workspace.(catalog.Configured); ok {
		s, err = source.ServerSettings()
	}
	s.MaxBody = limit(s.MaxBody, 16<<20)
	s.MaxTurns = min(limit(s.MaxTurns, 2000), 10_000)
	s.UserTurns = limit(s.UserTurns, 8)
	s.UserStreams = limit(s.UserStreams, 32)
	s.UserRequestsPerMinute = limit(s.UserRequestsPerMinute, 600)
	s.UserTokensPerDay = limit(s.UserTokensPerDay, 2_000_000)
	s.MaxBufferMB = limit(s.MaxBufferMB, 256)
	s.UserStorageMB = limit(s.UserStorageMB, 1024)
	s.UserLogMB = limit(s.UserLogMB, 64)
	s.Lease = cmp.Or(s.Lease, 30*time.Second)
	s.Drain = cmp.Or(s.Drain, 20*time.Second)
	return s, err
}
