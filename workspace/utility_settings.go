package workspace

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/suggest"
	"github.com/troupe/troupe/workspace/internal/botsharp"
)

// checkSettingsNames reports settings for a utility that does not exist, and
// returns the utilities that they may have been meant to restrict.
func (l *loader) checkSettingsNames(sources []utilitySource) map[string]bool {
	var names []string
	for _, source := range sources {
		names = append(names, source.name)
	}
	l.companions = map[string][]string{}
	for _, name := range names {
		l.companions[strings.ToLower(name)] = names
	}
	meant := map[string]bool{}
	l.config.aliases = map[string]string{}
	for _, settings := range l.config.utilities {
		name := settings.Key()
		key := strings.ToLower(name)
		if l.companions[key] != nil || slices.Contains(l.disabledServers, key) {
			continue
		}
		if builtIn := botsharp.UtilityName(name); builtIn != name {
			l.config.aliases[name] = builtIn
			continue
		}
		settings.Errorf("unknown utility %.80q%s", name, advice(name, names))
		suspects := slices.DeleteFunc(slices.Clone(names), func(known string) bool { return !suggest.Mistypes(name, known) })
		if before := l.previous.companions[key]; before != nil { // it was removed, or renamed to one of the new ones
			l.companions[key] = before
			suspects = slices.DeleteFunc(slices.Clone(names), func(known string) bool { return slices.Contains(before, known) })
		} else if len(suspects) == 0 {
			l.config.doubtful = true
		}
		for _, suspect := range suspects {
			meant[suspect] = true
		}
	}
	return meant
}

// A setup is what troupe.yaml says of one utility.
type setup struct {
	settings *conf.Value
	keys     *conf.Section
	controls *controls
	// unset names the variables that the settings lack.
	unset []string
	// doubtful is set if they may mean a restriction that would not hold.
	doubtful bool
}

func (l *loader) readSetup(source utilitySource) (s setup) {
	c := &l.config
	f := cmp.Or(c.file, &file{})
	layers := c.utilityLayers(c, source.name)
	fault := f.errorIn(func() {
		s.settings = c.utilitySettings(source.name)
		s.controls = readControls(source.name, layers)
		for _, layer := range layers {
			layer.Section()
		}
		for _, key := range []string{"headers", "env", "serverVariables"} {
			reportSwallowed(s.settings.Find(key), "approval", "bind", "sandbox")
		}
	})
	exact := true
	if c.rival != nil {
		var other *conf.Value
		rivals := c.utilityLayers(c.rival, source.name)
		for _, layer := range rivals {
			other = mergeSection(other, layer, nil, mergeSetting)
		}
		s.controls.tighten(readControls(source.name, rivals))
		s.settings, exact = stricterSettings(s.settings, other, utilityLimits)
	}
	s.controls.floors = append(s.controls.floors, source.inherited)
	s.doubtful = fault != nil || !exact

	// The machine lacks these, so the file is no worse a version for them.
	f.excuse(func() {
		s.unset = s.settings.Unset((*conf.Value).Errorf)
		for _, layer := range layers[:max(len(layers)-1, 0)] {
			s.unset = append(s.unset, layer.Find("approval").Unset((*conf.Value).Errorf)...)
		}
	})
	if s.keys = s.settings.Section(); len(s.unset) == 0 {
		s.doubtful = f.errorIn(func() { reportEmptyAddresses(s.settings) }) != nil || s.doubtful
	}
	return s
}

// reportEmptyAddresses keeps calls from going to a default server in place of the one that was meant.
func reportEmptyAddresses(settings *conf.Value) {
	for _, value := range settings.Pairs() {
		if isAddress(value.Key()) && value.Word() == "" {
			value.Errorf("%s is empty; give an address, or remove it", value.Key())
		}
	}
	for _, variable := range settings.Find("serverVariables").Pairs() {
		if variable.Word() == "" {
			variable.Errorf("%s is empty; give a value, or remove it", variable.Key())
		}
	}
}

func (l *loader) loadUtility(ctx context.Context, source utilitySource, misspelt bool) *troupe.Utility {
	c := &l.config
	f := cmp.Or(c.file, &file{})
	utility := troupe.Utility{Name: source.name}
	s := l.readSetup(source)
	var b *build
	var refusal error
	broken := f.errorIn(func() {
		settings := s.settings
		if len(s.unset) > 0 { // its tools are only there to refuse, and half an address would leave none
			settings = nil
		}
		create := source.configure(s.keys)
		if settings != s.settings {
			create = source.configure(settings.Section())
		}
		b = l.build(ctx, source, settings, s.controls.binds.parameters(), create)
		b.report(source.file, settings)
		if b, refusal = l.previous.builds[source.name].standIn(b); b.utility != nil {
			utility = *b.utility
		}
		l.builds[source.name] = b
	})
	misnamed := f.errorIn(func() {
		if !source.onlyText {
			admitControls(s.keys)
		}
		s.keys.Unknown((*conf.Value).Errorf)
		if utility.Discover == nil && !source.onlyText && len(s.unset) == 0 {
			s.controls.check(utility.Tools, b.err == nil, func(value *conf.Value, err error) { value.Errorf("%v", err) })
		}
	})
	if source.prompt != nil {
		utility.Prompt = source.prompt
	}
	if source.onlyText {
		return &utility
	}
	s.controls.restrict(&utility)
	l.noteBinds(source.name, s.controls.binds)

	// A harmless utility is in doubt only if the file may be about it.
	governed := !source.harmless || strings.Contains(strings.ToLower(f.text), source.name)
	fix := outOfOrder(source.name, "its settings in troupe.yaml are fixed")
	switch {
	case len(s.unset) > 0:
		l.doubts[source.name], utility.Access = unsetRefusal(source.name, s.unset), nil
	case s.doubtful || misnamed != nil || misspelt || governed && (c.doubtful || l.held.doubtful):
		l.doubts[source.name] = fix
	case broken != nil:
		refusal = fix
	}
	if refusal = cmp.Or(l.doubts[source.name], l.held.refusals[source.name], source.refusal, refusal); refusal != nil {
		l.refusals[source.name] = refusal
		withhold(&utility, refusal)
	}
	return &utility
}

func unsetRefusal(utility string, variables []string) error {
	return outOfOrder(utility, "the environment has a value for "+someOf(slices.Compact(slices.Sorted(slices.Values(variables)))))
}

func (l *loader) noteBinds(utility string, all binds) {
	for _, pair := range all {
		l.protected[pair.Word()] = true
		l.boundKeys[pair.Word()] = append(l.boundKeys[pair.Word()], utility)
	}
}
