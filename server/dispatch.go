package server

import (
	"cmp"
	"log/slog"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// An audience says who may use a route.
type audience int

const (
	callers audience = iota
	admins
	// anyone needs no token, and may come by any name, as a load balancer's check does.
	anyone
	// visitors are those who open the web page, which asks for a token itself.
	visitors
)

// A route is the one description of an operation, for the router and for the OpenAPI
// document. If its path has {id}, the caller must be able to reach that conversation.
type route struct {
	pattern, summary string
	audience         audience
	// query names the parameters, and the headers (which have capitals).
	query []string
	operation
}

type operation struct {
	serve  func(*request) error
	status int
	// in and out are the JSON bodies' types, or nil. media lists other forms of the response.
	in, out reflect.Type
	media   []string
}

// none is no body.
type none struct{}

func typeOf[T any]() reflect.Type {
	if t := reflect.TypeFor[T](); t != reflect.TypeFor[none]() {
		return t
	}
	return nil
}

// typed makes an operation that reads and writes JSON.
func typed[In, Out any](status int, do func(*request, In) (Out, error)) operation {
	op := operation{status: status, in: typeOf[In](), out: typeOf[Out]()}
	op.serve = func(r *request) error {
		var in In
		if op.in != nil {
			if err := r.decode(&in, true); err != nil {
				return err
			}
		}
		out, err := do(r, in)
		switch {
		case err != nil:
		case op.out == nil:
			r.out.WriteHeader(status)
		default:
			r.out.json(status, jsonType, out)
		}
		return err
	}
	return op
}

// raw makes an operation that does its own reading and writing.
func raw[In, Out any](status int, serve func(*request) error, media ...string) operation {
	return operation{serve, status, typeOf[In](), typeOf[Out](), media}
}

// ServeHTTP implements [http.Handler].
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

func (s *Server) newMux() *http.ServeMux {
	mux := http.NewServeMux()
	for _, rt := range append(s.pageRoutes(), s.routes...) {
		mux.Handle(rt.pattern, s.handler(rt))
	}
	mux.Handle("/", s.handler(route{operation: operation{serve: s.unknownRoute}}))
	return mux
}

func (s *Server) unknownRoute(r *request) error {
	var allowed []string
	for _, method := range []string{"GET", "POST", "PUT", "PATCH", "DELETE"} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL, Host: r.Host}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		return refuse(http.StatusNotFound, "there is nothing at %.200q; /openapi.json lists the routes", r.URL.Path)
	}
	r.out.Header().Set("Allow", strings.Join(allowed, ", "))
	return refuse(http.StatusMethodNotAllowed, "this route takes %s, not %.20s", strings.Join(allowed, " or "), r.Method)
}

func (s *Server) handler(rt route) http.HandlerFunc {
	return func(w http.ResponseWriter, in *http.Request) {
		r := &request{Request: in, out: &response{ResponseWriter: w}}
		defer s.record(r, time.Now())
		header := w.Header()
		header.Set("Cache-Control", "no-store")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; sandbox")
		header.Set("Referrer-Policy", "same-origin")
		if in.ContentLength != 0 { // also if it is refused, since net/http then reads it
			r.allowBody()
		}
		r.Body = http.MaxBytesReader(w, in.Body, int64(s.settings.MaxBody))
		if err := s.dispatch(r, &rt); err != nil {
			s.fail(r, err)
		}
	}
}

func (s *Server) dispatch(r *request, rt *route) (err error) {
	if rt.audience == anyone {
		return rt.serve(r)
	}
	if answered, err := s.checkSender(r); answered || err != nil {
		return err
	}
	if rt.audience == visitors {
		return rt.serve(r)
	}
	if err := s.identify(r, tokenOf(r, false)); err != nil {
		return err
	}
	if !r.caller.Admin {
		if r.user, err = s.users.enter(r.caller.ID, s.settings.UserRequestsPerMinute); err != nil {
			return err
		}
		defer s.users.leave(r.user)
	}
	if id := r.PathValue("id"); id != "" {
		if err := s.reach(r, id); err != nil {
			return err
		}
	}
	switch {
	case rt.audience == admins && !r.caller.Admin:
		return forbidden("only an admin may do this")
	case r.ContentLength > int64(s.settings.MaxBody):
		return &http.MaxBytesError{Limit: int64(s.settings.MaxBody)}
	case rt.in != nil:
		defer r.release()
		if err := s.receive(r, rt.in); err != nil {
			return err
		}
	}
	return rt.serve(r)
}

// record logs the route, and never the address: that may hold a token or a search.
func (s *Server) record(r *request, began time.Time) {
	status, took := cmp.Or(r.out.status, http.StatusOK), time.Since(began)
	s.metrics.requests.WithLabelValues(r.Pattern, strconv.Itoa(status)).Observe(took.Seconds())
	level := slog.LevelInfo
	if r.Method == http.MethodGet && status < http.StatusBadRequest {
		level = slog.LevelDebug
	}
	attrs := []slog.Attr{slog.String("route", r.Pattern), slog.Int("status", status), slog.Int64("ms", took.Milliseconds())}
	if r.caller.ID != "" {
		attrs = append(attrs, slog.String("user", r.caller.ID))
	}
	if r.conversation.ID != "" {
		attrs = append(attrs, slog.String("conversation", r.conversation.ID))
	}
	s.logger.LogAttrs(r.Context(), level, "request", attrs...)
}
