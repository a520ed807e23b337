package workspace

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/suggest"
)

// A config is the troupe.yaml of all the folders, merged. Its zero value stands for no file.
type config struct {
	// file is the last of the files. It has the problems and the text of them all.
	file  *file
	texts []fileText
	// layers are the files as parsed, the earliest first.
	layers []*conf.Value
	// unreadable is set if nobody can tell what a file says. What it might have
	// restricted is then withheld, rather than run without the restriction.
	unreadable error
	// doubtful is set if, for that or another reason, a restriction may have gone astray.
	doubtful bool
	// hasUnknownKey is set once one has been reported.
	hasUnknownKey bool

	agent, model, toolFormat *conf.Value
	// strayModel is the error of a key that was probably meant to choose the model.
	strayModel error
	defaults   troupe.Settings
	// sandbox confines every manifest's commands.
	sandbox   bool
	userState *conf.Value
	// utilities holds each utility's settings, under the utility's name as written.
	utilities []*conf.Value
	// aliases gives the built-in that a key of utilities means by BotSharp's name for it.
	aliases map[string]string
	// rival is another version of the files, whose restrictions hold as well.
	rival *config
}

func (l *loader) readConfig() {
	c := &l.config
	if c.texts = l.held.texts; c.texts == nil {
		c.texts = l.readConfigTexts()
		for _, f := range l.files {
			l.configNotes = append(l.configNotes, f.problems...)
		}
	}
	if len(c.texts) == 0 {
		return
	}
	root := c.parse()
	c.file.standsIn, l.files = l.held.texts != nil, append(l.files, c.file)
	keys := root.Section()
	c.agent, c.model, c.toolFormat = keys.Get("agent"), keys.Get("model"), keys.Get("toolFormat")
	c.defaults = readSettings(keys, troupe.Settings{})
	misplaced := c.file.errorIn(func() {
		c.utilities, c.sandbox = keys.Get("utilities").Pairs(), keys.Get("sandbox").Bool()
		reportSwallowed(keys.Get("extra"), "utilities", "approval", "bind", "sandbox")
	})
	if l.held.rival != nil {
		c.rival = &config{texts: l.held.rival}
		c.sandbox = c.sandbox || c.rival.parse().Find("sandbox").Bool()
	}
	l.models.readProviders(c.file, keys.Get("providers"))
	if strings.Contains(strings.ToLower(c.file.text), "providers") {
		l.models.withholdProviders(c.unreadable)
	}
	l.serverErr = cmp.Or(c.unreadable, c.file.errorIn(func() { l.server = readServer(keys.Get("server").Section()) }))
	c.userState = keys.Get("server").Find("userState")
	keys.Unknown(l.reportStrayKey)
	c.doubtful = cmp.Or(c.unreadable, misplaced) != nil || c.hasUnknownKey
	for _, value := range root.Pairs() {
		if !conf.SameKey(value.Key(), "utilities") && value != c.model {
			value.Unset((*conf.Value).Warnf)
		}
	}
}

// parse returns the files merged.
func (c *config) parse() (root *conf.Value) {
	last := c.texts[len(c.texts)-1]
	c.file = &file{entry: last.entry, dir: last.dir}
	for _, t := range c.texts {
		c.file.text += t.text
		c.unreadable = cmp.Or(c.unreadable, c.file.errorIn(func() {
			c.file.problems = append(c.file.problems, t.problems...)
			layer := conf.Parse(t.text, conf.Source{File: t.entry.Path, FirstLine: 1, Getenv: os.Getenv, Report: func(found conf.Fault) { c.report(t.entry.Path, found) }})
			if layer.Section(); layer.IsMapping() {
				c.layers = append(c.layers, layer)
			}
		}))
	}
	for _, layer := range c.layers {
		root = mergeConfigs(root, layer)
	}
	return root
}

func (c *config) report(path string, found conf.Fault) {
	if conf.SameKey(found.UnknownKey, "lockedState") {
		found.Message = `unknown key "` + found.UnknownKey + `"; users now set only the variables that server.userState lists, so remove it and list those`
	}
	c.file.problems = append(c.file.problems, problemOf(path, found))
	c.hasUnknownKey = c.hasUnknownKey || found.UnknownKey != ""
}

// reportStrayKey also stops what an unknown key at the top, misspelt or out of its
// place, was probably meant to set: a default could send data to the wrong server.
func (l *loader) reportStrayKey(value *conf.Value, format string, args ...any) {
	c, key := &l.config, value.Key()
	if isControl(key) {
		format, args = "unknown key %q here; indent it under a utility's name, below utilities", []any{key}
	}
	err := c.file.errorIn(func() { value.Errorf(format, args...) })
	switch {
	case suggest.Mistypes(key, "model"):
		c.strayModel = err
	case suggest.Mistypes(key, "providers", "baseUrl"), value.Find("baseUrl") != nil, l.models.providers.Find(key) != nil:
		l.models.withholdProviders(err)
	case suggest.Mistypes(key, "server", "oidc", "lockedState"), slices.ContainsFunc(serverLimits, func(s limit) bool { return conf.SameKey(s.key, key) }):
		l.serverErr = cmp.Or(l.serverErr, err)
	}
}

// reportSwallowed finds settings that too deep an indent has put into a mapping of free keys.
func reportSwallowed(mapping *conf.Value, keys ...string) {
	for part := range mapping.All() {
		if part != mapping && slices.Contains(keys, part.Key()) {
			part.Errorf("%s has no effect inside %s; indent it less", part.Key(), mapping.Key())
		}
	}
}

// dirOf returns the workspace folder whose troupe.yaml holds a value.
func (c *config) dirOf(value *conf.Value) string {
	for _, t := range c.texts {
		if value != nil && t.entry.Path == value.File() {
			return t.dir
		}
	}
	return ""
}

func (c *config) means(settings *conf.Value, utility string) bool {
	return strings.EqualFold(cmp.Or(c.aliases[settings.Key()], settings.Key()), utility)
}

// utilitySettings returns nil if the files have none for that utility.
func (c *config) utilitySettings(name string) *conf.Value {
	var found *conf.Value
	for _, settings := range c.utilities {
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
func (c *config) utilityLayers(version *config, name string) []*conf.Value {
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

// checkUserState keeps users from choosing who they are.
func (c *config) checkUserState(bound map[string][]string) {
	for _, name := range c.userState.Names() {
		key := name.Word()
		if slices.Contains([]string{"user_id", "user_name", "user_email"}, strings.ToLower(key)) {
			name.Errorf("userState cannot list %s, which says who the user is; remove it", key)
		} else if utilities := bound[key]; len(utilities) > 0 {
			name.Errorf("userState cannot list %s, since a bind of %s reads it; remove it", key, utilities[0])
		}
	}
}
