package workspace

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/fault"
	"github.com/troupe/troupe/workspace/checkup"
	"github.com/troupe/troupe/workspace/internal/overlay"
)

// A utilitySource is a utility that has been found, before its settings are known.
type utilitySource struct {
	name string
	// file defines it. A built-in has none.
	file *file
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
	inherited approvals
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
type builder func(ctx context.Context, b *build) (*troupe.Utility, error)

// A build is a utility before approval and bind. It is kept across reloads for as
// long as its files and settings stay the same, with its processes and downloads.
type build struct {
	name     string
	utility  *troupe.Utility
	err      error
	warnings []error
	stop     func()
	// examine, if set, reports what the utility lacks on this machine.
	examine func(*checkup.Report)
	// confinement says how a manifest's commands are confined.
	confinement string
	// settings stands for all that troupe.yaml said about it.
	settings string
	// bound names the parameters that come from state.
	bound []string
	// restrictions are those that its own file seems to have.
	restrictions []conf.Restriction
	// paths are the files that it was made from.
	paths  []string
	stamps []overlay.Stamp
}

type buildKey struct{ name, path, version, settings string }

func (b *build) warn(err error) { b.warnings = append(b.warnings, err) }

func (b *build) reads(path string) {
	if path = filepath.Clean(path); !slices.Contains(b.paths, path) {
		b.paths, b.stamps = append(b.paths, path), append(b.stamps, overlay.StampOf(path))
	}
}

func (l *loader) build(ctx context.Context, source utilitySource, settings *conf.Value, bound []string, create builder) *build {
	w := l.workspace
	key := buildKey{name: source.name, version: source.version}
	for _, setting := range settings.Pairs() {
		if !isControl(setting.Key()) {
			key.settings += setting.Key() + string(setting.JSON())
		}
	}
	if source.guardsBinds {
		key.settings += strings.Join(bound, " ")
	}
	if source.file != nil {
		key.path = source.file.entry.Path
	}
	b := w.builds[key]
	if b == nil || slices.ContainsFunc(b.stamps, overlay.Stamp.Changed) {
		if b != nil {
			w.retire(b)
		}
		b = &build{name: source.name, bound: bound}
		if b.utility, b.err = create(ctx, b); source.handWritten {
			b.restrictions = restrictionsIn(key.path)
		}
		w.builds[key] = b
	}
	b.settings = strconv.FormatBool(l.config.sandbox) + key.settings
	l.stamps = append(l.stamps, b.stamps...)
	return b
}

// standIn returns the build to use for next: b, which may be nil, if next is broken and b
// is not. One with older settings cannot stand in, as it would escape a sandbox or a filter
// set since. If the broken file has a new restriction, b comes with a refusal.
func (b *build) standIn(next *build) (*build, error) {
	if usable := b != nil && b.err == nil && b.settings == next.settings; !usable || next.err == nil {
		return next, nil
	}
	if len(conf.Added(b.restrictions, next.restrictions)) > 0 {
		return b, outOfOrder(b.name, "its file, which has a new restriction, is fixed")
	}
	return b, nil
}

// report gives a build's faults to the file or the setting that they are about.
func (b *build) report(f *file, settings *conf.Value) {
	place := func(severity Severity, err error, inSettings func(*conf.Value, string, ...any)) {
		for _, found := range fault.All(err) {
			if setting := blame(settings, found.Message); found.File == "" && setting != nil && (f == nil || setting != settings) {
				inSettings(setting, "%s: %s", b.name, found.Message)
			} else if f != nil {
				f.reportAll(severity, found)
			}
		}
	}
	place(SeverityError, b.err, (*conf.Value).Errorf)
	place(SeverityWarning, errors.Join(b.warnings...), (*conf.Value).Warnf)
}
