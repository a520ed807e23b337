package agents

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/workspace/internal/overlay"
	"github.com/troupe/troupe/workspace/internal/source"
)

// maxFolderDepth is how far below agents/ a Markdown agent may be.
const maxFolderDepth = 4

// nameOf returns a file's name without its extension, and without the one that Copilot puts before that.
func nameOf(file string) string {
	name := strings.TrimSuffix(file, filepath.Ext(file))
	if inner := filepath.Ext(name); strings.EqualFold(inner, ".agent") || strings.EqualFold(inner, ".chatmode") {
		name = strings.TrimSuffix(name, inner)
	}
	return strings.TrimSpace(name)
}

// isReadme also knows translations, such as README.zh-CN.md.
func isReadme(file string) bool { return strings.HasPrefix(strings.ToLower(file), "readme.") }

func (l *Loader) readEntry(entry *overlay.Entry, folders FolderReader) {
	switch name, extension := nameOf(entry.Name), strings.ToLower(filepath.Ext(entry.Name)); {
	case entry.IsFolder():
		if entry.Child("agent.json") != nil || !l.readSubfolder(entry, []string{entry.Name}) {
			folders.ReadFolder(entry)
		}
	case name == "", isReadme(entry.Name + "."):
	case extension == ".md":
		l.Specs = append(l.Specs, l.ReadMarkdown(l.Tree.Open(entry), name))
	case slices.Contains([]string{"", ".txt", ".markdown", ".mdx", ".mdc", ".yaml", ".yml", ".json", ".toml", ".liquid"}, extension):
		l.Tree.Open(entry).Warnf(1, "the file is ignored; to make it an agent, name it %s.md", strings.TrimSuffix(name, ".md"))
	}
}

// readSubfolder reads the agents of a collection that is sorted into folders, and reports
// whether it has any. Such folders also hold notes, so an agent there needs a description or a name.
func (l *Loader) readSubfolder(folder *overlay.Entry, path []string) (found bool) {
	var others []*overlay.Entry
	for _, entry := range folder.Entries() {
		switch name := nameOf(entry.Name); {
		case len(l.Specs) > MaxAgents:
		case entry.IsFolder() && len(path) < maxFolderDepth && entry.Child("SKILL.md") == nil:
			found = l.readSubfolder(entry, append(slices.Clip(path), entry.Name)) || found
		case entry.IsFolder(), !strings.EqualFold(filepath.Ext(entry.Name), ".md"), isReadme(entry.Name):
		case strings.EqualFold(name, "skill") || !describesAgent(entry.Path):
			others = append(others, entry)
		default:
			folders := path
			if strings.EqualFold(name, "agent") {
				name, folders = folder.Name, path[:len(path)-1]
			}
			spec := l.ReadMarkdown(l.Tree.Open(entry), name)
			spec.longName, spec.isNested = strings.Join(append(slices.Clip(folders), name), "-"), true
			l.Specs, found = append(l.Specs, spec), true
		}
	}
	if found {
		l.Tree.Entries(folder)
	}
	for _, entry := range others {
		if f := l.Tree.Open(entry); found {
			f.Warnf(1, "the file is ignored; to make it an agent, give it front matter with a description")
		}
	}
	return found
}

func describesAgent(path string) bool {
	return slices.ContainsFunc(strings.Split(source.SettingsIn(path, source.RoughText(path)), "\n"), func(line string) bool {
		key, _, _ := strings.Cut(line, ":")
		return conf.SameKey(key, "description") || conf.SameKey(key, "name")
	})
}

// settleNames gives a longer name to each agent whose short one is not its alone. Only
// agents/NAME.md and BotSharp's folders have no longer one.
func (l *Loader) settleNames() {
	counts := map[string]int{}
	for _, spec := range l.Specs {
		counts[strings.ToLower(spec.Info.Name)]++
	}
	for _, spec := range l.Specs {
		short, long := strings.ToLower(spec.Info.Name), strings.ToLower(spec.longName)
		if counts[short] == 1 || long == "" || long == short && !spec.isNested {
			continue
		}
		if counts[long]++; counts[long] > 1 {
			spec.longName = strings.ReplaceAll(strings.TrimPrefix(spec.Info.File, spec.File.Dir+string(filepath.Separator)), string(filepath.Separator), "-")
		}
		spec.File.Warnf(1, "another agent is named %s too, so this one is named %s", spec.Info.Name, spec.longName)
		spec.Info.ID, spec.Info.Name = spec.longName, spec.longName
	}
}

// answersTo reports whether an agent has this as a second name: its long one, or that of its key "name".
func (s *Spec) answersTo(name string) bool {
	return name != "" && (strings.EqualFold(name, s.longName) || strings.EqualFold(name, s.statedName))
}
