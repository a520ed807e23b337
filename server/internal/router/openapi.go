package router

import (
	"encoding/json"
	"net/http"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/api"
	"github.com/troupe/troupe/server/internal/chat"
)

func (h *router) getOpenAPI(*api.Request, api.None) (api.Object, error) {
	d := describer{}
	paths := map[string]api.Object{}
	for _, rt := range h.routes {
		method, path, _ := strings.Cut(rt.Pattern, " ")
		if paths[path] == nil {
			paths[path] = api.Object{}
		}
		paths[path][strings.ToLower(method)] = d.operation(method, path, &rt)
	}
	document := api.Object{
		"openapi":  "3.1.0",
		"info":     api.Object{"title": "troupe", "version": "1", "description": "Clients skip the event types and fields that they do not know."},
		"security": []api.Object{{"token": []string{}}},
		"paths":    paths,
		"components": api.Object{
			"securitySchemes": api.Object{"token": api.Object{"type": "http", "scheme": "bearer"}},
			"schemas":         api.Object{"Event": d.infer(reflect.TypeFor[troupe.Event](), false), "Problem": d.infer(reflect.TypeFor[api.Problem](), false)},
		},
	}
	return document, d.err
}

// A describer keeps its first error.
type describer struct{ err error }

func (d *describer) operation(method, path string, rt *api.Route) api.Object {
	var parameters []api.Object
	add := func(name, in string) {
		parameters = append(parameters, api.Object{"name": name, "in": in, "required": in == "path", "schema": api.Object{"type": "string"}})
	}
	for _, match := range regexp.MustCompile(`{(\w+)}`).FindAllStringSubmatch(path, -1) {
		add(match[1], "path")
	}
	for _, name := range rt.Query {
		if name == strings.ToLower(name) {
			add(name, "query")
		} else {
			add(name, "header")
		}
	}
	failure := api.Object{api.ProblemJSON: api.Object{"schema": reference("Problem")}}
	if strings.HasPrefix(path, "/v1/") {
		failure = d.content(reflect.TypeFor[chat.Failure](), false)
	}
	success := d.content(rt.Out, false)
	for _, mediaType := range rt.Media {
		success[mediaType] = api.Object{}
	}
	op := api.Object{
		"operationId": strings.ToLower(method) + strings.NewReplacer("/api", "", "/", "_", "{", "", "}", "", ".", "_").Replace(path),
		"summary":     rt.Summary,
		"responses": api.Object{
			strconv.Itoa(rt.Status): api.Object{"description": http.StatusText(rt.Status), "content": success},
			"default":               api.Object{"description": "A refusal or a failure", "content": failure},
		},
	}
	if parameters != nil {
		op["parameters"] = parameters
	}
	if rt.In != nil {
		content := d.content(rt.In, true)
		if rt.TakesForm {
			content[api.Form] = json.RawMessage(`{"schema":{"type":"object","properties":{"text":{"type":"string"},"files":{"type":"array","items":{"type":"string","format":"binary"}}}}}`)
		}
		op["requestBody"] = api.Object{"content": content}
	}
	switch rt.Audience {
	case api.Anyone:
		op["security"] = []api.Object{}
	case api.Admins:
		op["description"] = "For admins only."
	}
	return op
}

func (d *describer) content(t reflect.Type, closed bool) api.Object {
	if t == nil {
		return api.Object{}
	}
	return api.Object{api.JSON: api.Object{"schema": d.infer(t, closed)}}
}

func reference(name string) *jsonschema.Schema {
	return &jsonschema.Schema{Ref: "#/components/schemas/" + name}
}

// infer leaves objects open unless closed is set, since later versions may add to a response.
func (d *describer) infer(t reflect.Type, closed bool) *jsonschema.Schema {
	known := map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage]():   {Description: "Any JSON value"},
		reflect.TypeFor[api.Scalar]():        {Description: "Text; any other JSON value counts as its text"},
		reflect.TypeFor[troupe.Schema]():     {Type: "object"},
		reflect.TypeFor[troupe.Checkpoint](): {Type: "object", Description: "For the runtime alone"},
		reflect.TypeFor[api.Object]():        {Type: "object"},
		reflect.TypeFor[[]byte]():            {Type: "string", ContentEncoding: "base64"},
		reflect.TypeFor[[]*troupe.Event]():   {Type: "array", Items: reference("Event")},
	}
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: known})
	if err != nil {
		d.err = api.Refuse(http.StatusInternalServerError, "%v", err)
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
