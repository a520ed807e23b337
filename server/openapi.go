package server

import (
	"encoding/json"
	"net/http"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/chat"
)

// anyObject is a body that another's specification describes.
type anyObject map[string]any

func (s *Server) getOpenAPI(*request, none) (anyObject, error) {
	d := describer{}
	paths := map[string]anyObject{}
	for _, rt := range s.routes {
		method, path, _ := strings.Cut(rt.pattern, " ")
		if paths[path] == nil {
			paths[path] = anyObject{}
		}
		paths[path][strings.ToLower(method)] = d.operation(method, path, &rt)
	}
	document := anyObject{
		"openapi":  "3.1.0",
		"info":     anyObject{"title": "troupe", "version": "1", "description": "Clients skip the event types and fields that they do not know."},
		"security": []anyObject{{"token": []string{}}},
		"paths":    paths,
		"components": anyObject{
			"securitySchemes": anyObject{"token": anyObject{"type": "http", "scheme": "bearer"}},
			"schemas":         anyObject{"Event": d.infer(reflect.TypeFor[troupe.Event](), false), "Problem": d.infer(reflect.TypeFor[problem](), false)},
		},
	}
	return document, d.err
}

// A describer keeps its first error.
type describer struct{ err error }

func (d *describer) operation(method, path string, rt *route) anyObject {
	var parameters []anyObject
	add := func(name, in string) {
		parameters = append(parameters, anyObject{"name": name, "in": in, "required": in == "path", "schema": anyObject{"type": "string"}})
	}
	for _, match := range regexp.MustCompile(`{(\w+)}`).FindAllStringSubmatch(path, -1) {
		add(match[1], "path")
	}
	for _, name := range rt.query {
		if name == strings.ToLower(name) {
			add(name, "query")
		} else {
			add(name, "header")
		}
	}
	failure := anyObject{problemType: anyObject{"schema": reference("Problem")}}
	if strings.HasPrefix(path, "/v1/") {
		failure = d.content(reflect.TypeFor[chat.Failure](), false)
	}
	success := d.content(rt.out, false)
	for _, mediaType := range rt.media {
		success[mediaType] = anyObject{}
	}
	op := anyObject{
		"operationId": strings.ToLower(method) + strings.NewReplacer("/api", "", "/", "_", "{", "", "}", "", ".", "_").Replace(path),
		"summary":     rt.summary,
		"responses": anyObject{
			strconv.Itoa(rt.status): anyObject{"description": http.StatusText(rt.status), "content": success},
			"default":               anyObject{"description": "A refusal or a failure", "content": failure},
		},
	}
	if parameters != nil {
		op["parameters"] = parameters
	}
	if rt.in != nil {
		content := d.content(rt.in, true)
		if rt.in == reflect.TypeFor[newMessage]() {
			content[formType] = json.RawMessage(`{"schema":{"type":"object","properties":{"text":{"type":"string"},"files":{"type":"array","items":{"type":"string","format":"binary"}}}}}`)
		}
		op["requestBody"] = anyObject{"content": content}
	}
	switch rt.audience {
	case anyone:
		op["security"] = []anyObject{}
	case admins:
		op["description"] = "For admins only."
	}
	return op
}

func (d *describer) content(t reflect.Type, closed bool) anyObject {
	if t == nil {
		return anyObject{}
	}
	return anyObject{jsonType: anyObject{"schema": d.infer(t, closed)}}
}

func reference(name string) *jsonschema.Schema {
	return &jsonschema.Schema{Ref: "#/components/schemas/" + name}
}

// infer leaves objects open unless closed is set, since later versions may add to a response.
func (d *describer) infer(t reflect.Type, closed bool) *jsonschema.Schema {
	known := map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage]():   {Description: "Any JSON value"},
		reflect.TypeFor[scalar]():            {Description: "Text; any other JSON value counts as its text"},
		reflect.TypeFor[troupe.Schema]():     {Type: "object"},
		reflect.TypeFor[troupe.Checkpoint](): {Type: "object", Description: "For the runtime alone"},
		reflect.TypeFor[anyObject]():         {Type: "object"},
		reflect.TypeFor[[]byte]():            {Type: "string", ContentEncoding: "base64"},
		reflect.TypeFor[[]*troupe.Event]():   {Type: "array", Items: reference("Event")},
	}
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: known})
	if err != nil {
		d.err = refuse(http.StatusInternalServerError, "%v", err)
	} else if !closed {
		reopen(schema)
	}
	return schema
}

func reopen(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if schema.Properties != nil {
		schema.AdditionalProperties = nil
	}
	for _, property := range schema.Properties {
		reopen(property)
	}
	reopen(schema.Items)
	reopen(schema.AdditionalProperties)
}
