package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/workspace/internal/control"
	"github.com/troupe/troupe/workspace/internal/source"
)

// A Setup is what troupe.yaml says of one utility.
type Setup struct {
	Settings *conf.Value
	Keys     *conf.Section
	Controls *control.Controls
	// Unset names the variables that the settings lack.
	Unset []string
	// Doubtful is set if they may mean a restriction that would not hold.
	Doubtful bool
}

// ReadSetup returns the settings of a utility. If two versions of the files hold, it takes the stricter of each.
func (c *Config) ReadSetup(utility string) (s Setup) {
	f := cmp.Or(c.File, &source.File{})
	layers := c.utilityLayers(c, utility)
	fault := f.ErrorIn(func() {
		s.Settings = c.utilitySettings(utility)
		s.Controls = control.Read(utility, layers)
		for _, layer := range layers {
			layer.Section()
		}
		for _, key := range []string{"headers", "env", "serverVariables"} {
			reportOverindented(s.Settings.Find(key), "approval", "bind", "sandbox")
		}
	})
	exact := true
	if c.other != nil {
		var other *conf.Value
		rivals := c.utilityLayers(c.other, utility)
		for _, layer := range rivals {
			other = mergeSection(other, layer, nil, mergeSetting)
		}
		s.Controls.Tighten(control.Read(utility, rivals))
		s.Settings, exact = stricterSettings(s.Settings, other, utilityLimits)
	}
	s.Doubtful = fault != nil || !exact

	// An unset variable is a fault of the machine, so the file still counts as a good version.
	f.Tolerate(func() {
		s.Unset = s.Settings.Unset((*conf.Value).Errorf)
		for _, layer := range layers[:max(len(layers)-1, 0)] {
			s.Unset = append(s.Unset, layer.Find("approval").Unset((*conf.Value).Errorf)...)
		}
	})
	if s.Keys = s.Settings.Section(); len(s.Unset) == 0 {
		s.Doubtful = f.ErrorIn(func() { reportEmptyAddresses(s.Settings) }) != nil || s.Doubtful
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

func (c *Config) means(settings *conf.Value, utility string) bool {
	return strings.EqualFold(cmp.Or(c.Aliases[settings.Key()], settings.Key()), utility)
}

// utilitySettings returns nil if the files have none for that utility.
func (c *Config) utilitySettings(name string) *conf.Value {
	var found *conf.Value
	for _, settings := range c.Utilities {
		switch {
		case !c.means(settings, name):
		case found != nil:
			settings.Errorf("%s is already set on line %d; remove one of them", settings.Key(), found.Line())
		default:
			found = settings
		}
	}
	return found
}

// utilityLayers returns what each of the files of a version says of a utility.
func (c *Config) utilityLayers(version *Config, name string) []*conf.Value {
	var layers []*conf.Value
	for _, layer := range version.layers {
		if all := layer.Find("utilities"); all.IsMapping() {
			if i := slices.IndexFunc(all.Pairs(), func(settings *conf.Value) bool { return c.means(settings, name) }); i >= 0 {
				layers = append(layers, all.Pairs()[i])
			}
		}
	}
	return layers
}

// CheckUserState keeps users from choosing who they are.
func (c *Config) CheckUserState(bound map[string][]string) {
	for _, name := range c.userState.Names() {
		key := name.Word()
		if slices.Contains([]string{"user_id", "user_name", "user_email"}, strings.ToLower(key)) {
			name.Errorf("userState cannot list %s, which says who the user is; remove it", key)
		} else if utilities := bound[key]; len(utilities) > 0 {
			name.Errorf("userState cannot list %s, since a bind of %s reads it; remove it", key, utilities[0])
		}
	}
}
