package openapi

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/tool/internal/apicall"
	"github.com/troupe/troupe/tool/internal/fetch"
	"github.com/troupe/troupe/tool/openapi/internal/spec"
)

const maxHeaderShown = 2000

// A caller is what all of an API's operations share.
type caller struct {
	*apicall.Options
	client *http.Client
}

// An operation is all that a tool's calls need. It does not change.
type operation struct {
	*caller
	// problem, if set, is the setting that is missing for calls to work.
	problem     error
	server      *url.URL
	credentials []credential
	forward     bool
	// bound is [Config.Bound].
	bound []string

	method     string
	template   []spec.Piece
	arguments  []binding
	body       spec.Body
	takesExtra bool
	accept     string
}

func (op *operation) run(ctx context.Context, call *troupe.Invocation) (troupe.Result, error) {
	if op.problem != nil {
		return troupe.Result{}, fmt.Errorf("the call did not run, because the utility is not set up: %w", op.problem)
	}
	ctx, cancel := fetch.Within(ctx, op.Timeout)
	defer cancel()
	message, err := op.write(ctx, call)
	if err != nil {
		return troupe.Result{}, apicall.Harmless(fmt.Errorf("the call did not run: %w", err))
	}
	response, err := op.send(ctx, message, call.Key)
	if err != nil {
		return troupe.Result{}, err
	}
	defer response.Body.Close()
	result, err := op.ReadResult(response)
	if err != nil {
		return troupe.Result{}, err
	}
	result.Text += op.tellingHeaders(response, result.Text == fetch.Status(response.StatusCode))
	return result, nil
}

// send tries once more if the server refuses an OAuth token, which it may have revoked.
func (op *operation) send(ctx context.Context, m *message, key string) (*http.Response, error) {
	var tokens *tokenSource
	if i := slices.IndexFunc(op.credentials, func(c credential) bool { return c.tokens != nil }); i >= 0 {
		tokens = op.credentials[i].tokens
	}
	if credential := troupe.Credential(ctx); op.forward && credential != "" {
		m.header.Set("Authorization", credential)
		tokens = nil
	}
	for refused := ""; ; refused = m.header.Get("Authorization") {
		if tokens != nil {
			header, err := tokens.header(ctx, op.client, refused)
			if err != nil {
				return nil, apicall.Harmless(fmt.Errorf("the call did not run: %w", err))
			}
			m.header.Set("Authorization", header)
		}
		request, err := m.request(ctx, op.method)
		if err != nil {
			return nil, err
		}
		response, err := apicall.Send(op.client, request, key)
		redirected := err == nil && response.Request.Response != nil // so the first request did run
		if err != nil || response.StatusCode != http.StatusUnauthorized || tokens == nil || refused != "" || redirected {
			return response, err
		}
		response.Body.Close()
	}
}

// tellingHeaders gives those that are the answer: where a new thing is, where the
// next page is, and what HEAD was asked for.
func (op *operation) tellingHeaders(response *http.Response, empty bool) string {
	var names []string
	if strings.Contains(response.Header.Get("Link"), "next") {
		names = append(names, "Link")
	}
	if empty {
		names = append(names, "Location")
	}
	if op.method == http.MethodHead {
		names = append(names, "Content-Type", "Content-Length", "Last-Modified", "ETag")
	}
	var out strings.Builder
	for _, name := range names {
		if value := response.Header.Get(name); value != "" {
			fmt.Fprintf(&out, "\n%s: %s", name, spec.Shorten(strings.ToValidUTF8(op.withoutSecrets(value), ""), maxHeaderShown))
		}
	}
	return out.String()
}

// withoutSecrets removes the keys that a link repeats from the request's query.
func (op *operation) withoutSecrets(link string) string {
	secrets, _ := url.ParseQuery(op.Query)
	for _, c := range op.credentials {
		if c.in == spec.InQuery {
			secrets.Add(c.name, c.value)
		}
	}
	for name, values := range secrets {
		for _, value := range values {
			link = strings.NewReplacer(name+"="+url.QueryEscape(value), name+"=", name+"="+value, name+"=").Replace(link)
		}
	}
	return link
}
