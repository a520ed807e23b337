// Package protect knows which files a tool must leave alone: it cannot read stores,
// settings and other processes' environments, nor change what defines a workspace.
//
//	protect.Workspace("desk")
//	...
//	err := protect.Check(protect.Caller{Dir: dir}, "../../../troupe.yaml", protect.Read)
//
// The rules belong to the process. Whatever opens a store or loads a manifest adds its
// own, so that they bind every tool, however the program was put together.
package protect

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/troupe/troupe/internal/userdir"
)

// A Rule protects the files and folders that fit a pattern, whether or not they exist.
type Rule struct {
	dir string
	// pattern has a name for each level below dir. Names match in any letter case.
	pattern []name
	// private files cannot be read either.
	private bool
	// existing leaves new files alone.
	existing bool
}

// A name stands for itself or, if it is wild, for any that starts and ends so.
type name struct {
	start, end string
	wild       bool
}

func (n name) fits(actual string) bool {
	actual, start := strings.ToLower(actual), strings.ToLower(n.start)
	if !n.wild {
		return actual == start
	}
	rest, ok := strings.CutPrefix(actual, start)
	return ok && strings.HasSuffix(rest, strings.ToLower(n.end))
}

// Fixed returns the rule that a file or a folder cannot be changed.
func Fixed(path string) Rule { return Rule{dir: absolute(path)} }

// Private returns the rule that a file can be neither read nor changed.
func Private(path string) Rule { return Rule{dir: absolute(path), private: true} }

// Script returns the rules for a file that is run, and for those beside it that it may load.
func Script(path string) []Rule {
	if !IsScript(path) {
		return []Rule{Fixed(path)}
	}
	extension := filepath.Ext(path)
	siblings := below(filepath.Dir(path), "*"+extension)
	// Python prefers a new file beside the script to a module of its own library.
	siblings.existing = !strings.EqualFold(extension, ".py")
	return []Rule{Fixed(path), siblings}
}

// IsScript reports whether a file is named like a program's source.
func IsScript(path string) bool {
	return slices.Contains(strings.Fields(".sh .bash .py .js .mjs .cjs .ts .rb .pl .php .lua .ps1"), strings.ToLower(filepath.Ext(path)))
}

// below reads a pattern with slashes, and at most one star in each name.
func below(dir, pattern string) Rule {
	rule := Rule{dir: absolute(dir)}
	for text := range strings.SplitSeq(pattern, "/") {
		start, end, wild := strings.Cut(text, "*")
		rule.pattern = append(rule.pattern, name{start, end, wild})
	}
	return rule
}

func absolute(path string) string {
	full, _ := filepath.Abs(path) // Without a working directory, nothing relative can be opened.
	return full
}

var (
	mu    sync.Mutex
	rules = map[string][]Rule{}
	// surveys holds what was last seen of the disk, for private files and for the others.
	surveys = map[bool]*survey{}
)

// Set replaces the rules that come from the file or folder owner.
func Set(owner string, list ...Rule) { set("file", owner, list) }

func set(kind, owner string, list []Rule) {
	mu.Lock()
	defer mu.Unlock()
	rules[kind+":"+absolute(owner)] = list
	clear(surveys)
}

// Store protects a SQLite database, with the files that are kept beside it.
func Store(path string) {
	var list []Rule
	for _, spelling := range slices.Compact([]string{absolute(path), Caller{}.Resolve(absolute(path))}) {
		for _, suffix := range []string{"", "-wal", "-shm", "-journal", "-reserve"} {
			list = append(list, Private(spelling+suffix))
		}
		list = append(list, Rule{dir: filepath.Dir(spelling), pattern: []name{{start: filepath.Base(spelling) + "-lock-", wild: true}}})
	}
	set("store", path, list)
}

// Workspace protects the settings of a folder, its usual store, and all that would be
// loaded from it, with any other files that were.
func Workspace(dir string, loaded ...string) {
	list := privateIn(dir, `troupe.yaml* troupe.yml* .troupe.y* mcp.json mcp.json~ mcp.json.* .mcp.json* .env .env.* .envrc .troupe/troupe.db*`)
	// An entry of a folder is named too, since it may be a link that leads out.
	for pattern := range strings.FieldsSeq(`agents agents/* skills skills/* tools/openapi tools/openapi/* tools/openai tools/openai/*
		tools/custom/*/manifest.json tools/custom/*/prompt.liquid`) {
		list = append(list, below(dir, pattern))
	}
	for _, path := range loaded {
		list = append(list, Fixed(path))
	}
	if cache, err := userdir.Cache(); err == nil { // It holds downloaded API documents, and programs.
		list = append(list, Fixed(cache))
	}
	set("workspace", dir, list)
}

func privateIn(dir, patterns string) (list []Rule) {
	for pattern := range strings.FieldsSeq(patterns) {
		rule := below(dir, pattern)
		rule.private = true
		list = append(list, rule)
	}
	return list
}
