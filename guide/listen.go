package guide

import (
	"context"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/evidence"
	"github.com/troupe/troupe/internal/jsonx"
)

// listen fills in the form from what is new since the guide last spoke.
func (v *interview) listen(ctx context.Context, s step) error {
	question, said, results := news(s.request.Messages)
	for i, text := range append([]string{said}, results...) {
		if v.heard[text] || text == "" || i == 0 && !v.sources.HasWords() { // before the user speaks, a history has only troupe's words
			continue
		}
		r := &reading{step: s, form: v.form, text: text, found: map[string]finding{}, sources: v.sources}
		var err error
		if i > 0 {
			err = r.readAll(ctx, v.open())
		} else {
			r.question, r.asked = question, slices.DeleteFunc(slices.Clone(v.lastAsked()), func(name string) bool { return v.form.field(name) == "" })
			v.act, err = r.readMessage(ctx, v.open())
		}
		if err != nil {
			return err
		}
		v.heard[text] = true
		v.take(r)
	}
	return nil
}

// news returns the guide's last message, and the user's words and the tools' results since.
func news(messages []troupe.Message) (question, said string, results []string) {
	for _, m := range messages {
		text := m.Text
		for _, part := range m.Parts {
			if text += "\n" + part.Text; strings.HasPrefix(part.MediaType, "text/") {
				text += strings.ToValidUTF8(string(part.Data), "")
			}
		}
		switch text = strings.TrimSpace(text); {
		case m.Role == troupe.RoleAssistant && len(m.Calls) == 0:
			question, said, results = text, "", nil
		case m.Role == troupe.RoleTool && !m.Error:
			results = append(results, text)
		case m.Role == troupe.RoleUser && m.Agent == "" && !m.Ephemeral:
			said = strings.TrimSpace(said + "\n" + text)
		}
	}
	return question, said, results
}

func (v *interview) open() []string { return unanswered(v.form.givenFields(), v.answers) }

// givenFields are those that the guide does not write itself.
func (f *form) givenFields() []string {
	return slices.DeleteFunc(slices.Clone(f.fields), f.isGenerated)
}

// take puts findings through the same checks as a call of take_turn. A field with nothing
// new gets a blank, which empties it if the message takes its answer back.
func (v *interview) take(r *reading) {
	artifact, quotes := jsonx.NewObject(), jsonx.NewObject()
	for _, name := range v.form.givenFields() {
		f, kept := r.found[name], v.answers.Get(name)
		if f.value.Kind == jsonx.Array && len(f.value.Items) > 0 { // the model has not seen the earlier entries
			f.value = jsonx.NewArray(merged(kept.Items, f.value.Items)...)
		}
		if laid := regroup(f.value.Text, v.form.property(name).Get("pattern").Text); laid != "" {
			f.value = jsonx.NewString(laid)
		}
		switch bare := evidence.IsYesOrNo(f.words); {
		case f.value.Kind == jsonx.Absent, bare && !slices.Contains(r.asked, name), jsonx.Equal(f.value, kept) && kept.Kind != jsonx.Bool,
			v.form.isText(name) && (bare && !strings.EqualFold(f.words, "none") || evidence.NamesOnly(f.words, name)):
			artifact.Set(name, jsonx.Value{Kind: jsonx.Null})
		default:
			artifact.Set(name, f.value)
			quotes.Set(name, jsonx.NewString(f.words))
		}
	}
	before, call := v.answers, objectWith("artifact", artifact)
	call.Set("quotes", quotes)
	v.fill(call)
	v.changed = v.changed || !jsonx.Equal(before, v.answers)
}

// merged adds entries to a list. One that starts like an earlier entry replaces it.
func merged(earlier, added []jsonx.Value) []jsonx.Value {
	key := func(entry jsonx.Value) string {
		if len(entry.Members) > 0 {
			entry = entry.Members[0].Value
		}
		return strings.ToLower(entry.String())
	}
	return append(slices.DeleteFunc(slices.Clone(earlier), func(old jsonx.Value) bool {
		return slices.ContainsFunc(added, func(entry jsonx.Value) bool { return key(entry) == key(old) })
	}), added...)
}
