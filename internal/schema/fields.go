package schema

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"unicode"
)

// A field is a struct field as encoding/json sees it.
type field struct {
	reflect.StructField
	key              string
	optional, quoted bool
	rank             int // of fields with one key, the lowest wins and a tie hides both
}

func jsonFields(t reflect.Type) []field {
	all := collectFields([]reflect.Type{t}, false)
	var visible []field
	for i, f := range all {
		rival := func(g field) bool { return g.key == f.key && g.rank <= f.rank }
		if !slices.ContainsFunc(all[:i], rival) && !slices.ContainsFunc(all[i+1:], rival) {
			visible = append(visible, f)
		}
	}
	return visible
}

// collectFields lists the fields of the last struct in a chain of embedded ones.
func collectFields(chain []reflect.Type, optional bool) (fields []field) {
	for f := range chain[len(chain)-1].Fields() {
		tag, inner := f.Tag.Get("json"), indirect(f.Type)
		options := strings.Split(tag, ",")
		key, options := options[0], options[1:]
		if strings.ContainsFunc(key, outsideKey) {
			key = ""
		}
		pointer, embedded := f.Type.Kind() == reflect.Pointer, f.Anonymous && inner.Kind() == reflect.Struct
		switch {
		case tag == "-", !f.IsExported() && (!embedded || pointer):
		case embedded && key == "":
			if !slices.Contains(chain, inner) {
				fields = append(fields, collectFields(append(chain, inner), optional || pointer)...)
			}
		default:
			rank := 2 * len(chain)
			if key == "" {
				rank++
			}
			fields = append(fields, field{
				StructField: f,
				key:         cmp.Or(key, f.Name),
				optional:    optional || pointer || slices.Contains(options, "omitempty") || slices.Contains(options, "omitzero"),
				quoted:      slices.Contains(options, "string"),
				rank:        rank,
			})
		}
	}
	return fields
}

// outsideKey reports whether r makes encoding/json ignore a tag's name.
func outsideKey(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", r)
}
