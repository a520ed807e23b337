package openapi

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/netguard"
	"github.com/troupe/troupe/tool/internal/fetch"
	"github.com/troupe/troupe/tool/openapi/internal/source"
	"github.com/troupe/troupe/tool/openapi/internal/spec"
)

// A server is an address, or the reason why a document's cannot be used.
type server struct {
	address *url.URL
	err     error
}

// route decides where an operation's calls go, and with which credentials. An operation
// that cannot be called yet still becomes a tool, which says what setting is missing.
func (b *builder) route(op *operation, declared *spec.Operation) {
	if op.server, op.problem = b.server(declared); op.problem == nil {
		op.credentials, op.problem = b.credentials(declared, op.server)
	}
	if op.problem == nil && b.config.ForwardAuthorization {
		base, err := b.server(nil)
		op.forward = err == nil && netguard.SameOrigin(base, op.server)
	}
	secret := op.forward || op.credentials != nil || len(op.Header) > 0
	if op.problem == nil && secret && !b.hosts.Trusts(op.server) {
		op.problem = fmt.Errorf("credentials and headers are not sent to %s, which only a download names; set baseAddress to it", fetch.Public(op.server))
	}
	if op.problem != nil {
		b.warnOnce("calls will fail: " + op.problem.Error())
		return
	}
	line := "connects to " + fetch.Public(op.server).String()
	if op.forward {
		line += " with the caller's credential"
	}
	b.addAccess(line)
}

// checkServerVariables keeps a slip from leaving a variable at its default, which may be production.
func (b *builder) checkServerVariables() (err error) {
	if b.caller.Base != nil || len(b.config.ServerVariables) == 0 {
		return nil
	}
	declared := b.api.ServerVariables()
	for _, name := range slices.Sorted(maps.Keys(b.config.ServerVariables)) {
		if declared != nil && !slices.Contains(declared, name) {
			err = errors.Join(err, fmt.Errorf("serverVariables: the document has no variable %q; choose from %s", name, strings.Join(declared, ", ")))
		}
	}
	return err
}

// server returns the base address, or else the operation's first usable server.
func (b *builder) server(op *spec.Operation) (*url.URL, error) {
	if b.caller.Base != nil {
		return b.caller.Base, nil
	}
	var first error
	for _, written := range b.api.Servers(op, b.config.ServerVariables) {
		s, ok := b.servers[written]
		if !ok {
			s.address, s.err = b.hosts.Resolve(spec.Address{Text: source.WithScheme(written.Text), From: written.From}, nil)
			b.servers[written] = s
		}
		if s.err == nil {
			return s.address, nil
		}
		if first == nil {
			first = s.err
		}
	}
	return nil, fmt.Errorf("the document does not say where its server is (%w); set baseAddress", first)
}
