// Package callsyntax describes, as data, how models write tool calls in text.
//
//	syntax := callsyntax.Find("hermes", "")
//	text := syntax.Write(calls, tools, 0)
//
// A [Layout] is the one spelling that is taught, written into histories and
// enforced by a grammar. A [Markup] is all that the parser accepts.
package callsyntax

import "slices"

// A Syntax is one format of calls.
type Syntax struct {
	ID string
	// Variant names the layout of one generation of models. All variants of a
	// format are read alike.
	Variant string
	Layout  Layout
	Markup  Markup
	Result  Result
	// Special says that the markers are control tokens, which a server may leave out of its text.
	Special bool
}

// A Layout spells the calls of a reply, white space included:
//
//	calls = Open call {Separator call} Close
//	call  = BeforeName NAME AfterName arguments AfterCall
type Layout struct {
	Open, Separator, Close           string
	BeforeName, AfterName, AfterCall string
	// Numbered puts a colon and a count after the name.
	Numbered  bool
	Arguments Notation
	// Wrapper is a key that JSON arguments may stand under, unless the tool has
	// a parameter of that name. They may always stand without it.
	Wrapper string
	// Quote stands at both ends of a string in the Gemma notation.
	Quote string
	// In the Tags notation each argument is BeforeKey KEY AfterKey VALUE AfterValue.
	// AfterJSONKey, if set, replaces AfterKey for a value that is no string.
	BeforeKey, AfterKey, AfterJSONKey, AfterValue string
}

// A Notation is a way to write arguments.
type Notation int

// The notations.
const (
	// JSON is {"a": "x", "b": [true, null]}.
	JSON Notation = iota
	// Python is a="x", b=[True, None]. The parentheses belong to the layout.
	Python
	// Gemma is {a:QxQ,b:[true,null]}, where Q is the layout's Quote and nothing is escaped.
	Gemma
	// Tags has a string as it is, with nothing escaped, and other values as JSON.
	Tags
)

// Markup lists the markers that the parser looks for.
type Markup struct {
	Family Family
	// Section, if it has markers, stands around a reply's calls.
	Section, Call Pair
	// Loose, if set, is how a call begins outside of a section. Such a call must
	// name an offered tool, because its marker may be ordinary text.
	Loose string
	// Unmarked lets the whole reply be calls with no marker, if it names an offered tool.
	Unmarked bool
	// Attribute says that the name is an attribute of the call's tag.
	Attribute bool
	// NamePrefix may stand before the name, and NameEnd after it.
	NamePrefix string
	NameEnd    []string
	// CallID may follow the name, with an id.
	CallID string
	// Key and Value mark an argument of the Tagged family. If Value has no
	// opener, the key is an attribute of Key's.
	Key, Value Pair
	// Stop, straight after a call, ends the model's turn. What follows is made up.
	Stop []string
	// Reasoning marks reasoning, as <think> does in every format.
	Reasoning Pair
}

// A Pair is the spellings of an opening and of a closing marker. A marker that
// ends in a letter is not found at the start of a longer word.
type Pair struct{ Open, Close []string }

// A Family is what stands between the markers of a call.
type Family int

// The families.
const (
	// Objects is JSON objects with a name and arguments, alone or in a list.
	Objects Family = iota
	// Named is a name and then its arguments.
	Named
	// ObjectsOrNamed is either of those.
	ObjectsOrNamed
	// Tagged is a name and then keys and values between markers.
	Tagged
	// Expressions is a list of Python calls.
	Expressions
	// Channels is Harmony's messages, whose headers say what each is.
	Channels
)

// ToolName stands for the tool's name in [Result.Open].
const ToolName = "{{name}}"

// A Result is the wrapper of a tool's result.
type Result struct {
	Open, Close string
	// Markers are what a result must not hold, beside those of calls.
	Markers []string
	// Reminder follows the last result of a message.
	Reminder string
}

// Opener returns the first marker of a reply's calls, where a grammar can take over.
// The layout begins with it, unless the format is Unmarked and its layout has no marker.
func (s *Syntax) Opener() string { return slices.Concat(s.Markup.Section.Open, s.Markup.Call.Open)[0] }

// Closer returns the marker that answers Opener, or "" if there is none.
func (s *Syntax) Closer() string {
	return slices.Concat(s.Markup.Section.Close, s.Markup.Call.Close, []string{""})[0]
}

// add takes on the spellings of another pair.
func (p *Pair) add(other Pair) {
	union := func(known, more []string) []string {
		return append(known, slices.DeleteFunc(more, func(m string) bool { return slices.Contains(known, m) })...)
	}
	p.Open, p.Close = union(p.Open, other.Open), union(p.Close, other.Close)
}
