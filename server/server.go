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
	"errors"
	"log/slog"
	"net/http"
	"reflect"
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/secret"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/server/internal/mcpserver"
	"github.com/troupe/troupe/server/internal/node"
	"github.com/troupe/troupe/server/internal/openai"
	"github.com/troupe/troupe/server/internal/rest"
	"github.com/troupe/troupe/server/internal/roster"
	"github.com/troupe/troupe/server/internal/router"
	"github.com/troupe/troupe/server/settings"
)

// Settings are a server's limits, and who may call it.
type Settings = settings.Server

// Options say what to serve. Token is needed, and Workspace or Agents.
type Options struct {
	// Workspace is usually a *workspace.Workspace.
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
	Settings *Settings
	Logger   *slog.Logger
}

// A Server is an [http.Handler]. Its [Server.Run] or [Server.Serve] must be called, once.
type Server struct {
	node    *node.Node
	handler http.Handler
}

// New connects to nothing and starts nothing.
func New(options Options) (*Server, error) {
	if value := reflect.ValueOf(options.Workspace); value.Kind() == reflect.Pointer && value.IsNil() {
		options.Workspace = nil // a nil *workspace.Workspace means none
	}
	switch {
	case options.Token == "":
		return nil, errors.New("server: Options.Token is empty; set it to a secret, such as crypto/rand.Text()")
	case options.Workspace == nil && len(options.Agents) == 0:
		return nil, errors.New("server: there is nothing to serve; set Options.Workspace or Options.Agents")
	}
	secret.Add(options.Token)
	agents, err := roster.New(options.Workspace, options.Agents, options.DefaultAgent, options.Access)
	if err != nil {
		return nil, err
	}
	var chosen Settings
	if options.Settings != nil {
		chosen = *options.Settings
	} else if source, ok := options.Workspace.(catalog.Configured); ok {
		if chosen, err = source.ServerSettings(); err != nil {
			return nil, err
		}
	}
	if options.Store == nil {
		options.Store = troupe.NewMemoryStore()
	}
	n := node.New(agents, options.Store, chosen, cmp.Or(options.Logger, slog.Default()))
	routes := slices.Concat(rest.Routes(n), openai.Routes(n), mcpserver.Routes(n))
	return &Server{n, router.New(n, options.Token, routes)}, nil
}

// ServeHTTP implements [http.Handler].
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.handler.ServeHTTP(w, r) }
