package botsharp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/workspace/internal/liquid/dotnet"
)

// languageOf returns the language to answer in. As in BotSharp, English asks for nothing.
func languageOf(turn *troupe.Turn) string {
	value, _ := lookUp(turn, languageKey)
	if value == "" {
		return ""
	}
	name, _ := languageName(value)
	return name
}

// languageName takes a code, or a few words of which one is a language. It refuses other
// text, which would otherwise get from a user into the instruction.
func languageName(value string) (name string, ok bool) {
	const mostWords, longest = 3, 40
	if culture, err := dotnet.FindCulture(value); err == nil {
		name = culture.Language + " (" + value + ")"
	} else {
		words := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(" ()-", r) })
		isWords := !strings.ContainsFunc(strings.Join(words, ""), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M) })
		isLanguage := func(word string) bool {
			return dotnet.IsLanguage(word) || slices.Contains(strings.Fields("unknown mandarin tagalog farsi bengali 简体中文 繁體中文"), strings.ToLower(word))
		}
		if len(value) > longest || len(words) > mostWords || !isWords || !isLanguage(value) && !slices.ContainsFunc(words, isLanguage) {
			return "", false
		}
		name = value
	}
	if first, _, _ := strings.Cut(strings.ToLower(name), " "); first == "english" || first == "unknown" {
		return "", true
	}
	return name, true
}

// translate puts an answer's menus, and if asked its text, into the conversation's language.
// A button still sends what it sent before. It returns false if the listener has gone.
func (a *botAgent) translate(ctx context.Context, turn *troupe.Turn, answer *troupe.Event, text bool, yield func(troupe.Event, error) bool) bool {
	language := languageOf(turn)
	if language == "" || turn.DryRun() {
		return true
	}
	var places []*string
	if text {
		places = append(places, &answer.Text)
	}
	answer.Parts = slices.Clone(answer.Parts)
	for i := range answer.Parts {
		if part := &answer.Parts[i]; part.Menu != nil {
			*part = part.Menu.Part() // a copy; the runner writes its text anew
			places = append(places, &part.Menu.Title, &part.Menu.Text)
			for j := range part.Menu.Buttons {
				button := &part.Menu.Buttons[j]
				if places = append(places, &button.Label); button.URL == "" {
					button.Reply = cmp.Or(button.Reply, button.Label)
				}
			}
		}
	}
	if places = slices.DeleteFunc(places, func(place *string) bool { return *place == "" }); len(places) == 0 {
		return true
	}
	usage, err := a.translateTexts(ctx, places, language)
	if answer.Usage = answer.Usage.Plus(usage); err == nil {
		return true
	}
	notice := "a part of the answer could not be translated into " + language + ", and is as it was written"
	return yield(troupe.Event{Type: troupe.EventNotice, Message: troupe.Message{Text: notice}, Meta: troupe.Meta{Lasting: true}}, nil)
}

// translateTexts changes all of the texts, or none.
func (a *botAgent) translateTexts(ctx context.Context, texts []*string, language string) (*troupe.Usage, error) {
	list := jsonx.NewArray()
	for _, text := range texts {
		list.Items = append(list.Items, jsonx.NewString(*text))
	}
	reply, err := a.ask(ctx, "Translate each text of this list into "+language+". Keep names, numbers, addresses and Markdown as they are. "+
		"Answer with only a JSON list of the translations, in the same order.\n\n"+list.String())
	if err != nil {
		return nil, err
	}
	var translated []string
	mended, err := jsonx.Mend(reply.Message().Text)
	if err != nil || reply.Finish == troupe.FinishLength || json.Unmarshal(mended, &translated) != nil || len(translated) != len(texts) || slices.Contains(translated, "") {
		return reply.Usage, errors.New("the reply is not the list")
	}
	for i, text := range texts {
		*text = translated[i]
	}
	return reply.Usage, nil
}
