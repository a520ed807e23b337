package spec

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/tool/openapi/internal/tree"
)

// An Address is written in a document. It may be relative, or no address at all.
type Address struct {
	Text string
	From *tree.Document
}

// Servers returns the operation's servers in order, or the document's if op is nil.
// There is at least one. Variables replace the defaults.
func (a *API) Servers(op *Operation, variables map[string]string) (servers []Address) {
	op = cmp.Or(op, new(Operation))
	for _, server := range a.inherited(op, "servers").list() {
		servers = append(servers, Address{fill(cmp.Or(server.text("url"), server.Text), server.get("variables"), variables), server.doc})
	}
	if servers != nil {
		return servers
	}
	address := "/" + strings.TrimPrefix(a.root.text("basePath"), "/")
	switch host := strings.TrimSuffix(a.root.text("host"), "/"); {
	case strings.Contains(host, "://"):
		address = host + address
	case host != "":
		address = a.scheme(op) + "://" + host + address
	}
	return []Address{{fill(address, node{}, variables), a.root.doc}}
}

// ServerVariables returns the names that any of the document's servers declares.
func (a *API) ServerVariables() (names []string) {
	for _, op := range a.Operations {
		for _, server := range a.inherited(op, "servers").list() {
			for name := range server.get("variables").members() {
				if !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
	}
	return names
}

func (a *API) scheme(op *Operation) string {
	schemes := a.inherited(op, "schemes").texts()
	from := a.root.doc.Address
	switch {
	case from != nil && (schemes == nil || strings.EqualFold(from.Host, a.root.text("host")) && slices.Contains(schemes, from.Scheme)):
		return from.Scheme
	case slices.Contains(schemes, "http") && !slices.Contains(schemes, "https"):
		return "http"
	}
	return "https"
}

func fill(address string, declared node, variables map[string]string) string {
	if !strings.Contains(address, "{") {
		return address
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		pairs = append(pairs, "{"+name+"}", variables[name])
	}
	for name, variable := range declared.members() {
		if value := variable.get("default"); value.Kind > jsonx.Null {
			pairs = append(pairs, "{"+name+"}", value.Text)
		} else if choices := variable.get("enum").texts(); choices != nil {
			pairs = append(pairs, "{"+name+"}", choices[0])
		}
	}
	return strings.NewReplacer(pairs...).Replace(address)
}
