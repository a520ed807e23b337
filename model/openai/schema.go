package openai

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/model/internal/rawjson"
	"github.com/troupe/troupe/model/internal/toolschema"
	"github.com/troupe/troupe/model/internal/wire"
)

// schema writes what OpenAI accepts of a schema. Values are still checked against the original.
func (e *encoder) schema(schema *troupe.Schema, parameters bool) {
	text := schema.JSON()
	if e.needsReshaping(text) {
		text = reshaped(schema, parameters).Append(nil)
	}
	e.Out = toolschema.AppendSchema(&e.scanner, e.Out, text, toolschema.Options{Parameters: parameters, Unbounded: e.has(unboundedSchemas)})
}

// parameters writes a tool's schema.
func (e *encoder) parameters(schema *troupe.Schema) {
	key := schemaKey{rawjson.View(schema.JSON()), e.has(unboundedSchemas)}
	if sent, ok := e.schemas.get(key); ok {
		e.Raw(sent)
		return
	}
	start := len(e.Out)
	e.schema(schema, true)
	key.schema = strings.Clone(key.schema)
	e.schemas.put(key, string(e.Out[start:]))
}

// outputSchema writes the members that name a reply's schema.
func (e *encoder) outputSchema() {
	e.Raw(`"name":"output"`)
	if e.has(responsesAPI) {
		root, _ := jsonx.Parse(e.request.Output.JSON())
		e.Key("strict")
		e.Raw(strconv.FormatBool(root.Get("type").Text == "object" && isStrict(root)))
	}
	e.Key("schema")
	e.schema(e.request.Output, false)
}

// needsReshaping spares the usual schema a parse.
func (e *encoder) needsReshaping(text []byte) bool {
	typed := false
	e.scanner.Reset(text)
	for members := e.scanner.Object(); e.scanner.Next(&members); {
		if refusedOnTop(rawjson.View(members.Key)) {
			return true
		}
		value := e.scanner.Raw()
		typed = typed || string(members.Key) == "type" && string(value) == `"object"`
	}
	return !typed || wire.ContainsAny(rawjson.View(text), `"items":[`, `imum":true`, `imum":false`, `"required":true`, `"required":false`)
}

func refusedOnTop(keyword string) bool {
	return slices.Contains([]string{"anyOf", "oneOf", "allOf", "$ref", "enum", "not"}, keyword)
}

// reshaped has no forms of older drafts and, if it is for an object, no alternatives at its top.
func reshaped(schema *troupe.Schema, isObject bool) jsonx.Value {
	reducer := toolschema.Reducer{Parameters: isObject, References: true, Keeps: func(keyword string, _ jsonx.Value) bool {
		// The reducer does not follow references in these.
		return !slices.Contains([]string{"not", "if", "then", "else", "contains", "patternProperties", "propertyNames", "dependencies"}, keyword)
	}}
	reduced := reducer.Reduce(schema)
	root, _ := jsonx.Parse([]byte(reduced.JSON))
	if isObject {
		root.Delete("enum")
		return withOwnKeys(root, reduced)
	}
	notObject := func(s jsonx.Value) bool { return s.Get("type").Text != "object" }
	if root.Has("anyOf") && (!notObject(root) || !slices.ContainsFunc(root.Get("anyOf").Items, notObject)) {
		return reshaped(schema, true)
	}
	return root
}

// withOwnKeys undoes the reducer's renaming, as OpenAI takes any name for a parameter.
func withOwnKeys(root jsonx.Value, reduced *toolschema.Reduced) jsonx.Value {
	renamed := root.Get("properties")
	own, _ := jsonx.Parse([]byte(toolschema.Declared{"": reduced}.FromWire("", renamed.Append(nil))))
	required := root.Get("required").Items
	for i := range required {
		if at := slices.IndexFunc(renamed.Members, func(m jsonx.Member) bool { return m.Name == required[i].Text }); at >= 0 && at < len(own.Members) {
			required[i].Text = own.Members[at].Name
		}
	}
	root.Set("properties", own)
	return root
}

// isStrict reports whether OpenAI can hold a reply to the schema as it is: it has
// only plain keywords, and each object has all its properties and no others.
func isStrict(schema jsonx.Value) bool {
	for keyword, value := range schema.All() {
		switch keyword {
		case "type", "title", "description", "enum", "required", "additionalProperties", "minItems", "maxItems", "minimum", "maximum":
		case "items":
			if !isStrict(value) {
				return false
			}
		case "properties":
			for name, property := range value.All() {
				if !isStrict(property) || !slices.ContainsFunc(schema.Get("required").Items, func(v jsonx.Value) bool { return v.Text == name }) {
					return false
				}
			}
		default:
			return false
		}
	}
	switch kind := schema.Get("type").String(); {
	case strings.Contains(kind, `"object"`):
		return schema.Get("additionalProperties").Text == "false" && len(schema.Get("required").Items) == len(schema.Get("properties").Members)
	case strings.Contains(kind, `"array"`):
		return schema.Has("items")
	}
	return schema.Has("type")
}

// maxCachedSchemas bounds the bytes that a model keeps. Beyond it, the cache starts again.
const maxCachedSchemas = 4 << 20

// A schemaCache keeps the parameters of tools as they are sent, since every request
// repeats them. Its keys are all that the result depends on, so none goes stale.
type schemaCache struct {
	mu   sync.RWMutex
	sent map[schemaKey]string
	size int
}

type schemaKey struct {
	schema    string
	unbounded bool
}

func (c *schemaCache) get(key schemaKey) (string, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	sent, ok := c.sent[key]
	return sent, ok
}

func (c *schemaCache) put(key schemaKey, sent string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sent == nil || c.size > maxCachedSchemas {
		c.sent, c.size = map[schemaKey]string{}, 0
	}
	c.sent[key] = sent
	c.size += len(key.schema) + len(sent)
}
