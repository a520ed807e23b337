package guide

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"unicode"

	"github.com/troupe/troupe/internal/evidence"
	"github.com/troupe/troupe/internal/jsonx"
)

// fill takes from a call the answers that fit the form and that the user has given, and
// empties the fields that the user has taken back. It says what is wrong with the rest.
func (d *draft) fill(call jsonx.Value) (problems []string) {
	update, quotes := decoded(call.Get("artifact")), decoded(call.Get("quotes"))
	beside := jsonx.NewObject(slices.Concat(d.answers.Members, update.Members)...)
	padding := map[string]bool{}
	claim := func(name string) evidence.Claim {
		field := d.form.field(name)
		quote := cmp.Or(quotes.Get(name).Text, quotes.Get(field).Text)
		if padding[quote] {
			quote = ""
		}
		return evidence.Claim{
			Name: field, Schema: d.form.schema, Quote: quote,
			Kept: d.answers.Get(field), Beside: beside, Since: max(d.before.FormSince, d.emptied[field]),
		}
	}
	for name, value := range update.All() { // words that are given for an invention support nothing else
		c := claim(name)
		if c.Value = value; c.Quote != "" && c.Name != "" && value.Text != "" && !d.isGiven(c) {
			padding[c.Quote] = true
		}
	}
	if update.Kind > jsonx.Null && update.Kind != jsonx.Object {
		problems = append(problems, "artifact must be an object of fields and their values.")
	}
	for name, value := range update.All() {
		if problem := d.answer(name, value, claim(name)); problem != "" {
			problems = append(problems, "In artifact: "+problem)
		}
	}
	for _, name := range decoded(call.Get("clear")).Items {
		if c := claim(name.Text); !d.empty(c) {
			problems = append(problems, "In clear: "+c.Name+" is kept. If the user took it back, give their exact words in quotes.")
		}
	}
	return problems
}

// decoded reads a value that was encoded twice.
func decoded(value jsonx.Value) jsonx.Value {
	if value.Kind == jsonx.String {
		if text, err := jsonx.Mend(value.Text); err == nil {
			value, _ = jsonx.Parse(text)
		}
	}
	return value
}

// answer takes one field's value, and returns what the model should hear about it.
func (d *draft) answer(name string, value jsonx.Value, c evidence.Claim) (problem string) {
	var err error
	if c.Value, err = d.form.check(name, value); err != nil {
		// A value that the user never gave is no failed answer of theirs.
		if c.Value = value; c.Name != "" && d.isGiven(c) {
			if d.failures[c.Name]++; d.failures[c.Name] >= maxFailures {
				return ""
			}
		} else if c.Name != "" && !d.doubt(c.Name, value) {
			return ""
		}
		return err.Error() + ". Put what the user said into that form; if they never said it, leave the field out."
	}
	if c.Value.Kind == jsonx.Absent { // models pad their calls with blanks, and their quotes too
		c.Quote = ""
		d.empty(c)
		return ""
	}
	c.Since = max(c.Since, d.replaced[replacedKey(c.Name, c.Value)])
	supported, err := d.sources.Check(c)
	if err == nil {
		d.keep(c.Name, supported)
		delete(d.invented, c.Name)
		return ""
	}
	// What is left of a list or an object must not cost an earlier answer.
	if part, invalid := d.form.check(name, supported); invalid == nil && supported.Kind != jsonx.Absent && (c.Kept.Kind == jsonx.Absent || len(part.Items) > len(c.Kept.Items)) {
		d.keep(c.Name, part)
	}
	switch {
	case !d.doubt(c.Name, c.Value):
		return ""
	case d.sources.HasPicture():
		return err.Error() + ". If you read it in their file, leave it out for now, and ask them whether it is right."
	}
	return err.Error() + ". If their words mean that, give just those words in quotes. Otherwise leave it out, and ask them."
}

func (d *draft) isGiven(c evidence.Claim) bool {
	_, err := d.sources.Check(c)
	return err == nil
}

func (d *draft) keep(field string, value jsonx.Value) {
	earlier, _ := jsonx.Parse(d.before.Artifact)
	if key := replacedKey(field, earlier.Get(field)); earlier.Has(field) && !d.form.isGenerated(field) {
		if d.replaced[key] = d.seq; key == replacedKey(field, value) {
			delete(d.replaced, key)
		}
	}
	d.answers.Set(field, value)
	delete(d.failures, field)
}

// replacedKey names a field's value, whatever its case and punctuation.
func replacedKey(field string, value jsonx.Value) string {
	words := strings.FieldsFunc(strings.ToLower(value.String()), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return fmt.Sprintf("%s %08x", field, crc32.ChecksumIEEE([]byte(strings.Join(words, ""))))
}

// doubt records a value that the user has not given, and reports whether it is the field's
// first in this turn. A model that insists is not told twice.
func (d *draft) doubt(field string, value jsonx.Value) bool {
	d.invented[field] = append(d.invented[field], value)
	return len(d.invented[field]) == 1
}

// empty reports whether the field is rid of the answer that it had before this turn.
func (d *draft) empty(c evidence.Claim) bool {
	if earlier, _ := jsonx.Parse(d.before.Artifact); c.Kept.Kind == jsonx.Absent || !jsonx.Equal(c.Kept, earlier.Get(c.Name)) {
		return true
	}
	if !d.sources.Withdraws(c) {
		return false
	}
	d.answers.Delete(c.Name)
	d.emptied[c.Name] = d.seq
	return true
}

func (d *draft) inventedFields() []string {
	return slices.DeleteFunc(slices.Clone(d.form.fields), func(name string) bool { return d.invented[name] == nil })
}

// unsupported names the empty fields for which the model has made up a value, in any turn.
func (d *draft) unsupported() []string {
	return slices.DeleteFunc(unanswered(d.form.fields, d.answers), func(name string) bool {
		return d.invented[name] == nil && !slices.Contains(d.before.Unsupported, name) || d.emptied[name] > 0
	})
}

// owed names the fields that the guide must ask for before it ends, because the model made
// them up in this turn. An optional one is asked for once.
func (d *draft) owed() []string {
	required := d.form.missing(d.answers)
	return slices.DeleteFunc(unanswered(d.inventedFields(), d.answers), func(name string) bool {
		return !slices.Contains(required, name) && (slices.Contains(d.before.Unsupported, name) || d.emptied[name] > 0)
	})
}

func (d *draft) repeatsInvention(message string) bool {
	for field, values := range d.invented {
		if evidence.Mentions(message, evidence.Claim{Name: field, Schema: d.form.schema, Value: jsonx.NewArray(values...), Kept: d.answers.Get(field)}) {
			return !d.sources.HasPicture()
		}
	}
	return false
}

// question asks for a field when the model will not. It has only the form's own words, so
// that it is in the form's language.
func (d *draft) question() string {
	name := append(d.owed(), d.inventedFields()...)[0]
	label := []rune(cmp.Or(d.form.schema.Get("properties").Get(name).Get("title").Text, strings.ReplaceAll(name, "_", " ")))
	return strings.ToUpper(string(label[:1])) + string(label[1:]) + "?"
}
