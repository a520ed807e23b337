package utilities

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
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/tool/mcp"
	"github.com/troupe/troupe/workspace/internal/control"
	"github.com/troupe/troupe/workspace/internal/overlay"
	"github.com/troupe/troupe/workspace/internal/source"
)

// A serverFile is what a broken edit of an mcp.json falls back on.
type serverFile struct {
	// sound holds the last sound entry of each server.
	sound []mcp.Entry
	// restrictions are those that the file seemed to have when it last had no error.
	restrictions []conf.Restriction
}

func (l *loader) mcpServers(entry *overlay.Entry) []definition {
	if entry == nil {
		return nil
	}
	f := l.Tree.Open(entry)
	entries, err := mcp.ReadEntries(entry.Path, os.Getenv, func(err error) { f.ReportAll(catalog.SeverityWarning, err) })
	f.ReportAll(catalog.SeverityError, err)
	keepFilters(f, entries, entry.Earlier)
	now := serverFile{slices.DeleteFunc(slices.Clone(entries), func(e mcp.Entry) bool { return e.Broken || e.Disabled }), source.RestrictionsIn(entry.Path)}
	// An unset variable is a fault of the machine, so the file still counts as a good version.
	unset := 0
	for _, e := range entries {
		unset += len(e.Unset)
	}
	if before, ok := l.Previous.servers[entry.Path]; ok && f.Errors() > unset {
		entries, now = before.standIn(entries, now)
	}
	l.servers[entry.Path] = now

	var defs []definition
	for _, e := range entries {
		if e.Disabled {
			l.disabledServers = append(l.disabledServers, strings.ToLower(e.Name))
			continue
		}
		// A server restarts when its own entry changes, not whenever the file does.
		version, _ := json.Marshal(e)
		def := definition{name: e.Name, file: f, version: string(version), configure: func(keys *conf.Section) builder { return configureMCP(e, keys) }}
		if len(e.Unset) > 0 {
			def.refusal = control.UnsetRefusal(e.Name, e.Unset)
		} else if e.Broken {
			def.refusal = control.OutOfOrder(e.Name, "its entry in "+entry.Name+" is fixed")
		}
		defs = append(defs, def)
	}
	return defs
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
func narrowFilter(options *mcp.Config, include []string) {
	switch {
	case len(include) == 0 || slices.Contains(include, "*"):
	case len(options.Include) == 0 || slices.Contains(options.Include, "*"):
		options.Include = include
	default:
		options.Include = slices.DeleteFunc(slices.Clone(options.Include), func(name string) bool { return !slices.Contains(include, name) })
		if len(options.Include) == 0 {
			options.Exclude = []string{"*"}
		}
	}
}

// keepFilters gives servers the include and exclude that they had in a file which theirs replaces.
func keepFilters(f *source.File, entries []mcp.Entry, earlier *overlay.Entry) {
	if earlier == nil {
		return
	}
	replaced, _ := mcp.ReadEntries(earlier.Path, os.Getenv, nil) // even a broken entry has its filters
	keepFilters(&source.File{Entry: earlier}, replaced, earlier.Earlier)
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
			f.Warnf(1, "this lifts a limit on the tools of %s, which %s sets", e.Name, earlier.Path)
		}
	}
}

func configureMCP(entry mcp.Entry, keys *conf.Section) builder {
	options := entry.Config
	headers := conf.Texts(keys.Get("headers"))
	options.Headers = maps.Collect(maps.All(options.Headers))
	maps.Copy(options.Headers, headers)
	options.ForwardAuthorization = keys.Get("forwardAuthorization").Bool() || options.ForwardAuthorization
	if include := conf.Words(keys.Get("include")); include != nil {
		options.Include = include
	}
	options.Exclude = slices.Concat(options.Exclude, conf.Words(keys.Get("exclude")))
	options.Timeout = cmp.Or(keys.Get("timeout").Duration(), options.Timeout)
	options.StartTimeout = cmp.Or(keys.Get("startTimeout").Duration(), options.StartTimeout)
	return func(_ context.Context, b *Build) (*troupe.Utility, error) {
		if entry.Broken { // The utility exists only to refuse calls.
			return withoutTools(options.Name), nil
		}
		server, err := mcp.New(options)
		if err != nil {
			return nil, err
		}
		b.Server = &options
		b.stop = func() { _ = server.Close() } // its calls finish first, and nobody waits to hear
		return server.Utility(), nil
	}
}
