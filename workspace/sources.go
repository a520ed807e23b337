package workspace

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
	"github.com/troupe/troupe/tool/skill"
	"github.com/troupe/troupe/workspace/checkup"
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
	l.servers = map[string]serverFile{}
	l.reportMisplaced(tools)
	return slices.Concat(
		l.folders(tools.Child("custom"), "manifest.json", l.manifest),
		l.apis(tools.Child(pluginFolder), ".json", ".url"),
		l.apis(tools.Child("openapi"), ".json", ".yaml", ".yml", ".url"),
		l.folders(l.root.Child("skills"), "SKILL.md", l.skill),
		l.mcpServers(l.root.Child("mcp.json")),
		l.mcpServers(l.root.Child(".mcp.json")),
	)
}

// reportMisplaced names what was put in tools/ itself. Other files may be there, as
// any project's folder can be a workspace.
func (l *loader) reportMisplaced(tools *overlay.Entry) {
	for _, entry := range tools.Entries() {
		switch name := strings.ToLower(entry.Name); {
		case name == "custom" || name == "openapi" || name == pluginFolder:
		case name == "manifest.json":
			l.open(entry).report(SeverityWarning, 1, "the file is ignored; to make it a utility, move it to tools/custom/NAME/")
		case entry.Child("manifest.json") != nil:
			l.open(entry).report(SeverityWarning, 1, "the folder is ignored; to make it a utility, move it to tools/custom/")
		case filepath.Ext(name) == ".url" || mainDocument(entry) != nil || describesAPI(entry):
			l.open(entry).report(SeverityWarning, 1, "it is ignored; to make it a utility, move it to tools/openapi/")
		}
	}
}

var apiVersion = regexp.MustCompile(`(?m)(^|")(openapi|swagger)"?\s*:\s*["']?[23]\.`)

func describesAPI(entry *overlay.Entry) bool {
	if !slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(filepath.Ext(entry.Name))) {
		return false
	}
	text, _ := textfile.Read(entry.Path, maxFileSize) // it may be no file of ours
	return apiVersion.MatchString(text)
}

// reportUnread names the folders and documents beside the APIs that none of them refers to.
func (l *loader) reportUnread() {
	read := map[string]bool{}
	for _, b := range l.builds {
		if b.err != nil { // it may not have come to its parts
			return
		}
		for _, path := range b.paths {
			for ; !read[path]; path = filepath.Dir(path) {
				read[path] = true
			}
		}
	}
	for _, kind := range []string{pluginFolder, "openapi"} {
		for _, entry := range l.root.Child("tools").Child(kind).Entries() {
			switch extension := strings.ToLower(filepath.Ext(entry.Name)); {
			case read[entry.Path] || mainDocument(entry) != nil:
			case entry.IsFolder():
				l.open(entry).report(SeverityWarning, 1, "the folder is ignored; to make it a utility, name its main file openapi.yaml, openapi.json or ai-plugin.json")
			case kind == pluginFolder && (extension == ".yaml" || extension == ".yml"):
				l.open(entry).report(SeverityWarning, 1, "the file is ignored; to make it a utility, move it to tools/openapi/")
			}
		}
	}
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
			if main := mainDocument(entry); main != nil {
				sources = append(sources, l.api(entry.Name, main))
			}
		case slices.Contains(extensions, strings.ToLower(extension)):
			sources = append(sources, l.api(name, entry))
		case slices.Contains(extensions, strings.ToLower(filepath.Ext(name))) && strings.EqualFold(extension, ".txt"):
			l.open(entry).report(SeverityWarning, 1, "the file is ignored; to make it a utility, name it %s", name)
		}
	}
	return sources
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

func (l *loader) api(name string, entry *overlay.Entry) utilitySource {
	return utilitySource{name: name, file: l.open(entry), maybeFragment: true, guardsBinds: true, configure: func(keys *conf.Section) builder {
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
			if checkup.From(ctx) != nil {
				return unreadAPI(b, entry.Path), nil
			}
			if cache, err := userdir.Cache(); err == nil {
				config.CacheDir = filepath.Join(cache, "openapi")
			}
			config.Warn, config.OnFile, config.Bound = b.warn, b.reads, b.bound
			b.reads(entry.Path)
			ctx, cancel := context.WithTimeout(ctx, cmp.Or(config.Timeout, downloadTimeout))
			b.stop = cancel // a cached copy is refreshed after Load returns
			return openapi.Load(ctx, entry.Path, config)
		}
	}}
}

// folders finds the utilities that are a folder with a file of this name.
func (l *loader) folders(parent *overlay.Entry, name string, source func(folder, entry *overlay.Entry) utilitySource) []utilitySource {
	var sources []utilitySource
	for _, folder := range l.entries(parent) {
		if entry := folder.Child(name); entry != nil {
			sources = append(sources, source(folder, entry))
		} else if folder.IsFolder() {
			l.open(folder).report(SeverityWarning, 1, "the folder is ignored; to make it a utility, add %s", name)
		} else if strings.EqualFold(folder.Name, name) {
			l.open(folder).report(SeverityWarning, 1, "the file is ignored; move it into a folder with the utility's name")
		}
	}
	return sources
}

func (l *loader) skill(folder, entry *overlay.Entry) utilitySource {
	return utilitySource{name: folder.Name, file: l.open(entry), onlyText: true, configure: func(*conf.Section) builder {
		return func(_ context.Context, b *build) (*troupe.Utility, error) {
			b.reads(entry.Path)
			return skill.Load(filepath.Dir(entry.Path), skill.Config{Warn: b.warn})
		}
	}}
}
