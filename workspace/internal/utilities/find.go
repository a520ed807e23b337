package utilities

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/workspace/internal/control"
	"github.com/troupe/troupe/workspace/internal/overlay"
	"github.com/troupe/troupe/workspace/internal/source"
)

// fileUtilities finds the utilities that the workspace's files define.
func (l *loader) fileUtilities() []definition {
	tools := l.Tree.Root.Child("tools")
	l.reportMisplaced(tools)
	return slices.Concat(
		l.folders(tools.Child("custom"), "manifest.json", l.manifest),
		l.apis(tools.Child(pluginFolder), ".json", ".url"),
		l.apis(tools.Child("openapi"), ".json", ".yaml", ".yml", ".url"),
		l.folders(l.Tree.Root.Child("skills"), "SKILL.md", l.skill),
		l.mcpServers(l.Tree.Root.Child("mcp.json")),
		l.mcpServers(l.Tree.Root.Child(".mcp.json")),
	)
}

// reportMisplaced names what was put in tools/ itself. Other files may be there, as
// any project's folder can be a workspace.
func (l *loader) reportMisplaced(tools *overlay.Entry) {
	for _, entry := range tools.Entries() {
		switch name := strings.ToLower(entry.Name); {
		case name == "custom" || name == "openapi" || name == pluginFolder:
		case name == "manifest.json":
			l.Tree.Open(entry).Warnf(1, "the file is ignored; to make it a utility, move it to tools/custom/NAME/")
		case entry.Child("manifest.json") != nil:
			l.Tree.Open(entry).Warnf(1, "the folder is ignored; to make it a utility, move it to tools/custom/")
		case filepath.Ext(name) == ".url" || mainDocument(entry) != nil || describesAPI(entry):
			l.Tree.Open(entry).Warnf(1, "it is ignored; to make it a utility, move it to tools/openapi/")
		}
	}
}

// folders finds the utilities that are a folder with a file of this name.
func (l *loader) folders(parent *overlay.Entry, name string, define func(folder, entry *overlay.Entry) definition) []definition {
	var defs []definition
	for _, folder := range l.Tree.Entries(parent) {
		if entry := folder.Child(name); entry != nil {
			defs = append(defs, define(folder, entry))
		} else if folder.IsFolder() {
			l.Tree.Open(folder).Warnf(1, "the folder is ignored; to make it a utility, add %s", name)
		} else if strings.EqualFold(folder.Name, name) {
			l.Tree.Open(folder).Warnf(1, "the file is ignored; move it into a folder with the utility's name")
		}
	}
	return defs
}

// A definition is a utility that has been found, before its settings are known.
type definition struct {
	name string
	// file defines it. A built-in has none.
	file *source.File
	// prompt, if set, replaces the utility's own.
	prompt troupe.Prompt
	// version stands for all that a build depends on, besides its files and settings.
	version string
	// harmless utilities work even while troupe.yaml is unreadable.
	harmless bool
	// onlyText marks a skill. It runs nothing and shares its tool with all others, so
	// that tool is never controlled or withheld.
	onlyText bool
	// maybeFragment marks a file that another may refer to as a part of itself.
	maybeFragment bool
	// inherited are the approvals of the files that its file replaces.
	inherited control.Approvals
	// refusal, if set, is why its own file keeps it from running.
	refusal error
	// handWritten marks a file that may hold restrictions of its own.
	handWritten bool
	// guardsBinds marks one whose build depends on which parameters are bound.
	guardsBinds bool
	// configure takes the settings that it knows, and does no other work.
	configure func(settings *conf.Section) builder
}

// A builder may return a utility along with an error, if only a part is broken.
type builder func(ctx context.Context, b *Build) (*troupe.Utility, error)
