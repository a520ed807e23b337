package router

import (
	"errors"
	"net/http"
	"strings"

	"github.com/troupe/troupe/server/internal/api"
	"github.com/troupe/troupe/server/internal/ui"
)

// maxSignIn is the size of the largest form with a token.
const maxSignIn = 64 << 10

// pageRoutes are for browsers, and not in the OpenAPI document.
func (h *router) pageRoutes() []api.Route {
	return []api.Route{
		{Pattern: "GET /{$}", Audience: api.Visitors, Operation: api.Operation{Serve: h.getPage}},
		{Pattern: "POST /{$}", Audience: api.Visitors, Operation: api.Operation{Serve: h.signIn}},
		{Pattern: "GET /ui/{file...}", Audience: api.Visitors, Operation: api.Operation{Serve: h.getAsset}},
	}
}

func (h *router) getPage(r *api.Request) error {
	if r.URL.Query().Has("token") {
		return h.signIn(r)
	}
	token := tokenOf(r, true)
	if err := h.identify(r, token); err != nil {
		return askForToken(r, token, err)
	}
	ui.Page(r.Out, r.Request)
	return nil
}

// signIn turns a link's or a form's token into a cookie, and takes it out of the address bar.
func (h *router) signIn(r *api.Request) error {
	r.Body = http.MaxBytesReader(r.Out, r.Body, maxSignIn)
	token := strings.TrimSpace(r.FormValue("token"))
	if err := h.identify(r, token); err != nil {
		return askForToken(r, token, err)
	}
	setCookie(r, token)
	r.Out.Header().Set("Location", "./")
	r.Out.WriteHeader(http.StatusSeeOther)
	return nil
}

func askForToken(r *api.Request, token string, err error) error {
	p, _ := errors.AsType[api.Problem](err)
	if p.Status != http.StatusUnauthorized || !strings.Contains(r.Header.Get("Accept"), "text/html") {
		return err
	}
	if token == "" {
		p.Detail = ""
	}
	ui.SignIn(r.Out, r.Request, p.Detail)
	return nil
}

func (h *router) getAsset(r *api.Request) error {
	if err := h.identify(r, tokenOf(r, false)); err != nil {
		return err
	}
	ui.Asset(r.Out, r.Request)
	return nil
}
