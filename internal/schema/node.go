package schema

import (
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
)

// A node is one compiled subschema. The zero node accepts everything.
type node struct {
	never      bool // the schema false
	nullable   bool // OpenAPI's: null passes, whatever else is asked
	hasDefault bool
	onlyRefs   bool // before draft 2019, what stands beside $ref does not count
	types      typeSet
	enums      [][]jsonx.Value // from enum and const; a value must be in each

	bounds  []bound
	pattern *pattern
	format  string

	prefixItems      []*node
	items            *node
	uniqueItems      bool
	contains         *contains
	unevaluatedItems *node

	names                 []string // of properties, then of required ones that are not declared
	properties            map[string]*node
	required              []string
	patternProperties     []patternProperty
	additionalProperties  *node
	propertyNames         *node
	dependencies          []dependency
	unevaluatedProperties *node

	refs, allOf, anyOf, oneOf []*node
	not, when, then, orElse   *node
}

// A bound is a keyword whose value is a number, such as maxLength.
type bound struct {
	keyword string
	limit   jsonx.Value
}

type contains struct {
	schema      *node
	least, most jsonx.Value
}

type patternProperty struct {
	pattern *pattern
	schema  *node
}

// A dependency applies to objects that have the named property.
type dependency struct {
	name   string
	schema *node
}

// anyPart reports whether f holds for n or for a subschema that applies to the
// same value. With alternatives, it also looks at those that only may apply.
func (n *node) anyPart(alternatives bool, f func(*node) bool) bool {
	parts := append(make([]*node, 0, 8), n)
	for i := 0; i < len(parts); i++ {
		p := parts[i]
		if f(p) {
			return true
		}
		groups := [][]*node{p.refs, p.allOf, p.anyOf, p.oneOf, {p.then, p.orElse}}
		if !alternatives {
			groups = groups[:2]
		}
		for _, group := range groups {
			for _, next := range group {
				if next != nil && !slices.Contains(parts, next) {
					parts = append(parts, next)
				}
			}
		}
	}
	return false
}

// A typeSet has a bit for each of typeNames. The empty set asks for no type.
type typeSet uint8

const (
	typeString typeSet = 1 << iota
	typeInteger
	typeNumber
	typeBoolean
	typeArray
	typeObject
	typeNull
)

var typeNames = []string{"string", "integer", "number", "boolean", "array", "object", "null"}

func (t typeSet) has(other typeSet) bool { return t&other != 0 }

func (t typeSet) admits(v jsonx.Value) bool {
	if v.Kind == jsonx.Number && t&(typeInteger|typeNumber) == typeInteger {
		return jsonx.ParseDecimal(v.Text).Exponent >= 0
	}
	return t == 0 || t.has([...]typeSet{
		jsonx.Null: typeNull, jsonx.Bool: typeBoolean, jsonx.Number: typeNumber,
		jsonx.String: typeString, jsonx.Array: typeArray, jsonx.Object: typeObject,
	}[v.Kind])
}

func (t typeSet) String() string {
	var words []string
	for i, word := range []string{"a string", "an integer", "a number", "true or false", "an array", "an object", "null"} {
		if t.has(1 << i) {
			words = append(words, word)
		}
	}
	return strings.Join(words, " or ")
}
