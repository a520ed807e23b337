// Package router serves routes over HTTP. For each request it checks the host and the
// origin, identifies the caller, applies the route's audience and reads the body. It also
// serves what belongs to no protocol: health, metrics, the OpenAPI document and the web page.
package router

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/troupe/troupe/server/internal/access"
	"github.com/troupe/troupe/server/internal/api"
	"github.com/troupe/troupe/server/internal/chat"
	"github.com/troupe/troupe/server/internal/node"
)

type router struct {
	*node.Node
	gate *access.Gate
	mux  *http.ServeMux
	// routes are those in the OpenAPI document.
	routes    []api.Route
	life      context.Context
	readiness readiness
}

// New returns a handler for the protocols' routes and the router's own. token is an admin's.
func New(n *node.Node, token string, routes []api.Route) http.Handler {
	h := &router{Node: n, gate: access.New(token, *n.Settings), mux: http.NewServeMux(), life: n.Dispatcher.Context()}
	h.routes = append(h.ownRoutes(), routes...)
	for _, rt := range slices.Concat(h.pageRoutes(), h.metadataRoutes(), h.routes) {
		h.mux.Handle(rt.Pattern, h.handler(rt))
	}
	h.mux.Handle("/", h.handler(api.Route{Operation: api.Operation{Serve: h.unknownRoute}}))
	return h.mux
}

func (h *router) ownRoutes() []api.Route {
	return []api.Route{
		api.NewRoute("GET /healthz", "Say that the server is up or, with ?ready, that it can take work", api.Anyone,
			api.Typed(http.StatusOK, h.health), "ready"),
		api.NewRoute("GET /metrics", "Give Prometheus metrics", api.Admins,
			api.Raw[api.None, api.None](http.StatusOK, h.getMetrics, "text/plain")),
		api.NewRoute("GET /openapi.json", "Give this document", api.Callers,
			api.Typed(http.StatusOK, h.getOpenAPI)),
		api.NewRoute("DELETE /api/session", "Remove the web page's cookie", api.Callers,
			api.Typed(http.StatusNoContent, h.signOut)),
	}
}

func (h *router) getMetrics(r *api.Request) error {
	h.Metrics.Handler.ServeHTTP(r.Out, r.Request)
	return nil
}

func (h *router) unknownRoute(r *api.Request) error {
	var allowed []string
	for _, method := range []string{"GET", "POST", "PUT", "PATCH", "DELETE"} {
		if _, pattern := h.mux.Handler(&http.Request{Method: method, URL: r.URL, Host: r.Host}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 && strings.HasPrefix(r.URL.Path, "/v1/") {
		return api.Refuse(http.StatusNotFound, "there is nothing at %.200q; set your client to use Chat Completions, at /v1/chat/completions", r.URL.Path)
	} else if len(allowed) == 0 {
		return api.Refuse(http.StatusNotFound, "there is nothing at %.200q; /openapi.json lists the routes", r.URL.Path)
	}
	r.Out.Header().Set("Allow", strings.Join(allowed, ", "))
	return api.Refuse(http.StatusMethodNotAllowed, "this route takes %s, not %.20s", strings.Join(allowed, " or "), r.Method)
}

func (h *router) handler(rt api.Route) http.HandlerFunc {
	return func(w http.ResponseWriter, in *http.Request) {
		r := &api.Request{Request: in, Out: &api.Response{ResponseWriter: w}, Life: h.life, Logger: h.Logger}
		defer h.record(r, time.Now())
		header := w.Header()
		header.Set("Cache-Control", "no-store")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; sandbox")
		header.Set("Referrer-Policy", "same-origin")
		if in.ContentLength != 0 { // also if it is refused, since net/http then reads it
			r.AllowBody()
		}
		r.Body = http.MaxBytesReader(w, in.Body, int64(h.Settings.MaxBody))
		if err := h.serve(r, &rt); err != nil {
			h.fail(r, err)
		}
	}
}

func (h *router) serve(r *api.Request, rt *api.Route) error {
	if rt.Audience == api.Anyone {
		return rt.Serve(r)
	}
	if answered, err := h.checkSender(r); answered || err != nil {
		return err
	}
	if rt.Audience == api.Visitors {
		return rt.Serve(r)
	}
	if err := h.identify(r, tokenOf(r, false)); err != nil {
		return err
	}
	if !r.Caller.Admin {
		leave, err := h.Limits.Enter(r)
		if err != nil {
			return err
		}
		defer leave()
	}
	if id := r.PathValue("id"); id != "" {
		if err := h.Conversations.Reach(r, id); err != nil {
			return err
		}
	}
	switch {
	case rt.Audience == api.Admins && !r.Caller.Admin:
		return api.Forbidden("only an admin may do this")
	case r.ContentLength > int64(h.Settings.MaxBody):
		return &http.MaxBytesError{Limit: int64(h.Settings.MaxBody)}
	case rt.In != nil:
		defer r.Release()
		if err := h.Memory.ReceiveBody(r, rt.TakesForm); err != nil {
			return err
		}
	}
	return rt.Serve(r)
}

func (h *router) fail(r *api.Request, err error) {
	if r.Out.Status != 0 { // too late for a status, so at least the body must not look whole
		panic(http.ErrAbortHandler)
	}
	p := r.ProblemOf(err)
	if p.RetryAfter > 0 {
		r.Out.Header().Set("Retry-After", strconv.Itoa(p.RetryAfter))
	}
	if p.Status == http.StatusUnauthorized {
		r.Out.Header().Set("WWW-Authenticate", h.challenge(r))
	}
	r.Out.Header().Del("Content-Disposition")
	if r.URL.Path == "/v1" || strings.HasPrefix(r.URL.Path, "/v1/") {
		r.Out.JSON(p.Status, api.JSON, chat.ErrorOf(p.Status, p.Detail))
	} else {
		r.Out.JSON(p.Status, api.ProblemJSON, p)
	}
}

// record logs the route, and never the address: that may hold a token or a search.
func (h *router) record(r *api.Request, began time.Time) {
	status, took := cmp.Or(r.Out.Status, http.StatusOK), time.Since(began)
	h.Metrics.Requests.WithLabelValues(r.Pattern, strconv.Itoa(status)).Observe(took.Seconds())
	level := slog.LevelInfo
	if r.Method == http.MethodGet && status < http.StatusBadRequest {
		level = slog.LevelDebug
	}
	attrs := []slog.Attr{slog.String("route", r.Pattern), slog.Int("status", status), slog.Int64("ms", took.Milliseconds())}
	if r.Caller.ID != "" {
		attrs = append(attrs, slog.String("user", r.Caller.ID))
	}
	if r.Conversation.ID != "" {
		attrs = append(attrs, slog.String("conversation", r.Conversation.ID))
	}
	h.Logger.LogAttrs(r.Context(), level, "request", attrs...)
}
