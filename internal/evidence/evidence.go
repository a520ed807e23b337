// Package evidence tells what a user said, or a tool returned, from what a model made up.
//
//	sources := evidence.Of(ctx, turn)
//	kept, err := sources.Check(evidence.Claim{Name: "guests", Value: two, Schema: form, Quote: "me and my wife"})
//
// A value needs no quote if it can be verified mechanically. Otherwise a date, a time, a
// small number, a yes or no, a choice or a sentence may be a reading of quoted words. A
// name, an address or an identifier never is.
package evidence

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
)

// A Claim is a model's value for one field.
type Claim struct {
	Name  string
	Value jsonx.Value
	// Schema is that of the object which has the field. It may be absent.
	Schema jsonx.Value
	// Quote is what the model gives as the words behind the value. It may be empty.
	Quote string
	// Kept is the field's earlier value, whose parts need no evidence again.
	Kept jsonx.Value
	// Beside has the object's other values. Words that only give a name or an identifier in it support no reading.
	Beside jsonx.Value
	// Since is a seq. Words before it count only if later ones refer back to them.
	Since int64
}

// Check returns the supported part of a claim's value: all of it, a list or an object
// without some of its parts, or nothing. Unless it is all, the error tells the model why.
func (s *Sources) Check(c Claim) (supported jsonx.Value, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.catchUp()
	key := fmt.Sprintf("%q %s %q %s %s %d %d", c.Name, c.Value, c.Quote, c.Kept, c.Beside, c.Since, len(s.passages))
	if v, ok := s.verdicts[key]; ok {
		return v.supported, v.err
	}
	if supported, err = s.check(c); err != nil && s.readOlder() {
		supported, err = s.check(c)
	}
	s.verdicts[key] = verdict{supported, err}
	return supported, err
}

type verdict struct {
	supported jsonx.Value
	err       error
}

// Given returns the members of an object, such as a router's args, that are supported in
// full. quotes has the model's quotes under the same names.
func (s *Sources) Given(values, quotes jsonx.Value) jsonx.Value {
	given := jsonx.NewObject()
	for name, value := range values.All() {
		if _, err := s.Check(Claim{Name: name, Value: value, Quote: quotes.Get(name).Text, Beside: values}); err == nil {
			given.Members = append(given.Members, jsonx.Member{Name: name, Value: value})
		}
	}
	return given
}

func (s *Sources) check(c Claim) (jsonx.Value, error) {
	k := checker{Claim: c, passages: s.passages}
	recent := slices.DeleteFunc(slices.Clone(s.passages), func(p *passage) bool { return p.seq < c.Since && p.kind != state })
	k.quote = quoteIn(recent, c.Quote)
	if (k.quote == nil || !has(k.quote.words(), pointingBack)) && !slices.ContainsFunc(recent, func(p *passage) bool { return p.kind == typed && has(p.words(), referringBack) }) {
		k.passages = recent
	}
	for name, value := range c.Beside.All() {
		if other := (field{name: name}); k.quote != nil && name != c.Name && (other.isCode() || has(other.nameWords(), personal)) {
			k.quote.taken = append(k.quote.taken, split(name+" number "+value.Text)...)
		}
	}
	supported := k.prune(c.Value, c.Kept, field{root: c.Schema, schema: c.Schema}.member(c.Name))
	if len(k.faults) == 0 {
		return supported, nil
	}
	text := "the user has not said " + strings.Join(k.faults[:min(len(k.faults), 5)], ", nor ")
	if k.quote == nil && strings.TrimSpace(c.Quote) != "" {
		text += "; the quote is not in their words either"
	}
	if k.dated {
		text += "; today is " + s.Today()
	}
	return supported, errors.New(text)
}

// Mentions reports whether a reply repeats a part of a claim's value that Kept lacks. A reply
// that lists several of the field's choices only offers them.
func Mentions(reply string, c Claim) bool {
	p, old := &passage{text: reply}, leaves(c.Kept)
	offered := slices.DeleteFunc(field{root: c.Schema, schema: c.Schema}.member(c.Name).choices(), func(choice jsonx.Value) bool {
		return p.count(split(choice.Text)) == 0
	})
	return len(offered) < 2 && slices.ContainsFunc(leaves(c.Value), func(leaf jsonx.Value) bool {
		if leaf.Kind == jsonx.Bool || holds(old, leaf) {
			return false
		}
		if m, ok := readMoment(leaf.Text); ok && m.dated {
			return m.isNamedIn(p.spoken(), func(int) bool { return true })
		} else if ok {
			return m.isTimeIn(p.spoken())
		}
		return p.count(split(leaf.Text)) > 0
	})
}

// A checker judges one claim.
type checker struct {
	Claim
	passages []*passage
	// quote is nil unless the claim's quote is in the passages.
	quote  *quotation
	faults []string
	dated  bool
}

func (k *checker) prune(value, kept jsonx.Value, f field) jsonx.Value {
	isLeaf := len(value.Items)+len(value.Members) == 0
	switch {
	case f.isGenerated(), jsonx.Equal(value, kept), isLeaf && k.supports(value, f):
		return value
	case isLeaf:
		k.faults = append(k.faults, fmt.Sprintf("%.60s for %.60s", value, f.name))
		return jsonx.Value{}
	}
	pruned := jsonx.Value{Kind: value.Kind}
	for _, item := range value.Items {
		if item = k.prune(item, likeness(kept.Items, item), f.item()); item.Kind != jsonx.Absent {
			pruned.Items = append(pruned.Items, item)
		}
	}
	whole := true
	for name, member := range value.All() {
		if member = k.prune(member, kept.Get(name), f.member(name)); member.Kind != jsonx.Absent {
			pruned.Members = append(pruned.Members, jsonx.Member{Name: name, Value: member})
		} else if holds(f.get("required").Items, jsonx.NewString(name)) {
			whole = false
		}
	}
	if !whole || len(pruned.Items)+len(pruned.Members) == 0 {
		return jsonx.Value{}
	}
	return pruned
}

// likeness returns the earlier entry of a list that an entry repeats or adds to.
func likeness(earlier []jsonx.Value, entry jsonx.Value) jsonx.Value {
	for _, old := range earlier {
		changed := slices.ContainsFunc(old.Members, func(m jsonx.Member) bool { return !jsonx.Equal(m.Value, entry.Get(m.Name)) })
		if jsonx.Equal(old, entry) || len(old.Members) > 0 && !changed {
			return old
		}
	}
	return jsonx.Value{}
}

var personal = set("name surname email nombre")

var quantity = regexp.MustCompile(`^-?(0|[1-9]\d{0,2}|\d+\.\d{1,2})$`)

func (k *checker) supports(leaf jsonx.Value, f field) bool {
	text := strings.TrimSpace(leaf.Text)
	choices := f.choices()
	m, isMoment := readMoment(text)
	switch lower := strings.ToLower(text); {
	case leaf.Kind == jsonx.Null, leaf.Kind == jsonx.String && text == "", len(choices) == 1 && f.get("const").Kind != jsonx.Absent:
		return true
	case leaf.Kind == jsonx.Array, leaf.Kind == jsonx.Object:
		return k.supportsAnswer(false, f)
	case lower == "true", lower == "false", len(choices) > 0 && (lower == "yes" || lower == "no"):
		return k.supportsAnswer(lower == "true" || lower == "yes", f)
	case leaf.Kind == jsonx.Number, quantity.MatchString(text):
		return k.supportsNumber(text, f)
	case isMoment:
		k.dated = k.dated || m.dated
		return k.supportsMoment(m, f) || k.said(func(p *passage) bool { return p.count(split(text)) > 0 })
	case len(choices) > 0:
		return k.supportsChoice(text, choices, f)
	}
	first, last, _ := strings.Cut(strings.ReplaceAll(text, "–", "-"), "-") // "14:00-16:00"
	from, _ := readMoment(strings.TrimSpace(first))
	to, _ := readMoment(strings.TrimSpace(last))
	return k.supportsText(text, f) || from.timed && to.timed && k.supportsMoment(from, f) && k.supportsMoment(to, f)
}

// said reports whether a passage passes a test, other than by echoing a call's arguments.
func (k *checker) said(test func(*passage) bool) bool {
	for _, p := range slices.Backward(k.passages) {
		if test(p) && (p.arguments == nil || !test(p.arguments)) {
			return true
		}
	}
	return false
}

// agreed reports whether the user said yes to a proposal that passes a test.
func (k *checker) agreed(test func(*passage) bool) bool {
	return slices.ContainsFunc(k.passages, func(p *passage) bool { return p.agrees() && test(p.question) })
}

func leaves(value jsonx.Value) (all []jsonx.Value) {
	if value.Text != "" {
		return []jsonx.Value{value}
	}
	for _, item := range value.Items {
		all = append(all, leaves(item)...)
	}
	for _, member := range value.All() {
		all = append(all, leaves(member)...)
	}
	return all
}

func holds(values []jsonx.Value, value jsonx.Value) bool {
	return slices.ContainsFunc(values, func(v jsonx.Value) bool { return jsonx.Equal(v, value) })
}
