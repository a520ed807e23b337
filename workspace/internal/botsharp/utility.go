package botsharp

import (
	"context"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/workspace/internal/botsharp/convention"
	"github.com/troupe/troupe/workspace/internal/source"
)

// A utilityItem names a function, a template or both in the Utility Assistant's folder.
type utilityItem struct {
	function, template string
	when               func(troupe.State) bool
	at                 *conf.Value
}

// A utilityEntry is an agent's utility, in whichever shape it was written.
type utilityEntry struct {
	name  string
	items []utilityItem
	// whole is set, in place of items, for one of the workspace's own utilities.
	whole    *troupe.Utility
	disabled bool
}

func (l *Library) linkUtilities(a *botAgent) {
	var entries []utilityEntry
	a.Check(func() {
		for _, value := range slices.Concat(a.listed.List(), namesIn(a.skills)) {
			entry := l.readUtilityEntry(a.File, value)
			i := slices.IndexFunc(entries, func(other utilityEntry) bool { return strings.EqualFold(other.name, entry.name) })
			switch {
			case entry.name == "":
			case i < 0:
				entries = append(entries, entry)
			case entries[i].disabled:
				entries[i] = entry
			case !entry.disabled:
				entries[i].items = append(entries[i].items, entry.items...)
			}
		}
	})
	for _, entry := range entries {
		utility := entry.whole
		if utility == nil {
			utility = l.gatherUtility(a, entry)
		}
		if a.Utilities = append(a.Utilities, utility); entry.disabled {
			a.Disabled = append(a.Disabled, entry.name)
		}
	}
}

// readUtilityEntry reads a name, {name, functions, templates} or {name, items}. An entry
// that cannot be used has no name.
func (l *Library) readUtilityEntry(f *source.File, value *conf.Value) (entry utilityEntry) {
	name := value
	var when func(troupe.State) bool
	if value.IsMapping() {
		keys := value.Section()
		name, entry.disabled, when = keys.Get("name"), keys.Get("disabled").Bool(), readVisibility(l.protected, f, keys)
		for _, function := range namesIn(keys.Get("functions")) {
			entry.items = append(entry.items, utilityItem{function: function.Word(), when: when, at: function})
		}
		for _, template := range namesIn(keys.Get("templates")) {
			entry.items = append(entry.items, utilityItem{template: template.Word(), when: when, at: template})
		}
		for _, item := range keys.Get("items").List() {
			own := item.Section()
			entry.items = append(entry.items, utilityItem{own.Get("function_name").Word(), own.Get("template_name").Word(), both(when, readVisibility(l.protected, f, own)), item})
			skipKeys(own, "description")
		}
		skipKeys(keys, "category")
	}
	entry.name = convention.UtilityName(name.Word())
	function := convention.UtilityFunction(name.Word())
	switch whole, err := l.loader.Utilities.Find(name.Word()); {
	case entry.name == "":
		value.Warnf(`the utility is left out, since it has no "name"; add one`)
	case len(entry.items) > 0:
	case function != "" && (err != nil || l.loader.Utilities.Files[whole.Name] == ""):
		entry.items = []utilityItem{{function: function, when: when, at: value}}
		if len(convention.Match(function+".fn", templateNames(l.utilityFolder().templates))) > 0 {
			entry.items[0].template = function + ".fn"
		}
	case err == nil:
		conditional := *whole
		conditional.When = both(whole.When, when)
		entry.name, entry.whole = whole.Name, &conditional
	default:
		value.Warnf("%v; the agent runs without it", err)
		entry.name = ""
	}
	return entry
}

// utilityFolder holds the parts that utilities name.
func (l *Library) utilityFolder() *botFolder {
	all := &botFolder{}
	for _, folder := range l.folders {
		if folder.holdsUtilities() {
			all.functions, all.templates = append(all.functions, folder.functions...), append(all.templates, folder.templates...)
		}
	}
	return all
}

// A promptPart is a utility's template, and when it is shown.
type promptPart struct {
	prompt troupe.Prompt
	when   func(troupe.State) bool
}

func (l *Library) gatherUtility(a *botAgent, entry utilityEntry) *troupe.Utility {
	utility := &troupe.Utility{Name: entry.name, ModelMiddleware: []troupe.ModelMiddleware{onRequest(a.library.offer)}}
	folder := a.library.utilityFolder()
	var parts []promptPart
	for _, item := range entry.items {
		if tool := l.utilityTool(item, folder); tool != nil && !slices.ContainsFunc(a.Tools, func(own *troupe.Tool) bool { return own.Name == tool.Name }) {
			utility.Tools = append(utility.Tools, tool)
		}
		if prompt := l.utilityPrompt(a, item, folder); prompt != nil {
			parts = append(parts, promptPart{prompt, item.when})
		}
	}
	utility.Prompt = func(ctx context.Context, turn *troupe.Turn) (string, error) {
		var texts []string
		for _, part := range parts {
			if part.when != nil && !part.when(turn.State()) {
				continue
			}
			text, err := part.prompt(ctx, turn)
			if err != nil {
				return "", err
			}
			if text != "" && !slices.Contains(texts, text) {
				texts = append(texts, text)
			}
		}
		return strings.Join(texts, "\n"), nil
	}
	return utility
}

// utilityTool takes a function's file, or else its implementation as that is worded.
func (l *Library) utilityTool(item utilityItem, folder *botFolder) *troupe.Tool {
	if item.function == "" {
		return nil
	}
	var names []string
	for _, function := range folder.functions {
		names = append(names, function.name)
	}
	var tool *troupe.Tool
	if i := item.match(item.function, names); i >= 0 {
		tool = folder.functions[i].tool
	} else if found, ok := l.findImplementation(item.function, item.at.Warnf); ok {
		tool = found.tool
	}
	switch {
	case tool == nil:
		item.at.Warnf("the function %.80q is left out, since the Utility Assistant has no file for it; also load the workspace that has it", item.function)
	case item.when != nil:
		conditional := *tool
		conditional.When = both(tool.When, item.when)
		l.functions[&conditional] = l.functions[tool]
		return &conditional
	}
	return tool
}

// utilityPrompt takes a template's file, or else the prompt of the built-in that it is for.
func (l *Library) utilityPrompt(a *botAgent, item utilityItem, folder *botFolder) troupe.Prompt {
	if item.template == "" {
		return nil
	}
	if i := item.match(strings.TrimSuffix(item.template, ".liquid"), templateNames(folder.templates)); i >= 0 {
		template := folder.templates[i]
		if a.walk(template, func(*botTemplate) {}); template.fault != nil {
			return nil
		}
		return func(_ context.Context, turn *troupe.Turn) (string, error) {
			return a.renderOrSkip(template, turn, nil), nil
		}
	}
	for _, u := range l.implementers(func(path string) bool { return path == "" }) {
		if _, ok := u.find(u.Tools, strings.TrimSuffix(item.template, ".fn")); ok {
			return u.Prompt
		}
	}
	item.at.Warnf("the template %.80q is left out, since the Utility Assistant has no file for it; also load the workspace that has it", item.template)
	return nil
}

// match returns the index of the name that an item means, or -1.
func (item utilityItem) match(wanted string, names []string) int {
	found := convention.Match(wanted, names)
	if len(found) == 0 {
		return -1
	}
	if len(found) > 1 {
		item.at.Warnf("%.80q could be %s or %s, and the first is used; write the whole name", wanted, names[found[0]], names[found[1]])
	}
	return found[0]
}
