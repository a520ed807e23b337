package guide

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/evidence"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/schema"
)

const (
	// fieldsAtOnce is how many fields one request reads. A small model loses its place among more.
	fieldsAtOnce = 12
	// maxSecondLooks is how many empty fields get a request of their own.
	maxSecondLooks = 8
	// shortAnswer is in words. A message that short means little without its question.
	shortAnswer = 3
)

// An act is what a message does, if it gives no answer.
type act string

const (
	informs  act = "informs or asks"
	agrees   act = "says yes"
	objects  act = "says no"
	declines act = "will not say"
	quits    act = "ends the chat"
)

func (a act) answersNothing() bool { return a == declines || a == quits }

// A finding is a value, with the words of the message that give it.
type finding struct {
	words string
	value jsonx.Value
}

// A reading is the search of one text for the form's answers.
type reading struct {
	step
	form *form
	text string
	// question is the guide's last message, and asked has the field that it was for.
	question string
	asked    []string
	sources  *evidence.Sources
	found    map[string]finding
}

// readMessage first asks for all fields at once, which seldom gives a wrong value but
// overlooks some. It then asks for each field that is still empty.
func (r *reading) readMessage(ctx context.Context, open []string) (act, error) {
	if r.isShortReply() {
		return r.readShortReply(ctx)
	}
	if err := r.readAll(ctx, r.form.givenFields()); err != nil {
		return "", err
	}
	if err := r.sortAlike(ctx); err != nil {
		return "", err
	}
	if err := r.dropContested(ctx, open); err != nil {
		return "", err
	}
	open = slices.DeleteFunc(open, r.has)
	open = slices.DeleteFunc(append(r.dropGuesses(), open...), func(name string) bool { return slices.Contains(r.asked, name) })
	does := informs
	if len(r.found) == 0 {
		var err error
		if does, err = r.classify(ctx); err != nil || does.answersNothing() {
			return does, err
		}
	}
	for _, name := range slices.DeleteFunc(slices.Concat(r.asked, open[:min(len(open), maxSecondLooks)]), r.has) {
		if err := r.lookAgain(ctx, name); err != nil {
			return "", err
		}
	}
	return does, nil
}

func (r *reading) has(name string) bool { return r.found[name].value.Kind != jsonx.Absent }

func (r *reading) isShortReply() bool {
	return len(r.asked) > 0 && len(strings.Fields(r.text)) <= shortAnswer
}

// readShortReply gives the field that was asked for the first choice of the words.
func (r *reading) readShortReply(ctx context.Context) (act, error) {
	does, err := r.classify(ctx)
	if err != nil || does.answersNothing() {
		return does, err
	}
	asked := r.asked[0]
	err = r.lookAgain(ctx, asked)
	taken := r.found[asked].words
	if rest := strings.Trim(strings.Replace(r.text, taken, "", 1), " .,!"); err != nil || rest == "" || evidence.IsYesOrNo(rest) {
		return does, err
	}
	err = r.readAll(ctx, slices.DeleteFunc(r.form.givenFields(), func(name string) bool { return name == asked }))
	maps.DeleteFunc(r.found, func(name string, f finding) bool {
		return name != asked && taken != "" && (strings.Contains(f.words, taken) || strings.Contains(taken, f.words))
	})
	r.dropGuesses(asked)
	return does, err
}

func (r *reading) readAll(ctx context.Context, fields []string) error {
	for names := range slices.Chunk(fields, fieldsAtOnce) {
		texts := append(slices.Clone(formExamples), "Fields:\n"+r.form.listing(names)+"\n\n"+r.message(names))
		answer, err := r.askAlone(ctx, formInstruction, texts, r.schemaOf(names))
		if err != nil {
			return err
		}
		for _, name := range names {
			if f, ok := r.findingIn(answer, name); ok {
				r.found[name] = f
			}
		}
	}
	return nil
}

// lookAgain asks for one field. A model that is asked so takes any words that might do, so it must then say whose they are.
func (r *reading) lookAgain(ctx context.Context, name string) error {
	names, text := []string{name}, r.message([]string{name})
	replies := slices.Contains(r.asked, name) && (r.isShortReply() || !r.form.isText(name))
	if replies {
		text = "Question: " + r.question + "\n" + text
	}
	answer, err := r.askAlone(ctx, fieldInstruction, append(slices.Clone(fieldExamples), text+"\n\nField:\n"+r.form.listing(names)), r.schemaOf(names))
	f, ok := r.findingIn(answer, name)
	if !ok {
		return err
	}
	if !replies || len(r.found) > 0 {
		if owner, err := r.owner(ctx, f.words); owner != name {
			return err
		}
	}
	for other, taken := range r.found {
		if strings.EqualFold(taken.words, f.words) {
			delete(r.found, other)
		}
	}
	r.found[name] = f
	return nil
}

// dropGuesses takes back the choices that rest only on a quote, and returns their fields for
// a second look. Among many fields, a model may pick a choice first and then quote anything.
func (r *reading) dropGuesses(except ...string) (names []string) {
	for _, name := range r.form.givenFields() {
		f, found := r.found[name]
		if !found || slices.Contains(except, name) || f.value.Kind != jsonx.Bool && !r.form.property(name).Has("enum") {
			continue
		}
		if _, err := r.sources.Check(evidence.Claim{Name: name, Value: f.value, Schema: r.form.schema}); err != nil {
			delete(r.found, name)
			names = append(names, name)
		}
	}
	return names
}

// dropContested lets words replace a text answer, or fill two text fields, only where the model says that they belong.
func (r *reading) dropContested(ctx context.Context, open []string) error {
	texts := slices.DeleteFunc(r.form.givenFields(), func(name string) bool { return !r.has(name) || !r.form.isText(name) })
	found := maps.Clone(r.found)
	for _, name := range texts {
		words := found[name].words
		if slices.Contains(open, name) && !slices.ContainsFunc(texts, func(other string) bool { return other != name && found[other].words == words }) {
			continue
		}
		owner, err := r.owner(ctx, words)
		if err != nil {
			return err
		}
		if owner != name {
			delete(r.found, name)
		}
	}
	return nil
}

// sortAlike checks the words of a field that has an empty twin, as start_date has end_date.
// A model tends to fill whichever comes first.
func (r *reading) sortAlike(ctx context.Context) error {
	for _, name := range r.form.givenFields() {
		f, found := r.found[name]
		twins := slices.DeleteFunc(r.form.givenFields(), func(other string) bool {
			_, taken := r.found[other]
			return !found || taken || !evidence.AreAlike(name, other) || !jsonx.Equal(r.form.kind(name), r.form.kind(other))
		})
		if len(twins) == 0 {
			continue
		}
		owner, err := r.owner(ctx, f.words)
		if err != nil {
			return err
		}
		if slices.Contains(twins, owner) {
			r.found[owner] = f
			delete(r.found, name)
		}
	}
	return nil
}

func (r *reading) owner(ctx context.Context, words string) (string, error) {
	all := r.form.givenFields()
	if len(all) == 1 {
		return all[0], nil
	}
	question := "Fields:\n" + r.form.listing(all) + "\n\nMessage: " + r.text + "\n\nWhich field do the words " + jsonx.NewString(words).String() + " belong in?"
	answer, err := r.askAlone(ctx, ownerInstruction, []string{question}, objectOf("field", oneOf(all...)))
	return answer.Get("field").Text, err
}

func (r *reading) classify(ctx context.Context) (act, error) {
	answer, err := r.askAlone(ctx, actInstruction, append(slices.Clone(actExamples), "Message: "+r.text),
		objectOf("user", oneOf(string(informs), string(agrees), string(objects), string(declines), string(quits))))
	return act(answer.Get("user").Text), err
}

// message tells the date only where a field needs it, since a model that knows it rewrites the user's dates.
func (r *reading) message(names []string) string {
	if slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(r.form.property(name).Get("format").Text, "date") }) {
		return "Today is " + r.sources.Today() + ".\nMessage: " + r.text
	}
	return "Message: " + r.text
}

// schemaOf lets each field be null. Text can only be an excerpt of the message, and any other value follows the excerpt that gives it.
func (r *reading) schemaOf(names []string) jsonx.Value {
	const definition = "excerpt_of_message"
	excerpt := objectWith("type", jsonx.NewString("string"))
	excerpt.Set(schema.ExcerptOf, jsonx.NewString(r.text))
	words, properties := objectWith("$ref", jsonx.NewString("#/$defs/"+definition)), jsonx.NewObject()
	for _, name := range names {
		given := words
		if !r.form.isText(name) {
			pair := objectWith("words", words)
			pair.Set("value", r.form.property(name))
			given = objectOfAll(pair)
		}
		properties.Set(name, objectWith("anyOf", jsonx.NewArray(objectWith("type", jsonx.NewString("null")), given)))
	}
	whole := r.form.withDefinitions(objectOfAll(properties))
	definitions := whole.Get("$defs")
	definitions.Set(definition, excerpt)
	whole.Set("$defs", definitions)
	return whole
}

func (r *reading) findingIn(answer jsonx.Value, name string) (finding, bool) {
	f := finding{answer.Get(name).Text, answer.Get(name)}
	if f.value.Has("words") {
		f = finding{f.value.Get("words").Text, f.value.Get("value")}
	}
	return f, f.value.Kind > jsonx.Null
}
