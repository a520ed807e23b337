// Package spec reads Swagger 2 and OpenAPI 3 documents as one language. It looks
// only at what a caller needs, and reads on past flaws that do not change a call.
//
//	api, err := spec.Read(document, open)
//	...
//	for _, operation := range api.Operations {
//		request, err := api.Request(operation)
//		...
//	}
//	warnings := api.Flaws()
//
// An API is not safe for concurrent use.
package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/fault"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/tool/openapi/internal/tree"
)

const maxOperations = 50_000

// An Opener returns the document at an address that another one refers to.
type Opener func(from *tree.Document, address string) (*tree.Document, error)

// An API is a document that is being read.
type API struct {
	Title, Description string
	Operations         []*Operation
	Schemes            []Scheme

	root    node
	swagger bool
	schemaReader
}

// An Operation is a method on a path.
type Operation struct {
	ID                   string
	Method, Path         string
	Summary, Description string
	Tags                 []string
	Deprecated           bool

	node, pathItem node
	place          []string
}

// IsDocument reports whether root is meant as an OpenAPI document.
func IsDocument(root jsonx.Value) bool {
	n := node{Value: root}
	return n.text("openapi") != "" || n.text("swagger") != "" || n.get("paths").Kind == jsonx.Object
}

// Read lists a document's operations.
func Read(document *tree.Document, open Opener) (*API, error) {
	root := node{document.Root, document}
	a := &API{
		Title:        root.get("info").text("title"),
		Description:  root.get("info").text("description"),
		root:         root,
		swagger:      root.has("swagger") || !root.has("openapi") && (root.has("definitions") || root.has("host")),
		schemaReader: schemaReader{resolver: newResolver(open), schemas: map[*jsonx.Member]*Schema{}, patterns: map[string]bool{}},
	}
	if version := cmp.Or(root.text("openapi"), root.text("swagger")); !strings.HasPrefix(version, "2") && !strings.HasPrefix(version, "3") {
		a.note(`the version is %q, not 2 or 3; start the document with "openapi: 3.1.0"`, version)
	}
	for _, section := range []string{"paths", "x-ms-paths"} {
		paths := tree.Find(root.Value, section)
		for path, item := range root.child(paths.Value).members() {
			if strings.HasPrefix(path, "x-") {
				continue
			}
			a.place = []string{paths.Name, path}
			if a.readPath(path, item); len(a.Operations) > maxOperations {
				return nil, document.Fault(nil, "it has more than %d operations; split it", maxOperations)
			}
		}
	}
	a.place = nil
	a.readSchemes()
	return a, nil
}

func (a *API) readPath(path string, item node) {
	item, err := a.follow(item)
	if err != nil {
		a.note("a path is left out: %v", err)
		return
	}
	for method, n := range item.members() {
		switch strings.ToLower(method) {
		case "get", "head", "post", "put", "patch", "delete", "options", "trace", "query":
		case "parameters", "servers", "summary", "description":
			continue
		default:
			a.noteUnknown(method)
			continue
		}
		if resolved, err := a.follow(n); err == nil {
			n = resolved
		}
		a.Operations = append(a.Operations, &Operation{
			ID: n.text("operationId"), Method: strings.ToUpper(method), Path: path,
			Summary:     cmp.Or(n.text("summary"), item.text("summary")),
			Description: cmp.Or(n.text("description"), item.text("description")),
			Tags:        n.get("tags").texts(), Deprecated: n.flag("deprecated"),
			node: n, pathItem: item, place: append(slices.Clone(a.place), method),
		})
	}
}

// Fault returns an error at the operation's line.
func (a *API) Fault(op *Operation, format string, args ...any) *fault.Error {
	return a.root.doc.Fault(op.place, "%s %s %s", op.Method, op.Path, fmt.Sprintf(format, args...))
}
