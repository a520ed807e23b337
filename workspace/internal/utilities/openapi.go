package utilities

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/textfile"
	"github.com/troupe/troupe/internal/userdir"
	"github.com/troupe/troupe/tool/openapi"
	"github.com/troupe/troupe/workspace/internal/overlay"
	"github.com/troupe/troupe/workspace/internal/source"
)

const (
	pluginFolder = "openai"
	// downloadTimeout is short because model calls wait for a reload.
	downloadTimeout = 10 * time.Second
)

func (l *loader) apis(folder *overlay.Entry, extensions ...string) []definition {
	var defs []definition
	for _, entry := range l.Tree.Entries(folder) {
		extension := filepath.Ext(entry.Name)
		name := strings.TrimSpace(strings.TrimSuffix(entry.Name, extension))
		switch {
		case entry.IsFolder():
			if main := mainDocument(entry); main != nil {
				defs = append(defs, l.api(entry.Name, main))
			}
		case slices.Contains(extensions, strings.ToLower(extension)):
			defs = append(defs, l.api(name, entry))
		case slices.Contains(extensions, strings.ToLower(filepath.Ext(name))) && strings.EqualFold(extension, ".txt"):
			l.Tree.Open(entry).Warnf(1, "the file is ignored; to make it a utility, name it %s", name)
		}
	}
	return defs
}

// mainDocument returns the file that makes a folder an API, or nil.
func mainDocument(folder *overlay.Entry) *overlay.Entry {
	for _, name := range []string{"ai-plugin.json", "openapi.json", "openapi.yaml", "openapi.yml", "swagger.json", "swagger.yaml", "swagger.yml"} {
		if entry := folder.Child(name); entry != nil {
			return entry
		}
	}
	return nil
}

func (l *loader) api(name string, entry *overlay.Entry) definition {
	return definition{name: name, file: l.Tree.Open(entry), maybeFragment: true, guardsBinds: true, configure: func(keys *conf.Section) builder {
		options := openapi.Config{
			Name:                 name,
			BaseAddress:          keys.Get("baseAddress").Word(),
			ServerVariables:      conf.Texts(keys.Get("serverVariables")),
			Headers:              conf.Texts(keys.Get("headers")),
			APIKey:               keys.Get("apiKey").Word(),
			Token:                keys.Get("token").Word(),
			Username:             keys.Get("username").Word(),
			Password:             keys.Get("password").Text(),
			ClientID:             keys.Get("clientId").Word(),
			ClientSecret:         keys.Get("clientSecret").Word(),
			TokenAddress:         keys.Get("tokenAddress").Word(),
			Scopes:               conf.Words(keys.Get("scopes")),
			ForwardAuthorization: keys.Get("forwardAuthorization").Bool(),
			AllowHosts:           conf.Words(keys.Get("allowHosts")),
			Include:              conf.Words(keys.Get("include")),
			Exclude:              conf.Words(keys.Get("exclude")),
			SearchThreshold:      keys.Get("searchThreshold").Count(-1),
			Timeout:              keys.Get("timeout").Duration(),
			MaxResponseBytes:     keys.Get("maxResponseBytes").Count(1),
		}
		return func(ctx context.Context, b *Build) (*troupe.Utility, error) {
			if b.Unread = l.Offline; b.Unread {
				return withoutTools(name), nil
			}
			if cache, err := userdir.Cache(); err == nil {
				options.CacheDir = filepath.Join(cache, "openapi")
			}
			options.Warn, options.OnFile, options.Bound = b.warn, b.reads, b.bound
			b.reads(entry.Path)
			ctx, cancel := context.WithTimeout(ctx, cmp.Or(options.Timeout, downloadTimeout))
			b.stop = cancel // a cached copy is refreshed after Load returns
			return openapi.Load(ctx, entry.Path, options)
		}
	}}
}

var apiVersion = regexp.MustCompile(`(?m)(^|")(openapi|swagger)"?\s*:\s*["']?[23]\.`)

func describesAPI(entry *overlay.Entry) bool {
	if !slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(filepath.Ext(entry.Name))) {
		return false
	}
	text, _ := textfile.Read(entry.Path, source.MaxFileSize) // it may be no file of ours
	return apiVersion.MatchString(text)
}

// reportUnread names the folders and documents beside the APIs that none of them refers to.
func (l *loader) reportUnread() {
	read := map[string]bool{}
	for _, b := range l.Builds {
		if b.err != nil { // it may not have come to its parts
			return
		}
		for _, path := range b.Paths {
			for ; !read[path]; path = filepath.Dir(path) {
				read[path] = true
			}
		}
	}
	for _, kind := range []string{pluginFolder, "openapi"} {
		for _, entry := range l.Tree.Root.Child("tools").Child(kind).Entries() {
			switch extension := strings.ToLower(filepath.Ext(entry.Name)); {
			case read[entry.Path] || mainDocument(entry) != nil:
			case entry.IsFolder():
				l.Tree.Open(entry).Warnf(1, "the folder is ignored; to make it a utility, name its main file openapi.yaml, openapi.json or ai-plugin.json")
			case kind == pluginFolder && (extension == ".yaml" || extension == ".yml"):
				l.Tree.Open(entry).Warnf(1, "the file is ignored; to make it a utility, move it to tools/openapi/")
			}
		}
	}
}
