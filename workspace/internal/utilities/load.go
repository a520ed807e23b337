// Package utilities makes a workspace's utilities: the built-in ones, and those of manifests,
// API descriptions, skills and MCP servers. It applies their settings, and keeps what it
// has built for as long as the files and the settings stay the same.
package utilities

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/workspace/internal/config"
	"github.com/troupe/troupe/workspace/internal/prompt"
	"github.com/troupe/troupe/workspace/internal/source"
)

const maxUtilities = 1000

// A loadedUtility is a utility with where it came from.
type loadedUtility struct {
	*troupe.Utility
	def definition
}

// Options say where utilities come from.
type Options struct {
	Tree   *source.Tree
	Config *config.Config
	// Given are the program's own utilities.
	Given []*troupe.Utility
	// Previous is the set of the last load, which a broken edit falls back on.
	Previous *Set
	Cache    *Cache
	// Protected gets the state variables that binds read.
	Protected prompt.Protected
	// Offline leaves API descriptions unread, since any of them may lead to a download.
	Offline bool
}

type loader struct {
	Options
	*Set
	// boundKeys holds, by state key, the utilities with a bind that reads it.
	boundKeys map[string][]string
	// disabledServers are the lower-case names of those that an mcp.json switches off.
	disabledServers []string
}

// Load finds and builds every utility. It reports faults to the files that have them.
func Load(ctx context.Context, options Options) *Set {
	l := &loader{Options: options, boundKeys: map[string][]string{}, Set: &Set{
		Files: map[string]string{}, Refusals: map[string]error{}, SettingsRefusals: map[string]error{},
		Builds: map[string]*Build{}, servers: map[string]serverFile{}, siblings: map[string][]string{},
	}}
	defs := l.distinct(append(l.fileUtilities(), l.builtInUtilities()...))
	misspelt := l.checkSettingsNames(defs)
	var loaded []loadedUtility
	for _, def := range defs {
		loaded = append(loaded, loadedUtility{l.loadUtility(ctx, def, misspelt[def.name]), def})
	}
	loaded = l.dropFragments(loaded)
	l.Config.CheckUserState(l.boundKeys)
	if !l.Offline {
		l.reportUnread()
	}
	slices.SortStableFunc(loaded, func(a, b loadedUtility) int {
		return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	})
	reportTwinTools(loaded)
	for _, utility := range loaded {
		l.All = append(l.All, utility.Utility)
		if f := utility.def.file; f != nil {
			l.Files[utility.Name] = f.Entry.Path
		}
	}
	return l.Set
}

// distinct keeps the first definition of each name. Files come before built-ins.
func (l *loader) distinct(defs []definition) []definition {
	var kept []definition
	first := map[string]*source.File{}
	for _, def := range defs {
		name := strings.ToLower(def.name)
		switch other, taken := first[name]; {
		case taken && other == nil: // the program's own, in place of a built-in
		case other != nil && def.file == nil:
			other.Warnf(1, "the utility %q replaces the built-in one; rename it to have both", def.name)
		case other != nil:
			def.file.Errorf(1, "the utility %q is already defined by %s; rename one of them", def.name, other.Entry.Path)
		case def.file != nil && len(kept) >= maxUtilities:
			def.file.Errorf(1, "the workspace has more than %d utilities, so %q is left out; split it up", maxUtilities, def.name)
		default:
			kept, first[name] = append(kept, def), def.file
		}
	}
	return kept
}

// dropFragments removes the files that are only parts of another utility, such as
// the OpenAPI document beside a plugin's manifest.
func (l *loader) dropFragments(loaded []loadedUtility) []loadedUtility {
	readers := map[string]int{}
	for _, b := range l.Builds {
		for _, path := range b.Paths {
			readers[path]++
		}
	}
	return slices.DeleteFunc(loaded, func(u loadedUtility) bool {
		f := u.def.file
		if f == nil || !u.def.maybeFragment || readers[f.Entry.Path] < 2 {
			return false
		}
		isPart := len(u.Tools) == 0 || strings.EqualFold(filepath.Base(filepath.Dir(f.Entry.Path)), pluginFolder)
		if isPart {
			f.Problems = nil
		}
		return isPart
	})
}

func reportTwinTools(loaded []loadedUtility) {
	owners := map[string]loadedUtility{}
	tools := map[string]*troupe.Tool{}
	for _, utility := range loaded {
		for _, tool := range utility.Tools {
			first, taken := owners[tool.Name]
			if !taken {
				owners[tool.Name], tools[tool.Name] = utility, tool
			} else if f := cmp.Or(utility.def.file, first.def.file); f != nil && tools[tool.Name] != tool {
				f.Errorf(1, "the utilities %s and %s both have a tool named %q; an agent with both gets only the first that it lists, so rename one",
					first.Name, utility.Name, tool.Name)
			}
		}
	}
}
