package convention

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
)

// maxMenus is how many menus a message gets. Any more become text.
const maxMenus = 50

// richStart matches the start of an object or of a list of them, perhaps in a code fence.
var richStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("^\\s*(```(json)?\\s*)?(\\[\\s*)?\\{")
})

// MayBeRich reports whether a text that starts like this can turn out to be rich content.
func MayBeRich(start string) bool {
	start = strings.TrimSpace(start)
	const fence = "```json"
	return fence[:min(len(start), len(fence))] == start || richStart().MatchString(start) || richStart().MatchString(start+"{")
}

// Rich reads a text that is BotSharp's rich content as JSON: a message with a rich_type, a list
// of messages, or an object that has one under rich_content. It reports false for any other text.
func Rich(text string) (troupe.Message, bool) {
	if !richStart().MatchString(text) {
		return troupe.Message{}, false
	}
	if value, ok := parse(text); ok && slices.ContainsFunc(itemsOf(value), isRich) {
		return readMessages(itemsOf(value)), true
	}
	return troupe.Message{}, false
}

// Welcome reads a welcome template's text, whose messages need no rich_type. It need not be JSON.
func Welcome(text string) troupe.Message {
	if value, ok := parse(text); ok && (richStart().MatchString(text) || value.String() == "[]") {
		return readMessages(itemsOf(value))
	}
	return troupe.Message{Text: text}
}

// IsBrokenJSON reports whether a text starts as rich content does, and cannot be read.
func IsBrokenJSON(text string) bool {
	_, ok := parse(text)
	return !ok && richStart().MatchString(text)
}

// parse refuses JSON that has prose after it, which would be lost.
func parse(text string) (jsonx.Value, bool) {
	text = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(text), "```"))
	text = strings.TrimPrefix(strings.TrimPrefix(text, "```"), "json")
	value, err := jsonx.Parse([]byte(text))
	if err != nil {
		value, err = jsonx.Parse([]byte(trailingComma().ReplaceAllString(text, "$1$2")))
	}
	return value, err == nil
}

// trailingComma finds what BotSharp allows, and what a Liquid loop tends to leave.
var trailingComma = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`("(?:\\.|[^"\\])*")|,\s*([}\]])`)
})

func itemsOf(value jsonx.Value) []jsonx.Value {
	if value.Kind == jsonx.Array {
		return value.Items
	}
	return []jsonx.Value{value}
}

// A record gives up its members one by one, so that those which are left can be shown too.
type record struct{ members []jsonx.Member }

func recordOf(value jsonx.Value) *record { return &record{slices.Clone(value.Members)} }

// take removes the members with these names, in any case and with or without "_", and returns
// the first that holds something.
func (o *record) take(names ...string) (found jsonx.Value) {
	for _, name := range names {
		o.members = slices.DeleteFunc(o.members, func(m jsonx.Member) bool {
			is := strings.EqualFold(strings.ReplaceAll(m.Name, "_", ""), name)
			if is && isEmpty(found) {
				found = m.Value
			}
			return is
		})
	}
	return found
}

func isEmpty(v jsonx.Value) bool {
	return v.Kind == jsonx.Null || v.Text == "" && len(v.Items)+len(v.Members) == 0
}

func (o *record) text(names ...string) string { return textOf(o.take(names...)) }

func textOf(v jsonx.Value) string {
	switch {
	case isEmpty(v):
		return ""
	case v.Kind == jsonx.Array || v.Kind == jsonx.Object:
		return v.String()
	}
	return v.Text
}

// rest writes the members that are left, apart from those that only say how to draw or deliver.
func (o *record) rest() (lines []string) {
	o.take("type", "elementtype", "ishorizontal", "ispopup", "alignment", "textalignment", "htmltag", "recipient",
		"messagingtype", "fillpostback", "editor", "editorattributes")
	for _, m := range o.members {
		if !isEmpty(m.Value) {
			lines = append(lines, m.Name+": "+textOf(m.Value))
		}
	}
	return lines
}

func isRich(value jsonx.Value) bool {
	o := recordOf(value)
	return o.take("richtype").Kind == jsonx.String || o.take("richcontent").Kind == jsonx.Object ||
		recordOf(o.take("message")).take("richtype").Kind == jsonx.String
}

func readMessages(values []jsonx.Value) troupe.Message {
	var texts []string
	var menus []troupe.Menu
	for _, value := range values {
		if value.Kind != jsonx.Object {
			texts = append(texts, textOf(value))
			continue
		}
		o := recordOf(value)
		own := len(texts) // where the text of the innermost message is
		texts = append(texts, o.text("text"), o.text("content"))
		for _, wrapper := range []string{"richcontent", "message"} {
			if inner := o.take(wrapper); inner.Kind == jsonx.Object {
				o.members = append(o.members, inner.Members...)
				own, texts = len(texts), append(texts, o.text("text"))
			} else {
				texts = append(texts, textOf(inner))
			}
		}
		kind := strings.ToLower(o.text("richtype", "templatetype"))
		if strings.Contains(kind, "code") {
			texts[own] = "````" + o.text("language") + "\n" + texts[own] + "\n````"
		}
		for _, element := range itemsOf(o.take("elements", "products")) {
			menus = append(menus, readMenu(element, recordOf(element)))
		}
		menu := readMenu(value, o)
		menu.Multiple = strings.HasPrefix(kind, "multi")
		menus = append(menus, menu)
	}
	var m troupe.Message
	for _, menu := range menus {
		if part := menu.Part(); len(m.Parts) == maxMenus {
			texts = append(texts, part.Text)
		} else if menu.Title+menu.Text != "" || len(menu.Buttons) > 0 {
			m.Parts = append(m.Parts, part)
		}
	}
	m.Text = strings.Join(slices.Compact(slices.DeleteFunc(texts, func(s string) bool { return s == "" })), "\n\n")
	return m
}

func readMenu(value jsonx.Value, o *record) troupe.Menu {
	if value.Kind != jsonx.Object {
		return troupe.Menu{Title: textOf(value)}
	}
	menu := troupe.Menu{Title: o.text("title")}
	lines := []string{o.text("couponpremessage"), o.text("subtitle"), o.text("text")}
	for _, list := range []string{"quickreplies", "buttons", "options"} {
		for _, item := range itemsOf(o.take(list)) {
			b := recordOf(item)
			button := troupe.Button{Label: cmp.Or(b.text("title", "label", "text"), item.Text), Reply: b.text("payload", "value"), URL: b.text("url")}
			if menu.Buttons = append(menu.Buttons, button); b.text("type") == "phone_number" {
				menu.Buttons[len(menu.Buttons)-1] = troupe.Button{Label: button.Label, URL: "tel:" + button.Reply}
			}
			lines = append(lines, b.text("description"), b.text("postactiondisclaimer"))
		}
	}
	action := recordOf(o.take("defaultaction"))
	for _, button := range []troupe.Button{
		{Label: cmp.Or(menu.Title, "Choose"), Reply: cmp.Or(action.text("payload"), o.text("payload"))},
		{Label: cmp.Or(o.text("couponurlbuttontitle"), "Open"), URL: cmp.Or(o.text("couponurl", "url"), action.text("url"))},
		{Label: "Picture", URL: o.text("imageurl")},
	} {
		if button.Reply+button.URL != "" {
			menu.Buttons = append(menu.Buttons, button)
		}
	}
	menu.Buttons = slices.DeleteFunc(menu.Buttons, func(b troupe.Button) bool { return b == troupe.Button{} })
	menu.Text = strings.Join(slices.DeleteFunc(append(lines, o.rest()...), func(s string) bool { return s == "" }), "\n")
	return menu
}
