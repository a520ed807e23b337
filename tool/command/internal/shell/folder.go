package shell

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/protect"
)

// spell returns a word as the shell would, taking any other expansion to yield the value
// of via if it may hold it. The text is exact unless there was such an expansion.
func (c call) spell(w word, via int) (text string, exact bool) {
	var out strings.Builder
	exact = true
	for i, p := range w {
		param := parameterOf(p, c.params)
		known, isKnown := c.site.Variables[p.variable]
		switch {
		case p.kind == literal && i == 0 && p.bare && strings.HasPrefix(p.text, "~/"):
			out.WriteString(c.site.Variables["HOME"] + p.text[1:])
		case p.kind == literal:
			out.WriteString(p.text)
		case p.kind == placeholder:
			out.WriteString(c.value(p.values.first()))
		case param >= 0:
			out.WriteString(c.value(param))
		case p.values&(1<<via) != 0:
			out.WriteString(c.value(via))
			exact = false
		default:
			out.WriteString(known)
			exact = exact && isKnown
		}
	}
	return out.String(), exact
}

// guardFolders keeps each value that follows a folder, as in docs/{{file}}, inside it.
func (j *judge) guardFolders(w word) {
	for i, p := range w {
		cut := strings.LastIndexAny(p.text, j.separators) + 1
		if cut == 0 || strings.ContainsAny(p.text[cut:], " \t\n\"'<>") {
			continue
		}
		folder := append(slices.Clone(w[:i]), piece{text: p.text[:cut], bare: p.bare})
		name := word{{text: p.text[cut:]}}
		for _, next := range w[i+1:] {
			if end := strings.IndexAny(next.text, j.separators+" \t\n"); end >= 0 {
				name = append(name, piece{text: next.text[:end]})
				break
			}
			name = append(name, next)
		}
		isURL := strings.Contains(folder.outline(""), "://")
		if isURL && strings.ContainsAny(folder.outline("")+name[0].text, "?#") {
			return
		}
		for param := range name.values().all() {
			j.guards = append(j.guards, func(c call) error {
				if reason := c.leaves(folder, name, param); reason != "" {
					return c.refusal(param, reason)
				}
				return nil
			})
		}
	}
}

// leaves says how a name leads out of its folder, or returns "".
func (c call) leaves(folderWord, nameWord word, via int) string {
	folder, exact := c.spell(folderWord, via)
	name, _ := c.spell(nameWord, via)
	if nameWord.splits() && strings.ContainsAny(c.value(via), " \t\n*?[") {
		return "is part of a path with no quotes, so it cannot hold spaces or wildcards"
	}
	plain := name
	if strings.Contains(folder, "://") || !exact { // A variable may hold an address.
		plain = strings.NewReplacer("%2e", ".", "%2f", "/", "%5c", "/", `\`, "/", "?", "/", "#", "/").Replace(strings.ToLower(name))
	} else if c.dialect == Windows {
		plain = strings.ReplaceAll(name, `\`, "/")
	}
	if strings.HasPrefix(path.Clean("./"+plain)+"/", "../") || exact && c.linksOut(folder, name) {
		shown := folderWord.outline("...")
		return fmt.Sprintf("leads out of %s, where it must stay", shown[strings.LastIndexAny(shown, " \t\n")+1:])
	}
	return ""
}

func (c call) linksOut(folder, name string) bool {
	if len(folder)+len(name) > maxPath {
		return strings.Contains(name, "..")
	}
	for _, spelling := range pathsIn(folder) {
		if spelling == "" || !os.IsPathSeparator(spelling[len(spelling)-1]) {
			continue
		}
		for _, caller := range c.callers {
			// The system's own folders are made of links that lead elsewhere.
			root := caller.Resolve(spelling)
			top, _, _ := strings.Cut(strings.TrimPrefix(filepath.ToSlash(root), "/"), "/")
			isSystem := listed("dev etc proc run sys usr", top) && !protect.Within(caller.Resolve("."), root) && !strings.Contains(name, "..")
			if !isSystem && !protect.Within(root, caller.Resolve(spelling+name)) {
				return true
			}
		}
	}
	return false
}

// splits reports whether the shell would cut a value in the word at its spaces, and expand its wildcards.
func (w word) splits() bool {
	return slices.ContainsFunc(w, func(p piece) bool { return p.kind == expansion && p.bare && p.values != 0 })
}
