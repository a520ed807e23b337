package schema

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/troupe/troupe/internal/jsonx"
)

// A parameter is a name less its letter case and punctuation.
type parameter string

func spelling(name string) parameter {
	return parameter(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsNumber(r) {
			return unicode.ToLower(unicode.ToUpper(r))
		}
		return -1
	}, name))
}

// placed matches a name that also says where a request carries it, as in body_id,
// header_id_2 and X-Customer-Id.
var placed = regexp.MustCompile(`^(?i)(?:(?:body|query|path|header|cookie|filter)[_.-](?:x[_-])?(.+?)(?:_\d+)?|x[_-](.+))$`)

// isAt reports whether the member at path is this parameter. customer_id is also
// customerId, body_customer_id, order.customer_id and customer.id, and the list customer_ids.
func (p parameter) isAt(path []string) bool {
	return p != "" && (p.spells(path) || (p + "s").spells(path))
}

func (p parameter) spells(path []string) bool {
	var tail parameter
	for i := len(path) - 1; i >= 0 && len(tail) < len(p); i-- {
		// A nested id is that of the object around it.
		if (p == "id" || p == "ids") && i > 0 && (i > 1 || !isRequestPart(path[0])) {
			return false
		}
		if bare := placed.FindStringSubmatch(path[i]); bare != nil && spelling(bare[1]+bare[2])+tail == p {
			return true
		}
		tail = spelling(path[i]) + tail
	}
	return tail == p
}

// SameName reports whether two names spell one parameter.
func SameName(a, b string) bool { return spelling(a) == spelling(b) }

// IsAt reports whether the member at path is the parameter, as [Fill] judges it.
func IsAt(name string, path []string) bool { return spelling(name).isAt(path) }

// HiddenIn reports whether the last name of path leads to or through the parameter once a
// server has taken it apart, as servers do with customer_id[ne] and filter.customer_id.0.
func HiddenIn(name string, path []string) bool {
	last := len(path) - 1
	parts := strings.FieldsFunc(path[last], func(r rune) bool { return r == '[' || r == ']' || r == '.' })
	whole := slices.Concat(path[:last], parts)
	for end := last + 1; end <= len(whole) && len(parts) > 1; end++ {
		if IsAt(name, whole[:end]) {
			return true
		}
	}
	return false
}

// Mentions reports whether a text in any format holds the parameter's name as a word.
func Mentions(text, name string) bool {
	wanted := spelling(name)
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) && r != '_' && r != '-' })
	for i := range words {
		if wanted.isAt(words[i:i+1]) || wanted.isAt(words[max(i-3, 0):i+1]) {
			return true
		}
	}
	return false
}

func isRequestPart(name string) bool { return name == "request_body" || placed.MatchString(name+"_id") }

// Fill sets a parameter in arguments: at each of its places, and wherever else it is
// given. value is asked for what goes at each path.
func Fill(arguments jsonx.Value, name string, places []Place, value func(path string) jsonx.Value) jsonx.Value {
	wanted := spelling(name)
	arguments = Replace(arguments, func(path []string, given jsonx.Value) (jsonx.Value, bool) {
		if !wanted.isAt(path) {
			return given, false
		}
		filled := value(Place{Path: path}.String())
		if given.Kind == jsonx.Number && jsonx.IsNumber(filled.Text) { // no schema may be there to say so
			filled.Kind = jsonx.Number
		}
		return filled, true
	})
	for _, place := range places {
		arguments = place.set(arguments, 0, value)
	}
	return arguments
}

// set fills the place in v, which lies at Path[:depth].
func (p Place) set(v jsonx.Value, depth int, value func(path string) jsonx.Value) jsonx.Value {
	if v.Kind == jsonx.Array {
		return eachItem(v, func(item jsonx.Value) jsonx.Value { return p.set(item, depth, value) })
	}
	if v.Kind != jsonx.Object {
		return v
	}
	name := p.Path[depth]
	if depth == len(p.Path)-1 {
		// Any letter case, because encoding/json reads them all into one field.
		v.Members = slices.DeleteFunc(slices.Clone(v.Members), func(m jsonx.Member) bool { return strings.EqualFold(m.Name, name) })
		v.Set(name, value(p.String()))
		return v
	}
	inner := v.Get(name)
	if inner.Kind == jsonx.Absent || inner.Kind == jsonx.Null {
		if depth < p.from {
			return v
		}
		inner = jsonx.NewObject()
	}
	v.Set(name, p.set(inner, depth+1, value))
	return v
}

// Replace returns a copy of v with the members, at any depth, that change replaces.
// A path passes through arrays, and is valid only during the call.
func Replace(v jsonx.Value, change func(path []string, member jsonx.Value) (jsonx.Value, bool)) jsonx.Value {
	var walk func(v jsonx.Value, path []string) jsonx.Value
	walk = func(v jsonx.Value, path []string) jsonx.Value {
		v = eachItem(v, func(item jsonx.Value) jsonx.Value { return walk(item, path) })
		v.Members = slices.Clone(v.Members)
		for i := range v.Members {
			member := &v.Members[i]
			if changed, ok := change(append(path, member.Name), member.Value); ok {
				member.Value = changed
			} else {
				member.Value = walk(member.Value, append(path, member.Name))
			}
		}
		return v
	}
	return walk(v, nil)
}

func eachItem(v jsonx.Value, change func(jsonx.Value) jsonx.Value) jsonx.Value {
	v.Items = slices.Clone(v.Items)
	for i := range v.Items {
		v.Items[i] = change(v.Items[i])
	}
	return v
}
