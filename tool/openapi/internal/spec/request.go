package spec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/tool/openapi/internal/style"
)

// A Location is the part of a request that an input goes to.
type Location string

// The locations. InField is one property of the body, and InBody is all of it.
const (
	InPath   Location = "path"
	InQuery  Location = "query"
	InHeader Location = "header"
	InCookie Location = "cookie"
	InField  Location = "field"
	InBody   Location = "body"
)

// A Request says what an operation takes.
type Request struct {
	// Template is the path, and any query that the document wrote into it.
	Template []Piece
	Inputs   []*Input
	Body     Body
	// Extra is the schema of fields that the body allows without declaring them, or nil.
	Extra *Schema
	// Accept is the media type to ask for, or "".
	Accept string
}

// An Input is one value of a request.
type Input struct {
	Encoding
	Required bool

	description, note string
	schema            *Schema
}

// An Encoding says where and how an input is written.
type Encoding struct {
	// Format has no Style for a field of a form that was given none.
	style.Format
	In Location
	// Reserved lets a query value keep characters such as / and :.
	Reserved bool
	// MediaType, if set, stands in place of a style.
	MediaType string
	// File marks an input that takes files.
	File bool
}

// Request reads an operation's parameters and body.
func (a *API) Request(op *Operation) (*Request, error) {
	a.place = op.place
	if _, err := a.follow(op.node); err != nil {
		return nil, err
	}
	if op.node.Kind != jsonx.Object && op.node.Kind != jsonx.Null {
		return nil, errors.New("write it as keys and values, such as operationId and parameters")
	}
	a.checkKeys(op.node, "operationId", "summary", "description", "tags", "parameters", "requestBody", "responses",
		"security", "servers", "deprecated", "callbacks", "externalDocs", "consumes", "produces", "schemes")
	parameters, err := a.parameters(op)
	if err != nil {
		return nil, err
	}
	r := &Request{Accept: a.accept(op)}
	var ofBody []node
	for _, p := range parameters {
		switch in := Location(strings.ToLower(p.text("in"))); in {
		case InPath, InQuery, InHeader, InCookie:
			r.Inputs = append(r.Inputs, a.parameter(p, in))
		case InBody, "formdata":
			ofBody = append(ofBody, p)
		case "":
			a.note(`the parameter %.60q has no "in", so it goes in the path or else the query`, p.text("name"))
			if in = InQuery; strings.Contains(op.Path, "{"+p.text("name")+"}") {
				in = InPath
			}
			r.Inputs = append(r.Inputs, a.parameter(p, in))
		default:
			return nil, fmt.Errorf("the parameter %q is in %q; write path, query, header or cookie", p.text("name"), in)
		}
	}
	a.readTemplate(r, op.Path)
	return r, a.readBody(r, op, ofBody)
}

// parameters gives the path's, each replaced by the operation's of that name, and then the rest.
func (a *API) parameters(op *Operation) (all []node, err error) {
	index := map[[2]string]int{}
	for _, p := range append(op.pathItem.get("parameters").list(), op.node.get("parameters").list()...) {
		if p, err = a.follow(p); err != nil {
			return nil, err
		}
		name, in := p.text("name"), Location(strings.ToLower(p.text("in")))
		switch {
		case in == InBody:
			name = ""
		case name == "" && p.flag("required"):
			return nil, errors.New("a required parameter has no name; give it one")
		case name == "":
			a.note("a parameter has no name, and is ignored")
			continue
		case in == InHeader:
			name = strings.ToLower(name)
		}
		key := [2]string{name, string(in)}
		if i, ok := index[key]; ok {
			all[i] = p
		} else {
			index[key], all = len(all), append(all, p)
		}
	}
	return all, nil
}

func (a *API) parameter(p node, in Location) *Input {
	input := &Input{
		Encoding:    Encoding{Format: style.Format{Name: p.text("name"), Style: style.Form}, In: in, Reserved: p.flag("allowReserved")},
		Required:    in == InPath || p.flag("required"),
		description: p.text("description"),
	}
	if in == InPath || in == InHeader {
		input.Style = style.Simple
	}
	switch content := p.get("content"); {
	case len(content.Members) > 0:
		input.MediaType = content.Members[0].Name
		input.schema = a.schema(p.child(content.Members[0].Value).get("schema"))
	case p.has("schema"):
		a.checkKeys(p, "name", "in", "description", "required", "deprecated", "schema", "style", "explode",
			"allowReserved", "allowEmptyValue", "example", "examples")
		input.schema = a.schema(p.get("schema"))
	case p.has("type") || p.has("enum"):
		input.schema = a.schema(p)
	default:
		input.schema = typed("string")
	}
	if a.swagger || p.has("collectionFormat") {
		readCollectionFormat(&input.Format, p.text("collectionFormat"), in)
	} else {
		a.readStyle(&input.Format, p)
	}
	return input
}

func (a *API) readStyle(format *style.Format, n node) {
	if written := n.text("style"); written != "" {
		styles := []style.Style{style.Simple, style.Label, style.Matrix, style.Form, style.SpaceDelimited, style.PipeDelimited, style.DeepObject}
		if i := slices.IndexFunc(styles, func(s style.Style) bool { return strings.EqualFold(string(s), written) }); i >= 0 {
			format.Style = styles[i]
		} else {
			a.note("the unknown style %.40q is ignored", written)
		}
	}
	format.Explode = n.flag("explode") || !n.has("explode") && format.Style == style.Form
}

func readCollectionFormat(format *style.Format, written string, in Location) {
	switch strings.ToLower(written) {
	case "ssv":
		format.Style = style.SpaceDelimited
	case "tsv":
		format.Style = style.TabDelimited
	case "pipes":
		format.Style = style.PipeDelimited
	case "multi":
		format.Explode = in != InPath && in != InHeader
	}
}

// accept prefers JSON among the media types of the operation's successes.
func (a *API) accept(op *Operation) string {
	types := a.inherited(op, "produces").texts()
	for status, response := range op.node.get("responses").members() {
		if strings.HasPrefix(status, "2") {
			response, _ = a.follow(response) // a broken response does not change the call
			for mediaType := range response.get("content").All() {
				types = append(types, mediaType)
			}
		}
	}
	types = slices.DeleteFunc(types, func(t string) bool { return !isMediaType(t) || strings.Contains(t, "*") })
	if i := slices.IndexFunc(types, isJSON); i >= 0 {
		return types[i]
	}
	return cmp.Or(types...)
}

// inherited returns a keyword of the operation, or else of its path or the document.
func (a *API) inherited(op *Operation, keyword string) node {
	for _, n := range []node{op.node, op.pathItem} {
		if value := n.get(keyword); len(value.list()) > 0 {
			return value
		}
	}
	return a.root.get(keyword)
}
