package shell

import (
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/protect"
)

const (
	maxPath = 4096
	// maxCallers bounds the folders that a command is taken to be in after its cds.
	maxCallers = 16
)

// A Site is where a script will run.
type Site struct {
	Dir string
	// Variables holds the environment, as far as paths may be made from it.
	Variables map[string]string
	// Watched says that the kernel will check each file that is used. Values are then
	// refused only for what a program is sure to do, and otherwise for all that it may do.
	Watched bool
}

// An access is what a program does with a file that an argument names.
type access struct{ surely, maybe []protect.Use }

func sure(uses ...protect.Use) access { return access{uses, uses} }

func unknownAccess() access {
	return access{[]protect.Use{protect.Read}, []protect.Use{protect.Search, protect.Write}}
}

func searchAccess() access { return access{[]protect.Use{protect.Read}, []protect.Use{protect.Search}} }

// guardFiles keeps a program's arguments from naming troupe's own files.
func (j *judge) guardFiles(name string, args []word) {
	hasOption := func(letters string, long ...string) bool {
		return slices.ContainsFunc(args, func(arg word) bool {
			option, _ := arg.prefix()
			return slices.Contains(long, option) || len(option) > 1 && option[0] == '-' && option[1] != '-' && strings.ContainsAny(option, letters)
		})
	}
	use := unknownAccess()
	switch name {
	case "cd", "pushd":
		j.moves = append(j.moves, args...)
		return
	case "echo", "printf", "test", "[", ":", "true", "set", "read", "basename", "dirname", "ls", "stat", "du", "df", "realpath", "readlink", "tr", "expr":
		return
	case "cat", "head", "tail", "wc", "cut", "nl", "tac", "od", "strings", "file", "cmp", "base64", "md5sum", "sha256sum", "shasum", "jq":
		use = sure(protect.Read)
	case "grep", "egrep", "fgrep", "rg":
		if use = sure(protect.Read); name == "rg" || hasOption("rRd", "--recursive", "--dereference-recursive") {
			use = searchAccess()
		}
		args = withoutPatterns(args)
	case "diff":
		use = searchAccess()
	case "sed", "awk":
		if !hasOption("i", "--in-place") {
			use = sure(protect.Read)
		}
	case "tee", "touch", "truncate", "chmod", "chown":
		use = sure(protect.Write)
	case "mkdir":
		use = sure(protect.Create)
	case "rm", "rmdir", "unlink", "shred":
		use = sure(protect.Remove)
	case "find":
		if use.maybe = use.surely; hasOption("", "-delete", "-exec", "-execdir") {
			use.maybe = []protect.Use{protect.Search, protect.Remove}
		}
	case "cp", "mv", "ln", "install", "rsync":
		j.guardCopy(name, args)
		return
	}
	if _, isLauncher := launcher(name); !isLauncher {
		for _, arg := range args {
			j.guardPath(arg, use)
		}
	}
}

// withoutPatterns drops the arguments of grep that are text to look for.
func withoutPatterns(args []word) (files []word) {
	named := slices.ContainsFunc(args, func(arg word) bool {
		option, _ := arg.prefix()
		return strings.HasPrefix(option, "--regexp") || strings.HasPrefix(option, "--file") ||
			arg.isOption() && !strings.HasPrefix(option, "--") && strings.ContainsAny(option, "ef")
	})
	for i, arg := range args {
		switch {
		case i > 0 && listed("-e --regexp", args[i-1].text()):
		case !named && !arg.isOption():
			named = !arg.mayVanish() || i < len(args)-1
		default:
			files = append(files, arg)
		}
	}
	return files
}

func (j *judge) guardCopy(name string, args []word) {
	if len(args) == 0 {
		return
	}
	source, target := searchAccess(), args[len(args)-1]
	switch name {
	case "mv":
		source = sure(protect.Remove)
	case "ln": // A link can be written through later.
		source = unknownAccess()
	}
	j.guardPath(target, access{[]protect.Use{protect.Read}, []protect.Use{protect.Write}})
	for _, arg := range args[:len(args)-1] {
		j.guardPath(arg, source)
		for param := range (arg.values() | target.values()).all() {
			j.guards = append(j.guards, func(c call) error { // The target may be a folder.
				from, _ := c.spell(arg, param)
				to, _ := c.spell(target, param)
				if c.site.Watched || arg.isOption() || to == "" {
					return nil
				}
				return c.checkPath(to+"/"+filepath.Base(from), param, []protect.Use{protect.Place})
			})
		}
	}
}

func (j *judge) guardPath(w word, use access) {
	values := w.values()
	for _, move := range j.moves { // After cd {{dir}}, a value chooses the author's files too.
		values |= move.values()
	}
	j.named |= values
	for param := range values.all() {
		j.guards = append(j.guards, func(c call) error {
			text, _ := c.spell(w, param)
			if c.site.Watched {
				return c.checkPaths(pathsIn(text), param, use.surely)
			}
			paths := pathsIn(text)
			for _, item := range listedIn(text, w.splits()) {
				paths = append(paths, pathsIn(item)...)
			}
			for _, path := range paths {
				if !w.splits() || !strings.ContainsAny(path, "*?[") {
					continue
				} else if strings.Contains(path, "/") {
					return c.refusal(param, "has no quotes around it, so it cannot hold both a wildcard and a slash")
				}
				for _, caller := range c.callers {
					matches, _ := filepath.Glob(filepath.Join(caller.Dir, path)) // A bad pattern matches nothing.
					paths = append(paths, matches...)
				}
			}
			return c.checkPaths(paths, param, use.maybe)
		})
	}
}

// guardUnnamed covers the values that a script of the author's may read from its environment.
func (j *judge) guardUnnamed() {
	for param := range j.params {
		if j.runsScript && j.named&(1<<param) == 0 {
			j.guardPath(word{{kind: placeholder, content: content{values: 1 << param}}}, access{maybe: unknownAccess().maybe})
		}
	}
}

// pathsIn returns the paths that an argument may name, as in --file=PATH, -fPATH, @PATH or file:///PATH.
func pathsIn(text string) []string {
	paths := []string{text}
	if len(text) > 2 && text[0] == '-' && text[1] != '-' {
		paths = append(paths, text[2:])
	}
	if at := strings.IndexAny(text, "=@<"); at >= 0 {
		rest := strings.TrimLeft(text[at+1:], "@<")
		plain, _, _ := strings.Cut(rest, ";") // curl takes a type after the name
		paths = append(paths, rest, plain)
	}
	for _, path := range paths {
		if address, err := url.Parse(path); err == nil && address.Scheme == "file" {
			relative, _ := url.PathUnescape(address.Opaque)
			paths = append(paths, address.Path+relative)
		}
	}
	return slices.Compact(paths)
}

// listedIn returns the items of a JSON list or of lines or, with split, the words of a text.
func listedIn(text string, split bool) []string {
	var items []string
	if json.Unmarshal([]byte(text), &items) == nil {
		return items
	} else if split {
		return strings.Fields(text)
	}
	if items = strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == ',' }); len(items) > 1 {
		return items
	}
	return nil
}

func (c call) checkPaths(paths []string, param int, uses []protect.Use) error {
	for _, path := range paths {
		if rest, ok := strings.CutPrefix(path, "~/"); ok && !c.site.Watched {
			path = c.site.Variables["HOME"] + "/" + rest
		}
		if err := c.checkPath(path, param, uses); err != nil {
			return err
		}
	}
	return nil
}

func (c call) checkPath(path string, param int, uses []protect.Use) error {
	if len(path) > maxPath {
		path = filepath.Clean(path) // as a program may
	}
	if path == "" || len(path) > maxPath || !c.has(param) {
		return nil
	}
	for _, caller := range c.callers {
		for _, use := range uses {
			if err := protect.Check(caller, path, use); protect.Refused(err) {
				return c.refusal(param, fmt.Sprintf("names %.200q, which %v", path, err))
			}
		}
	}
	return nil
}

// whereabouts returns the folders that a command may be in.
func (c call) whereabouts(moves []word) []protect.Caller {
	callers := []protect.Caller{{Dir: c.site.Dir}}
	for _, move := range moves {
		target, _ := c.spell(move, move.values().first())
		for _, from := range callers {
			if to := (protect.Caller{Dir: from.Resolve(target)}); !move.isOption() && len(callers) < maxCallers && !slices.Contains(callers, to) {
				callers = append(callers, to)
			}
		}
	}
	return callers
}

// Files returns the files that the script runs, and those that it writes, as far as it names them outright.
func (s *Script) Files(site Site) (run, written []string) {
	c := call{params: s.params, site: site}
	c.callers = c.whereabouts(s.moves)
	resolve := func(words []word) (paths []string) {
		for _, w := range words {
			if text, exact := c.spell(w, 0); exact && w.values() == 0 {
				for _, caller := range c.callers {
					paths = append(paths, caller.Resolve(text))
				}
			}
		}
		return paths
	}
	return resolve(s.scripts), resolve(s.outputs)
}
