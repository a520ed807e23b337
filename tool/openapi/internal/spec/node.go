package spec

import (
	"iter"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/tool/openapi/internal/tree"
)

// A node is a value and the document in which its references start.
type node struct {
	jsonx.Value
	doc *tree.Document
}

func (n node) child(v jsonx.Value) node { return node{v, n.doc} }

// get finds a keyword in any letter case.
func (n node) get(keyword string) node { return n.child(tree.Find(n.Value, keyword).Value) }

func (n node) has(keyword string) bool { return n.get(keyword).Kind > jsonx.Null }

func (n node) text(keyword string) string { return strings.TrimSpace(n.get(keyword).Text) }

func (n node) flag(keyword string) bool { return n.get(keyword).isTrue() }

func (n node) isTrue() bool {
	return strings.EqualFold(n.Text, "true") || strings.EqualFold(n.Text, "yes")
}

// identity is the same for all copies of an object, and nil for an empty one.
func (n node) identity() *jsonx.Member {
	if len(n.Members) == 0 {
		return nil
	}
	return &n.Members[0]
}

func (n node) members() iter.Seq2[string, node] {
	return func(yield func(string, node) bool) {
		for name, v := range n.All() {
			if !yield(name, n.child(v)) {
				return
			}
		}
	}
}

// list takes a single value for a list of one.
func (n node) list() []node {
	if n.Kind > jsonx.Null && n.Kind != jsonx.Array {
		return []node{n}
	}
	nodes := make([]node, len(n.Items))
	for i, item := range n.Items {
		nodes[i] = n.child(item)
	}
	return nodes
}

func (n node) texts() (texts []string) {
	for _, item := range n.list() {
		if item.Text != "" {
			texts = append(texts, item.Text)
		}
	}
	return texts
}
