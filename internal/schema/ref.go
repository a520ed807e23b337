package schema

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
)

// A resource is the part of a document that "#" refers to.
type resource struct{ document, root *jsonx.Value }

// within returns the resource for the keywords of the schema v.
func (r resource) within(v *jsonx.Value) resource {
	if id := v.Get("$id").Text; id != "" && id[0] != '#' {
		r.root = v
	}
	return r
}

// resolve finds the target of a reference and its resource. Remote means that the
// reference is to another document.
func (r resource) resolve(ref string) (target *jsonx.Value, within resource, remote bool) {
	address, fragment, _ := strings.Cut(ref, "#")
	if address != "" {
		r.root = find(r.document, func(v *jsonx.Value) bool {
			id := strings.TrimSuffix(v.Get("$id").Text, "#")
			return id != "" && (strings.HasSuffix("/"+id, "/"+address) || strings.HasSuffix(address, "/"+id))
		})
		if r.root == nil {
			return nil, r, true
		}
	}
	if decoded, err := url.PathUnescape(fragment); err == nil {
		fragment = decoded
	}
	if target = locate(r.root, fragment); target == nil {
		// Bundlers leave an $id on parts whose references start at the document.
		r.root = r.document
		target = locate(r.root, fragment)
	}
	return target, r, false
}

// locate follows a JSON Pointer or finds an anchor.
func locate(v *jsonx.Value, fragment string) *jsonx.Value {
	if fragment != "" && fragment[0] != '/' {
		return find(v, func(v *jsonx.Value) bool {
			return v.Get("$anchor").Text == fragment || v.Get("$dynamicAnchor").Text == fragment ||
				v.Get("$id").Text == "#"+fragment || v.Get("id").Text == "#"+fragment
		})
	}
	for _, name := range strings.Split(fragment, "/")[1:] {
		if v = child(v, strings.ReplaceAll(strings.ReplaceAll(name, "~1", "/"), "~0", "~")); v == nil {
			break
		}
	}
	return v
}

func child(v *jsonx.Value, name string) *jsonx.Value {
	for i := range v.Members {
		if v.Members[i].Name == name {
			return &v.Members[i].Value
		}
	}
	if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(v.Items) {
		return &v.Items[i]
	}
	return nil
}

// find returns the first object in v that matches.
func find(v *jsonx.Value, matches func(*jsonx.Value) bool) *jsonx.Value {
	if v.Kind == jsonx.Object && matches(v) {
		return v
	}
	for i := range v.Members {
		if found := find(&v.Members[i].Value, matches); found != nil {
			return found
		}
	}
	for i := range v.Items {
		if found := find(&v.Items[i], matches); found != nil {
			return found
		}
	}
	return nil
}
