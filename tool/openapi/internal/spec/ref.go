package spec

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
)

const (
	maxHops = 32
	// indexAbove is the size from which an object is searched through a map.
	indexAbove = 32
)

// A resolver finds what a $ref refers to.
type resolver struct {
	open    Opener
	indexes map[*jsonx.Member]map[string]int
}

func newResolver(open Opener) resolver {
	return resolver{open, map[*jsonx.Member]map[string]int{}}
}

// follow returns what n stands for. Keys beside a $ref win over the target's.
func (r *resolver) follow(n node) (node, error) {
	var beside []jsonx.Member
	for hops := 0; n.Get("$ref").Kind == jsonx.String; hops++ {
		if hops == maxHops {
			return node{}, fmt.Errorf("the reference %q leads in a circle", n.Get("$ref").Text)
		}
		target, err := r.target(n)
		if err != nil {
			return node{}, err
		}
		n.Delete("$ref")
		n, beside = target, append(n.Members, beside...)
	}
	for _, m := range beside {
		n.Set(m.Name, m.Value)
	}
	return n, nil
}

// target takes one step, from an object that has a $ref.
func (r *resolver) target(from node) (node, error) {
	ref := strings.TrimSpace(from.Get("$ref").Text)
	address, pointer, _ := strings.Cut(ref, "#")
	n := from.child(from.doc.Root)
	if named := r.member(n.get("definitions"), ref); named.Kind == jsonx.Object {
		return named, nil // early Swagger tools wrote only the name
	}
	if address != "" {
		document, err := r.open(from.doc, address)
		if err != nil {
			return node{}, err
		}
		n = node{document.Root, document}
	}
	for step := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
		if step == "" {
			continue
		}
		next := r.member(n, unescapeStep(step))
		if decoded, err := url.PathUnescape(step); next.Kind == jsonx.Absent && err == nil {
			next = r.member(n, unescapeStep(decoded))
		}
		if n = next; n.Kind == jsonx.Absent {
			return node{}, fmt.Errorf("the reference %.200q leads nowhere", ref)
		}
	}
	return n, nil
}

func unescapeStep(step string) string {
	return strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
}

func (r *resolver) member(n node, name string) node {
	if n.Kind == jsonx.Array {
		if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(n.Items) {
			return n.child(n.Items[i])
		}
	}
	if len(n.Members) <= indexAbove {
		return n.child(n.Get(name))
	}
	index := r.indexes[n.identity()]
	if index == nil {
		index = make(map[string]int, len(n.Members))
		for i := range n.Members {
			index[n.Members[i].Name] = i
		}
		r.indexes[n.identity()] = index
	}
	if i, ok := index[name]; ok {
		return n.child(n.Members[i].Value)
	}
	return n.child(jsonx.Value{})
}
