package evidence

import (
	"regexp"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
)

// Keyword marks, in a schema, a field that the model writes itself.
const Keyword = "generated"

// maxBranches bounds the search of a schema, whose references may go round in circles.
const maxBranches = 256

// IsGenerated reports whether the model writes a field of an object's schema itself.
func IsGenerated(schema jsonx.Value, name string) bool {
	return field{root: schema, schema: schema}.member(name).isGenerated()
}

// A field is a place in a schema.
type field struct {
	name         string
	root, schema jsonx.Value
}

// branches returns the field's schema, with those that it refers to or combines.
func (f field) branches() []jsonx.Value {
	all := []jsonx.Value{f.schema}
	for i := 0; i < len(all) && i < maxBranches; i++ {
		if path, ok := strings.CutPrefix(all[i].Get("$ref").Text, "#"); ok {
			target := f.root
			for _, name := range strings.Split(path, "/")[1:] {
				target = target.Get(name)
			}
			all = append(all, target)
		}
		for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
			all = append(all, all[i].Get(keyword).Items...)
		}
	}
	return all
}

func (f field) get(path ...string) jsonx.Value {
	for _, value := range f.branches() {
		for _, name := range path {
			value = value.Get(name)
		}
		if value.Kind != jsonx.Absent {
			return value
		}
	}
	return jsonx.Value{}
}

func (f field) member(name string) field { return field{name, f.root, f.get("properties", name)} }

func (f field) item() field { return field{f.name, f.root, f.get("items")} }

func (f field) choices() (all []jsonx.Value) {
	for _, branch := range f.branches() {
		if all = append(all, branch.Get("enum").Items...); branch.Has("const") {
			all = append(all, branch.Get("const"))
		}
	}
	return all
}

var ownView = regexp.MustCompile(`(?i)\byour own (view|opinion|assessment|evaluation|judge?ment|feedback|summary|notes?)\b`)

// isGenerated also believes a description that asks the model for its own view.
func (f field) isGenerated() bool {
	if mark := f.get(Keyword); mark.Kind == jsonx.Bool {
		return mark.IsTrue()
	}
	return ownView.MatchString(f.get("description").Text)
}

var camelHump = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)

func (f field) nameWords() []word { return split(camelHump.ReplaceAllString(f.name, "$1 $2")) }

// topic returns the words by which a person would speak of the field.
func (f field) topic() []word {
	return slices.DeleteFunc(f.nameWords(), func(w word) bool { return fillers[w.text] || w.text == "number" })
}

var identifying = set(`name surname firstname lastname fullname username address street email mail phone telephone tel mobile cell fax
	id identifier number num no nr code zip zipcode postcode iban account card reference ref passport serial plate pin ssn sku order url`)

// identifies reports whether the field holds a name, an address or an identifier.
func (f field) identifies() bool {
	words := f.nameWords()
	if len(words) > 1 && (words[0].text == "number" || words[0].text == "num" || words[0].text == "no") { // a count
		return false
	}
	return has(words, identifying) || f.get("pattern").Text != "" || f.get("format").Text != ""
}

var codes = set("phone telephone tel fax id number num nr zip zipcode postcode iban ssn pin")

// isCode reports whether the field holds one identifier, such as a phone number or an order's.
func (f field) isCode() bool {
	words := f.nameWords()
	return f.identifies() && codes[at(words, len(words)-1).text]
}

var birth = regexp.MustCompile(`(?i)birth|born|\bdob\b|naissance|geburt|nacimiento|nasci`)

func (f field) isBirth() bool { return birth.MatchString(f.name + " " + f.get("description").Text) }
