package utilities

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/fault"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/tool/command"
	"github.com/troupe/troupe/tool/mcp"
	"github.com/troupe/troupe/workspace/internal/control"
	"github.com/troupe/troupe/workspace/internal/overlay"
	"github.com/troupe/troupe/workspace/internal/source"
)

// A Build is a utility before approval and bind. It is kept across reloads for as
// long as its files and settings stay the same, with its processes and downloads.
type Build struct {
	name     string
	utility  *troupe.Utility
	err      error
	warnings []error
	stop     func()
	// Commands is set for a manifest, and Server for an MCP server. They name the programs that it runs.
	Commands *command.Config
	Server   *mcp.Config
	// Unread marks an API whose description was not read.
	Unread bool
	// confinement says how a manifest's commands are confined.
	confinement string
	// settings stands for all that troupe.yaml said about it.
	settings string
	// bound names the parameters that come from state.
	bound []string
	// restrictions are those that its own file seems to have.
	restrictions []conf.Restriction
	// Paths are the files that it was made from.
	Paths  []string
	stamps []overlay.Stamp
}

func (b *Build) warn(err error) { b.warnings = append(b.warnings, err) }

func (b *Build) reads(path string) {
	if path = filepath.Clean(path); !slices.Contains(b.Paths, path) {
		b.Paths, b.stamps = append(b.Paths, path), append(b.stamps, overlay.StampOf(path))
	}
}

func (l *loader) build(ctx context.Context, def definition, settings *conf.Value, bound []string, create builder) *Build {
	key := buildKey{name: def.name, version: def.version}
	for _, setting := range settings.Pairs() {
		if !control.IsKey(setting.Key()) {
			key.settings += setting.Key() + string(setting.JSON())
		}
	}
	if def.guardsBinds {
		key.settings += strings.Join(bound, " ")
	}
	if def.file != nil {
		key.path = def.file.Entry.Path
	}
	b := l.Cache.builds[key]
	if b == nil || slices.ContainsFunc(b.stamps, overlay.Stamp.Changed) {
		if b != nil {
			l.Cache.retire(b)
		}
		b = &Build{name: def.name, bound: bound}
		if b.utility, b.err = create(ctx, b); def.handWritten {
			b.restrictions = source.RestrictionsIn(key.path)
		}
		if l.Cache.builds == nil {
			l.Cache.builds = map[buildKey]*Build{}
		}
		l.Cache.builds[key] = b
	}
	b.settings = strconv.FormatBool(l.Config.Sandbox) + key.settings
	l.Tree.Watch(b.stamps...)
	return b
}

// standIn chooses between the last build b, which may be nil, and the next one. It takes b
// if next is broken and b is not. A build with older settings cannot stand in, since it would
// escape a newer sandbox or filter. If the broken file has a new restriction, b comes with a refusal.
func (b *Build) standIn(next *Build) (*Build, error) {
	if usable := b != nil && b.err == nil && b.settings == next.settings; !usable || next.err == nil {
		return next, nil
	}
	if len(conf.Added(b.restrictions, next.restrictions)) > 0 {
		return b, control.OutOfOrder(b.name, "its file, which has a new restriction, is fixed")
	}
	return b, nil
}

// report gives a build's faults to the file or the setting that they are about.
func (b *Build) report(f *source.File, settings *conf.Value) {
	place := func(severity catalog.Severity, err error, inSettings func(*conf.Value, string, ...any)) {
		for _, found := range fault.All(err) {
			if setting := settingOf(settings, found.Message); found.File == "" && setting != nil && (f == nil || setting != settings) {
				inSettings(setting, "%s: %s", b.name, found.Message)
			} else if f != nil {
				f.ReportAll(severity, found)
			}
		}
	}
	place(catalog.SeverityError, b.err, (*conf.Value).Errorf)
	place(catalog.SeverityWarning, errors.Join(b.warnings...), (*conf.Value).Warnf)
}

// settingOf finds the setting that an error's message starts with.
func settingOf(settings *conf.Value, message string) *conf.Value {
	if end := strings.IndexAny(message, ": "); end >= 0 {
		message = message[:end]
	}
	return cmp.Or(settings.Section().Get(message), settings)
}

// withoutTools stands in for a utility whose tools are not known. Its Discover keeps
// settings from being checked against tools that it does not have.
func withoutTools(name string) *troupe.Utility {
	return &troupe.Utility{Name: name, Discover: func(context.Context) ([]*troupe.Tool, error) { return nil, nil }}
}
