package workspace

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/cachedir"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/tool/openapi"
	"github.com/troupe/troupe/workspace/internal/overlay"
)

const (
	pluginFolder = "openai"
	// downloadTimeout is short because model calls wait for a reload.
	downloadTimeout = 10 * time.Second
)

// fileUtilities finds the utilities that the workspace's files define.
func (l *loader) fileUtilities() []utilitySource {
	tools := l.root.Child("tools")
	return slices.Concat(
		l.apis(tools.Child(pluginFolder), ".json", ".url"),
		l.apis(tools.Child("openapi"), ".json", ".yaml", ".yml", ".url"),
	)
}

// entries lists a folder, and reports it if that fails.
func (l *loader) entries(folder *overlay.Entry) []*overlay.Entry {
	entries := folder.Entries()
	if folder != nil && folder.Err != nil {
		l.open(folder).report(SeverityError, 1, "%v", folder.Err)
	}
	return entries
}

func (l *loader) apis(folder *overlay.Entry, extensions ...string) []utilitySource {
	var sources []utilitySource
	for _, entry := range l.entries(folder) {
		extension := filepath.Ext(entry.Name)
		name := strings.TrimSpace(strings.TrimSuffix(entry.Name, extension))
		switch {
		case entry.IsFolder():
			if manifest := entry.Child("ai-plugin.json"); manifest != nil {
				sources = append(sources, l.api(entry.Name, manifest))
			}
		case slices.Contains(extensions, strings.ToLower(extension)):
			sources = append(sources, l.api(name, entry))
		case slices.Contains(extensions, strings.ToLower(filepath.Ext(name))) && strings.EqualFold(extension, ".txt"):
			l.open(entry).report(SeverityWarning, 1, "the file is ignored; to make it a utility, name it %s", name)
		}
	}
	return sources
}

func (l *loader) api(name string, entry *overlay.Entry) utilitySource {
	return utilitySource{name: name, file: l.open(entry), maybeFragment: true, configure: func(keys *conf.Section) builder {
		config := openapi.Config{
			Name:                 name,
			BaseAddress:          keys.Get("baseAddress").Word(),
			ServerVariables:      texts(keys.Get("serverVariables")),
			Headers:              texts(keys.Get("headers")),
			APIKey:               keys.Get("apiKey").Word(),
			Token:                keys.Get("token").Word(),
			Username:             keys.Get("username").Word(),
			Password:             keys.Get("password").Text(),
			ClientID:             keys.Get("clientId").Word(),
			ClientSecret:         keys.Get("clientSecret").Word(),
			TokenAddress:         keys.Get("tokenAddress").Word(),
			Scopes:               words(keys.Get("scopes")),
			ForwardAuthorization: keys.Get("forwardAuthorization").Bool(),
			AllowHosts:           words(keys.Get("allowHosts")),
			Include:              words(keys.Get("include")),
			Exclude:              words(keys.Get("exclude")),
			SearchThreshold:      keys.Get("searchThreshold").Count(-1),
			Timeout:              keys.Get("timeout").Duration(),
			MaxResponseBytes:     keys.Get("maxResponseBytes").Count(1),
		}
		return func(ctx context.Context, b *build) (*troupe.Utility, error) {
			if cache, err := cachedir.Path(); err == nil {
				config.CacheDir = filepath.Join(cache, "openapi")
			}
			config.Warn, config.OnFile = b.warn, b.reads
			b.reads(entry.Path)
			ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
			defer cancel()
			return openapi.Load(ctx, entry.Path, config)
		}
	}}
}
