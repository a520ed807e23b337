// Package jsonx reads JSON as models write it, and rewrites JSON without losing
// the order of keys or the digits of numbers.
//
//	strict, err := jsonx.Mend("{city: 'Paris', days: 3,}")
//	...
//	args, err := jsonx.Parse(strict)
//	...
//	args.Delete("days")
//	args.Set("unit", jsonx.NewString("celsius"))
//	out := args.Append(nil) // {"city":"Paris","unit":"celsius"}
package jsonx

import (
	"iter"
	"slices"
	"strconv"
)

// A Kind is the type of a JSON value.
type Kind uint8

// The kinds of value. Absent is the kind of the zero Value.
const (
	Absent Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

// A Value is a JSON value whose objects keep their order. The zero Value stands
// for a member that is absent, and is written as null.
//
// Set and Delete never change a copy of the Value; writing to an element of
// Items or Members does, as with any slice.
type Value struct {
	Kind    Kind
	Text    string   // a String's decoded text, a Number as written, or a Bool's "true" or "false"
	Items   []Value  // of an Array
	Members []Member // of an Object
}

// A Member is a name and its value in an object.
type Member struct {
	Name  string
	Value Value
}

// NewString returns s as a JSON string.
func NewString(s string) Value { return Value{Kind: String, Text: s} }

// NewBool returns b as a JSON boolean.
func NewBool(b bool) Value { return Value{Kind: Bool, Text: strconv.FormatBool(b)} }

// NewInt returns n as a JSON number.
func NewInt(n int64) Value { return Value{Kind: Number, Text: strconv.FormatInt(n, 10)} }

// NewArray returns an array of items.
func NewArray(items ...Value) Value { return Value{Kind: Array, Items: items} }

// NewObject returns an object of members.
func NewObject(members ...Member) Value { return Value{Kind: Object, Members: members} }

// IsTrue reports whether v is the boolean true.
func (v Value) IsTrue() bool { return v.Kind == Bool && v.Text == "true" }

// Get returns the named member, or the zero Value, so that calls can be chained.
// Of repeated names the last counts, as in encoding/json.
func (v Value) Get(name string) Value {
	if i := v.index(name); i >= 0 {
		return v.Members[i].Value
	}
	return Value{}
}

// Has reports whether v has the named member.
func (v Value) Has(name string) bool { return v.index(name) >= 0 }

func (v Value) index(name string) int {
	i := len(v.Members) - 1
	for i >= 0 && v.Members[i].Name != name {
		i--
	}
	return i
}

// Set replaces the named member in its place, or adds it last. It makes v an
// object. It copies the members, so build a large object by appending to Members.
func (v *Value) Set(name string, value Value) {
	members := append(make([]Member, 0, len(v.Members)+1), v.Members...)
	if i := v.index(name); i >= 0 {
		members[i].Value = value
	} else {
		members = append(members, Member{name, value})
	}
	*v = NewObject(members...)
}

// Delete removes the named member, if there is one.
func (v *Value) Delete(name string) {
	if v.Has(name) {
		v.Members = slices.DeleteFunc(slices.Clone(v.Members), func(m Member) bool { return m.Name == name })
	}
}

// All yields the members of an object in order.
func (v Value) All() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for _, m := range v.Members {
			if !yield(m.Name, m.Value) {
				return
			}
		}
	}
}

// Append appends v to dst as compact JSON.
func (v Value) Append(dst []byte) []byte {
	switch v.Kind {
	case Bool, Number:
		return append(dst, v.Text...)
	case String:
		return AppendString(dst, v.Text)
	case Array:
		dst = append(dst, '[')
		for i := range v.Items {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = v.Items[i].Append(dst)
		}
		return append(dst, ']')
	case Object:
		dst = append(dst, '{')
		for i := range v.Members {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = append(AppendString(dst, v.Members[i].Name), ':')
			dst = v.Members[i].Value.Append(dst)
		}
		return append(dst, '}')
	default:
		return append(dst, "null"...)
	}
}

// String returns v as compact JSON.
func (v Value) String() string { return string(v.Append(nil)) }

// MarshalJSON returns v as compact JSON.
func (v Value) MarshalJSON() ([]byte, error) { return v.Append(nil), nil }

// UnmarshalJSON parses data into v.
func (v *Value) UnmarshalJSON(data []byte) (err error) {
	*v, err = Parse(data)
	return err
}
