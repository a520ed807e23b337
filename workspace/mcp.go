package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/tool/mcp"
	"github.com/troupe/troupe/workspace/checkup"
	"github.com/troupe/troupe/workspace/internal/overlay"
)

// A serverFile is what a broken edit of an mcp.json falls back on.
type serverFile struct {
	// sound holds the last sound entry of each server.
	sound []mcp.Entry
	// restrictions are those that the file seemed to have when it last had no error.
	restrictions []conf.Restriction
}

func (l *loader) mcpServers(entry *overlay.Entry) []utilitySource {
	if entry == nil {
		return nil
	}
	f := l.open(entry)
	entries, err := mcp.ReadEntries(entry.Path, os.Getenv, func(err error) { f.reportAll(SeverityWarning, err) })
	f.reportAll(SeverityError, err)
	keepFilters(f, entries, entry.Earlier)
	now := serverFile{slices.DeleteFunc(slices.Clone(entries), func(e mcp.Entry) bool { return e.Broken || e.Disabled }), restrictionsIn(entry.Path)}
	// A variable that is not set makes the file no worse a version.
	unset := 0
	for _, e := range entries {
		unset += len(e.Unset)
	}
	if before, ok := l.previous.servers[entry.Path]; ok && f.errors() > unset {
		entries, now = before.standIn(entries, now)
	}
	l.servers[entry.Path] = now

	var sources []utilitySource
	for _, e := range entries {
		if e.Disabled {
			l.disabledServers = append(l.disabledServers, strings.ToLower(e.Name))
			continue
		}
		// A server restarts when its own entry changes, not whenever the file does.
		version, _ := json.Marshal(e)
		source := utilitySource{name: e.Name, file: f, version: string(version), configure: func(keys *conf.Section) builder { return configureMCP(e, keys) }}
		if len(e.Unset) > 0 {
			source.refusal = unsetRefusal(e.Name, e.Unset)
		} else if e.Broken {
			source.refusal = outOfOrder(e.Name, "its entry in "+entry.Name+" is fixed")
		}
		sources = append(sources, source)
	}
	return sources
}

func indexOfServer(entries []mcp.Entry, name string) int {
	return slices.IndexFunc(entries, func(e mcp.Entry) bool { return strings.EqualFold(e.Name, name) })
}

// standIn returns the stricter of a broken file's entries and the last sound ones, and what to remember.
func (before serverFile) standIn(entries []mcp.Entry, now serverFile) ([]mcp.Entry, serverFile) {
	doubtful := len(conf.Added(before.restrictions, now.restrictions)) > 0
	now.restrictions = before.restrictions
	for _, good := range before.sound {
		i := indexOfServer(entries, good.Name)
		if i < 0 {
			i, entries = len(entries), append(entries, mcp.Entry{Config: mcp.Config{Name: good.Name}, Broken: true})
		}
		switch e := &entries[i]; {
		case e.Disabled:
		case !e.Broken:
			e.Exclude = slices.Compact(slices.Sorted(slices.Values(slices.Concat(good.Exclude, e.Exclude))))
			narrowFilter(&e.Config, good.Include)
			now.sound[indexOfServer(now.sound, e.Name)] = *e
		default:
			if now.sound = append(now.sound, good); !doubtful && len(e.Unset) == 0 {
				*e = good
			}
		}
	}
	return entries, now
}

// narrowFilter leaves a server only the tools that include lists too.
func narrowFilter(config *mcp.Config, include []string) {
	switch {
	case len(include) == 0 || slices.Contains(include, "*"):
	case len(config.Include) == 0 || slices.Contains(config.Include, "*"):
		config.Include = include
	default:
		config.Include = slices.DeleteFunc(slices.Clone(config.Include), func(name string) bool { return !slices.Contains(include, name) })
		if len(config.Include) == 0 {
			config.Exclude = []string{"*"}
		}
	}
}

// keepFilters gives servers the include and exclude that they had in a file which theirs replaces.
func keepFilters(f *file, entries []mcp.Entry, earlier *overlay.Entry) {
	if earlier == nil {
		return
	}
	replaced, _ := mcp.ReadEntries(earlier.Path, os.Getenv, nil) // even a broken entry has its filters
	keepFilters(&file{entry: earlier}, replaced, earlier.Earlier)
	for _, old := range replaced {
		i := indexOfServer(entries, old.Name)
		if i < 0 {
			continue
		}
		e := &entries[i]
		if e.Include == nil {
			e.Include = old.Include
		}
		if e.Exclude == nil || len(e.Exclude) > 0 {
			e.Exclude = slices.Concat(old.Exclude, e.Exclude)
		}
		widens := len(e.Include) == 0 || slices.ContainsFunc(e.Include, func(name string) bool { return !slices.Contains(old.Include, name) })
		if len(old.Include) > 0 && widens || len(e.Exclude) < len(old.Exclude) {
			f.report(SeverityWarning, 1, "this lifts a limit on the tools of %s, which %s sets", e.Name, earlier.Path)
		}
	}
}

func configureMCP(entry mcp.Entry, keys *conf.Section) builder {
	config := entry.Config
	headers := texts(keys.Get("headers"))
	config.Headers = maps.Collect(maps.All(config.Headers))
	maps.Copy(config.Headers, headers)
	config.ForwardAuthorization = keys.Get("forwardAuthorization").Bool() || config.ForwardAuthorization
	if include := words(keys.Get("include")); include != nil {
		config.Include = include
	}
	config.Exclude = slices.Concat(config.Exclude, words(keys.Get("exclude")))
	config.Timeout = cmp.Or(keys.Get("timeout").Duration(), config.Timeout)
	config.StartTimeout = cmp.Or(keys.Get("startTimeout").Duration(), config.StartTimeout)
	return func(_ context.Context, b *build) (*troupe.Utility, error) {
		if entry.Broken { // it is there to refuse
			return &troupe.Utility{Name: config.Name, Discover: func(context.Context) ([]*troupe.Tool, error) { return nil, nil }}, nil
		}
		server, err := mcp.New(config)
		if err != nil {
			return nil, err
		}
		b.examine = func(report *checkup.Report) { examineMCP(report, config) }
		b.stop = func() { _ = server.Close() } // its calls finish first, and nobody waits to hear
		return server.Utility(), nil
	}
}
