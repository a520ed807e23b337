// Package config reads troupe.yaml: models, providers, the server's settings and each
// utility's. It merges the files of several folders, and while one is broken it keeps the
// stricter of the old and the new version.
package config

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/suggest"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/server/settings"
	"github.com/troupe/troupe/workspace/internal/control"
	"github.com/troupe/troupe/workspace/internal/provider"
	"github.com/troupe/troupe/workspace/internal/source"
)

// A Config is the troupe.yaml of all the folders, merged. With no file, it has the defaults.
type Config struct {
	// File is the last of the files. It has the problems and the text of them all.
	File  *source.File
	Texts []source.Version
	// layers are the files as parsed, the earliest first.
	layers []*conf.Value
	// Unreadable is set if nobody can tell what a file says. What it might have
	// restricted is then withheld, rather than run without the restriction.
	Unreadable error
	// Doubtful is set if, for that or another reason, a restriction in the files may not have been read.
	Doubtful bool
	// hasUnknownKey is set once an unknown key has been reported.
	hasUnknownKey bool

	Agent, model, toolFormat, embeddings *conf.Value
	// These are the errors of keys that were probably meant to choose the model, and the embedder.
	strayModel, strayEmbeddings error
	Defaults                    troupe.Settings
	// Sandbox confines every manifest's commands.
	Sandbox   bool
	userState *conf.Value
	// Utilities holds each utility's settings, under the utility's name as written.
	Utilities []*conf.Value
	// Aliases gives the built-in that a key of utilities means by BotSharp's name for it.
	Aliases map[string]string
	// other is another version of the files, whose restrictions hold as well.
	other *Config
	// Held is the version that was read in place of the files, if any.
	Held Held
	// Notes are the problems of files that were not read.
	Notes []catalog.Problem

	Models Models
	// Server must not be used if ServerErr is set.
	Server    settings.Server
	ServerErr error
}

// Read reads each folder's troupe.yaml, or the held version in their place. It must be
// the first to open files of the tree.
func Read(t *source.Tree, history History, held Held) *Config {
	c := &Config{Texts: held.Texts, Held: held, Models: Models{Providers: provider.Known()}}
	if c.Texts == nil {
		c.Texts = readTexts(t, history.seen)
		for _, f := range t.Files {
			c.Notes = append(c.Notes, f.Problems...)
		}
	}
	if len(c.Texts) > 0 {
		c.readKeys(c.parse())
		c.File.StandsIn, t.Files = held.Texts != nil, append(t.Files, c.File)
	}
	return c
}

func (c *Config) readKeys(root *conf.Value) {
	keys := root.Section()
	c.Agent, c.model, c.toolFormat = keys.Get("agent"), keys.Get("model"), keys.Get("toolFormat")
	c.embeddings = keys.Get("embeddings")
	c.Defaults = ReadSettings(keys, troupe.Settings{})
	misplaced := c.File.ErrorIn(func() {
		c.Utilities, c.Sandbox = keys.Get("utilities").Pairs(), keys.Get("sandbox").Bool()
		reportOverindented(keys.Get("extra"), "utilities", "approval", "bind", "sandbox")
	})
	if c.Held.other != nil {
		c.other = &Config{Texts: c.Held.other}
		c.Sandbox = c.Sandbox || c.other.parse().Find("sandbox").Bool()
	}
	c.Models.readProviders(c.File, keys.Get("providers"))
	if strings.Contains(strings.ToLower(c.File.Text), "providers") {
		c.Models.withholdProviders(c.Unreadable)
	}
	c.ServerErr = cmp.Or(c.Unreadable, c.File.ErrorIn(func() { c.Server = readServer(keys.Get("server").Section()) }))
	c.userState = keys.Get("server").Find("userState")
	keys.Unknown(c.reportStrayKey)
	c.Doubtful = cmp.Or(c.Unreadable, misplaced) != nil || c.hasUnknownKey
	for _, value := range root.Pairs() {
		if !conf.SameKey(value.Key(), "utilities") && value != c.model {
			value.Unset((*conf.Value).Warnf)
		}
	}
}

// parse returns the files merged.
func (c *Config) parse() (root *conf.Value) {
	last := c.Texts[len(c.Texts)-1]
	c.File = &source.File{Entry: last.Entry, Dir: last.Dir}
	for _, t := range c.Texts {
		c.File.Text += t.Text
		c.Unreadable = cmp.Or(c.Unreadable, c.File.ErrorIn(func() {
			c.File.Problems = append(c.File.Problems, t.Problems...)
			layer := conf.Parse(t.Text, conf.Source{File: t.Entry.Path, FirstLine: 1, Getenv: os.Getenv, Report: func(found conf.Fault) { c.report(t.Entry.Path, found) }})
			if layer.Section(); layer.IsMapping() {
				c.layers = append(c.layers, layer)
			}
		}))
	}
	for _, layer := range c.layers {
		root = merge(root, layer)
	}
	return root
}

func (c *Config) report(path string, found conf.Fault) {
	if conf.SameKey(found.UnknownKey, "lockedState") {
		found.Message = `unknown key "` + found.UnknownKey + `"; users now set only the variables that server.userState lists, so remove it and list those`
	}
	c.File.Problems = append(c.File.Problems, source.ProblemOf(path, found))
	c.hasUnknownKey = c.hasUnknownKey || found.UnknownKey != ""
}

// reportStrayKey also stops what an unknown key at the top, misspelt or out of its
// place, was probably meant to set: a default could send data to the wrong server.
func (c *Config) reportStrayKey(value *conf.Value, format string, args ...any) {
	key := value.Key()
	if control.IsKey(key) {
		format, args = "unknown key %q here; indent it under a utility's name, below utilities", []any{key}
	}
	err := c.File.ErrorIn(func() { value.Errorf(format, args...) })
	switch {
	case suggest.Mistypes(key, "model"):
		c.strayModel = err
	case suggest.Mistypes(key, "embeddings"):
		c.strayEmbeddings = err
	case suggest.Mistypes(key, "providers", "baseUrl"), value.Find("baseUrl") != nil, c.Models.Providers.Find(key) != nil:
		c.Models.withholdProviders(err)
	case suggest.Mistypes(key, "server", "oidc", "lockedState"), slices.ContainsFunc(serverLimits, func(s limit) bool { return conf.SameKey(s.key, key) }):
		c.ServerErr = cmp.Or(c.ServerErr, err)
	}
}

// reportOverindented finds settings that were indented too far, and so have ended up
// in a mapping whose keys are the user's own.
func reportOverindented(mapping *conf.Value, keys ...string) {
	for part := range mapping.All() {
		if part != mapping && slices.Contains(keys, part.Key()) {
			part.Errorf("%s has no effect inside %s; indent it less", part.Key(), mapping.Key())
		}
	}
}

// dirOf returns the workspace folder whose troupe.yaml holds a value.
func (c *Config) dirOf(value *conf.Value) string {
	for _, t := range c.Texts {
		if value != nil && t.Entry.Path == value.File() {
			return t.Dir
		}
	}
	return ""
}
