package toolschema

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/model/internal/identifier"
)

// maxExpanded limits the bytes that references are replaced with, which could
// otherwise double at each level.
const maxExpanded = 256 << 10

// An expander rewrites a schema without allOf and oneOf, and without references
// unless it keeps them.
type expander struct {
	root jsonx.Value
	// keepRefs gathers what nested references point to in defs.
	keepRefs bool
	defs     []jsonx.Member
	names    map[string]string
	taken    map[string]bool

	// copied counts the bytes that have replaced references.
	copied int
	// cut is set once a reference was not followed.
	cut bool
}

// expand returns an object. With inline, a reference at its top is replaced in any case.
// Open lists the references that are being replaced.
func (x *expander) expand(schema jsonx.Value, inline bool, open []string) jsonx.Value {
	out := jsonx.NewObject()
	each := func(list []jsonx.Value, inline bool) jsonx.Value {
		list = slices.Clone(list)
		for i := range list {
			list[i] = x.expand(list[i], inline, open)
		}
		return jsonx.NewArray(list...)
	}
	for keyword, value := range schema.All() {
		switch keyword {
		case "$ref", "allOf", "$defs", "definitions":
			continue
		case "properties":
			properties := jsonx.NewObject()
			for name, property := range value.All() {
				if property.Text != "false" {
					properties.Members = append(properties.Members, jsonx.Member{Name: name, Value: x.expand(property, false, open)})
				}
			}
			value = properties
		case "anyOf", "oneOf":
			keyword, value = "anyOf", each(value.Items, inline)
		case "items", "prefixItems", "additionalProperties":
			switch value.Kind {
			case jsonx.Array:
				keyword, value = "prefixItems", each(value.Items, false)
			case jsonx.Object:
				value = x.expand(value, false, open)
			}
		}
		out.Set(keyword, value)
	}
	if ref := schema.Get("$ref"); ref.Kind == jsonx.String {
		out = mergeSchemas(x.follow(ref.Text, inline, open), out)
	}
	all := jsonx.NewObject()
	for _, part := range schema.Get("allOf").Items {
		all = mergeSchemas(all, x.expand(part, true, open))
	}
	return mergeSchemas(all, out)
}

func (x *expander) follow(ref string, inline bool, open []string) jsonx.Value {
	target := pointTo(x.root, ref)
	name := ref[strings.LastIndexAny(ref, "/#")+1:]
	stop := slices.Contains(open, ref) || x.copied > maxExpanded
	switch {
	case target.Kind == jsonx.Absent:
		x.cut = true
		return jsonx.NewObject()
	case x.keepRefs && !inline:
		if x.names[ref] == "" {
			x.names[ref] = identifier.Unique(identifier.Legal(name, "root", "_-"), x.taken)
			definition := x.expand(target, false, nil)
			x.defs = append(x.defs, jsonx.Member{Name: x.names[ref], Value: definition})
		}
		return jsonx.NewObject(jsonx.Member{Name: "$ref", Value: jsonx.NewString("#/$defs/" + x.names[ref])})
	case stop:
		x.cut = true
		stub := jsonx.NewObject()
		if target.Has("type") {
			stub.Set("type", target.Get("type"))
		}
		stub.Set("description", jsonx.NewString("Has the same form as "+identifier.Legal(name, "the whole", "_-")+"."))
		return stub
	}
	x.copied += len(target.Append(nil))
	return x.expand(target, inline, append(slices.Clip(open), ref))
}

// pointTo follows a JSON Pointer in a URL's fragment.
func pointTo(value jsonx.Value, ref string) jsonx.Value {
	pointer, err := url.PathUnescape(ref)
	steps := strings.Split(pointer, "/")
	if err != nil || steps[0] != "#" {
		return jsonx.Value{}
	}
	for _, step := range steps[1:] {
		if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(value.Items) {
			value = value.Items[i]
		} else {
			value = value.Get(strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
		}
	}
	return value
}

// mergeSchemas joins properties and requirements. Of other keywords the second's count.
func mergeSchemas(first, second jsonx.Value) jsonx.Value {
	if len(first.Members) == 0 {
		return second
	}
	for keyword, value := range second.All() {
		switch known := first.Get(keyword); {
		case keyword == "properties" && known.Kind == jsonx.Object:
			for name, property := range value.All() {
				known.Set(name, mergeSchemas(known.Get(name), property))
			}
			value = known
		case keyword == "required" && known.Kind == jsonx.Array:
			value = jsonx.NewArray(union(known.Items, value.Items...)...)
		}
		first.Set(keyword, value)
	}
	return first
}

func union(set []jsonx.Value, more ...jsonx.Value) []jsonx.Value {
	for _, value := range more {
		if !slices.ContainsFunc(set, func(known jsonx.Value) bool { return jsonx.Equal(known, value) }) {
			set = append(slices.Clip(set), value)
		}
	}
	return set
}
