package workspace

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/workspace/checkup"
)

const maxUtilities = 1000

// A loadedUtility is a utility with where it came from.
type loadedUtility struct {
	*troupe.Utility
	source utilitySource
}

func (l *loader) loadUtilities(ctx context.Context) {
	l.builds, l.boundKeys = map[string]*build{}, map[string][]string{}
	l.doubts, l.refusals = map[string]error{}, map[string]error{}
	sources := l.distinct(append(l.fileUtilities(), l.builtInUtilities()...))
	misspelt := l.checkSettingsNames(sources)
	var loaded []loadedUtility
	for _, source := range sources {
		loaded = append(loaded, loadedUtility{l.loadUtility(ctx, source, misspelt[source.name]), source})
	}
	loaded = l.dropFragments(loaded)
	l.config.checkUserState(l.boundKeys)
	if checkup.From(ctx) == nil {
		l.reportUnread()
	}
	slices.SortStableFunc(loaded, func(a, b loadedUtility) int {
		return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	})
	reportTwinTools(loaded)
	l.utilityFiles, l.confinement = map[string]string{}, map[string]string{}
	for _, utility := range loaded {
		l.utilities = append(l.utilities, utility.Utility)
		if b := l.builds[utility.source.name]; b != nil && b.confinement != "" {
			l.confinement[utility.Name] = b.confinement
		}
		if f := utility.source.file; f != nil {
			l.utilityFiles[utility.Name] = f.entry.Path
		}
	}
}

// distinct keeps the first source of each name. Files come before built-ins.
func (l *loader) distinct(sources []utilitySource) []utilitySource {
	var kept []utilitySource
	first := map[string]*file{}
	for _, source := range sources {
		name := strings.ToLower(source.name)
		switch other, taken := first[name]; {
		case taken && other == nil: // the program's own, in place of a built-in
		case other != nil && source.file == nil:
			other.report(SeverityWarning, 1, "the utility %q replaces the built-in one; rename it to have both", source.name)
		case other != nil:
			source.file.report(SeverityError, 1, "the utility %q is already defined by %s; rename one of them", source.name, other.entry.Path)
		case source.file != nil && len(kept) >= maxUtilities:
			source.file.report(SeverityError, 1, "the workspace has more than %d utilities, so %q is left out; split it up", maxUtilities, source.name)
		default:
			kept, first[name] = append(kept, source), source.file
		}
	}
	return kept
}

// dropFragments removes the files that are only parts of another utility, such as
// the OpenAPI document beside a plugin's manifest.
func (l *loader) dropFragments(loaded []loadedUtility) []loadedUtility {
	readers := map[string]int{}
	for _, b := range l.builds {
		for _, path := range b.paths {
			readers[path]++
		}
	}
	return slices.DeleteFunc(loaded, func(u loadedUtility) bool {
		f := u.source.file
		if f == nil || !u.source.maybeFragment || readers[f.entry.Path] < 2 {
			return false
		}
		isPart := len(u.Tools) == 0 || strings.EqualFold(filepath.Base(filepath.Dir(f.entry.Path)), pluginFolder)
		if isPart {
			f.problems = nil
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
			} else if f := cmp.Or(utility.source.file, first.source.file); f != nil && tools[tool.Name] != tool {
				f.report(SeverityError, 1, "the utilities %s and %s both have a tool named %q; an agent with both gets only the first that it lists, so rename one",
					first.Name, utility.Name, tool.Name)
			}
		}
	}
}

// blame finds the setting that an error's message starts with.
func blame(settings *conf.Value, message string) *conf.Value {
	if end := strings.IndexAny(message, ": "); end >= 0 {
		message = message[:end]
	}
	return cmp.Or(settings.Section().Get(message), settings)
}
