package grammar

import (
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
)

// A typeSet has a bit for each [jsonx.Kind], and one for numbers that are not whole.
type typeSet uint8

const (
	fractions typeSet = 1 << 7
	anyType           = ^typeSet(0)
)

func typeOf(kind jsonx.Kind) typeSet { return 1 << kind }

func (t typeSet) admits(v *jsonx.Value) bool {
	if v.Kind == jsonx.Number && jsonx.ParseDecimal(v.Text).Exponent < 0 {
		return t&fractions != 0
	}
	return t&typeOf(v.Kind) != 0
}

// typesOf returns the types that every part allows. Where none is stated,
// properties or items show what the author meant.
func typesOf(flat node) typeSet {
	stated, meant := anyType, anyType
	for _, part := range flat {
		named := typesNamed(part.Get("type"))
		if isNullable(part) {
			named |= typeOf(jsonx.Null)
		}
		stated &= named
		switch {
		case part.Has("properties"):
			meant = typeOf(jsonx.Object)
		case part.Has("items") || part.Has("prefixItems"):
			meant = typeOf(jsonx.Array)
		}
	}
	if stated == anyType {
		return meant
	}
	return stated
}

func typesNamed(name jsonx.Value) (set typeSet) {
	for _, item := range name.Items {
		if item.Kind == jsonx.Null { // YAML's reading of [string, null]
			item.Text = "null"
		}
		set |= typesNamed(item)
	}
	switch strings.ToLower(name.Text) {
	case "string", "file":
		return typeOf(jsonx.String)
	case "integer":
		return typeOf(jsonx.Number)
	case "number":
		return typeOf(jsonx.Number) | fractions
	case "boolean":
		return typeOf(jsonx.Bool)
	case "null":
		return typeOf(jsonx.Null)
	case "array":
		return typeOf(jsonx.Array)
	case "object":
		return typeOf(jsonx.Object)
	}
	if set == 0 {
		return anyType
	}
	return set
}
