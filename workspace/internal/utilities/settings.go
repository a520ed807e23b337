package utilities

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/suggest"
	"github.com/troupe/troupe/workspace/internal/botsharp/convention"
	"github.com/troupe/troupe/workspace/internal/control"
	"github.com/troupe/troupe/workspace/internal/source"
)

// checkSettingsNames reports settings for a utility that does not exist, and
// returns the utilities that they may have been meant to restrict.
func (l *loader) checkSettingsNames(defs []definition) map[string]bool {
	var names []string
	for _, def := range defs {
		names = append(names, def.name)
	}
	for _, name := range names {
		l.siblings[strings.ToLower(name)] = names
	}
	meant := map[string]bool{}
	l.Config.Aliases = map[string]string{}
	for _, settings := range l.Config.Utilities {
		name := settings.Key()
		key := strings.ToLower(name)
		if l.siblings[key] != nil || slices.Contains(l.disabledServers, key) {
			continue
		}
		if builtIn := convention.UtilityName(name); builtIn != name {
			l.Config.Aliases[name] = builtIn
			continue
		}
		settings.Errorf("unknown utility %.80q%s", name, suggest.Advice(name, names))
		suspects := slices.DeleteFunc(slices.Clone(names), func(known string) bool { return !suggest.Mistypes(name, known) })
		if before := l.Previous.siblings[key]; before != nil { // it was removed, or renamed to one of the new ones
			l.siblings[key] = before
			suspects = slices.DeleteFunc(slices.Clone(names), func(known string) bool { return slices.Contains(before, known) })
		} else if len(suspects) == 0 {
			l.Config.Doubtful = true
		}
		for _, suspect := range suspects {
			meant[suspect] = true
		}
	}
	return meant
}

func (l *loader) loadUtility(ctx context.Context, def definition, misspelt bool) *troupe.Utility {
	c := l.Config
	f := cmp.Or(c.File, &source.File{})
	utility := troupe.Utility{Name: def.name}
	s := c.ReadSetup(def.name)
	s.Controls.Inherit(def.inherited)
	var b *Build
	var refusal error
	broken := f.ErrorIn(func() {
		settings := s.Settings
		if len(s.Unset) > 0 { // its tools are only there to refuse, and half an address would leave none
			settings = nil
		}
		create := def.configure(s.Keys)
		if settings != s.Settings {
			create = def.configure(settings.Section())
		}
		b = l.build(ctx, def, settings, s.Controls.Binds.Parameters(), create)
		b.report(def.file, settings)
		if b, refusal = l.Previous.Builds[def.name].standIn(b); b.utility != nil {
			utility = *b.utility
		}
		l.Builds[def.name] = b
	})
	misnamed := f.ErrorIn(func() {
		if !def.onlyText {
			control.AllowKeys(s.Keys)
		}
		s.Keys.Unknown((*conf.Value).Errorf)
		if utility.Discover == nil && !def.onlyText && len(s.Unset) == 0 {
			s.Controls.Check(utility.Tools, b.err == nil, func(value *conf.Value, err error) { value.Errorf("%v", err) })
		}
	})
	if def.prompt != nil {
		utility.Prompt = def.prompt
	}
	if def.onlyText {
		return &utility
	}
	s.Controls.Restrict(&utility)
	l.noteBinds(def.name, s.Controls.Binds)

	// A harmless utility is in doubt only if the file may be about it.
	governed := !def.harmless || strings.Contains(strings.ToLower(f.Text), def.name)
	fix := control.OutOfOrder(def.name, "its settings in troupe.yaml are fixed")
	switch {
	case len(s.Unset) > 0:
		l.SettingsRefusals[def.name], utility.Access = control.UnsetRefusal(def.name, s.Unset), nil
	case s.Doubtful || misnamed != nil || misspelt || governed && (c.Doubtful || c.Held.Doubtful):
		l.SettingsRefusals[def.name] = fix
	case broken != nil:
		refusal = fix
	}
	if refusal = cmp.Or(l.SettingsRefusals[def.name], c.Held.Refusals[def.name], def.refusal, refusal); refusal != nil {
		l.Refusals[def.name] = refusal
		control.Withhold(&utility, refusal)
	}
	return &utility
}

func (l *loader) noteBinds(utility string, all control.Binds) {
	for _, pair := range all {
		l.Protected[pair.Word()] = true
		l.boundKeys[pair.Word()] = append(l.boundKeys[pair.Word()], utility)
	}
}
