package shell

import (
	"slices"
	"strings"
)

// run follows values into a command with its arguments.
func (f *flow) run(args []word, stdin set) {
	if len(args) == 0 || f.err != nil {
		return
	}
	if f.nesting++; f.nesting > maxNesting {
		f.err = errIntricate
	}
	defer func() { f.nesting-- }()

	f.refuse(f.spliced(args[0]), "the name of the command")
	if strings.Contains(args[0].outline("$"), "/") {
		f.refuse(f.scriptFile(args[0]), "part of the script that is run")
	}
	if text := args[0].text(); text != "" {
		f.Programs = append(f.Programs, text)
	}
	name, rest := args[0].program(), args[1:]
	if p, _ := describe(name); args[0].isLocal() && p.role != asFile && !isWindowsShell(name) && !isBatchFile(name) {
		name = ""
	}
	f.guardFiles(name, rest)
	for i, arg := range rest {
		if i > 0 && rest[i-1].text() == "-o" { // as for a compiler
			f.outputs = append(f.outputs, arg)
		}
		if name == "curl" || name == "wget" {
			f.guardJSON(arg)
		}
	}
	if f.builtin(name, rest, stdin) || f.special(name, rest, stdin) {
		return
	}
	if len(rest) > 0 {
		if p, ok := describe(name + " " + rest[0].text()); ok {
			f.start(p, rest[1:], stdin)
			return
		}
	}
	if p, ok := describe(name); ok {
		f.start(p, rest, stdin)
		return
	}
	f.guardOptions(rest, false)
	f.guess(name, rest, stdin)
	if !strings.HasSuffix(name, "grep") {
		f.refuseSQL(rest)
	}
}

// guess looks for code among the arguments of a program that is not known, which
// may be an interpreter behind a variable or may start one.
func (f *flow) guess(name string, args []word, stdin set) {
	for i := 0; i+1 < len(args); i++ {
		if option := args[i].text(); name == "$" && (option == "-c" || option == "-e") {
			f.refuseWith(f.spliced(args[i+1]), "the script after "+option, adviceFor(name))
		}
		inner := args[i].program()
		p, known := describe(inner)
		isInterpreter := known && (p.readsStdin && slices.ContainsFunc(args[i+1:], p.givenCode) || p.name == "sqlite") ||
			isWindowsShell(inner) && strings.IndexAny(args[i+1].outline("$"), "-/") == 0
		if isInterpreter && !strings.HasSuffix(name, "grep") {
			f.run(args[i:], stdin)
			return
		}
	}
}

// builtin handles the shell's own commands, and reports whether name is one.
func (f *flow) builtin(name string, args []word, stdin set) bool {
	switch name {
	case "eval", "trap":
		f.shellCode(name, args, stdin)
	case "let", "alias", "unset", "hash", "enable", "compgen", "complete", "bind", "fc", "jobs", "wait",
		"declare", "typeset", "local", "export", "readonly":
		f.refuse(valuesOf(args), "an argument of "+name)
	case "read", "mapfile", "readarray":
		for i, target := range append(args, word{{text: "REPLY"}}, word{{text: "MAPFILE"}}) {
			if i > 0 && i < len(args) && listed("-p -d -n -N -t", args[i-1].text()) && name == "read" {
				continue
			}
			f.refuse(target.values(), "an argument of "+name)
			if target.text() == "-C" {
				f.refuse(stdin, "the input of a callback")
			}
			f.assign(target.text(), content{values: stdin})
		}
	case "getopts":
		f.refuse(valuesOf(args[:min(2, len(args))]), "an argument of getopts")
		f.assign("OPTARG", content{values: valuesOf(args) | f.variables[positional].values})
	case "set":
		f.guardOptions(args, true)
		f.assign(positional, contentOf(args))
	case "echo":
		f.guardOptions(args, false)
		f.guardEcho(args)
	case "printf":
		f.printf(args)
	case "test", "[":
		f.guardOptions(args, false)
		for i, arg := range args {
			// Bash evaluates the index in -v 'a[...]'.
			if prefix, _ := arg.prefix(); prefix == "-" || i > 0 && (args[i-1].text() == "-v" || args[i-1].text() == "-R") {
				f.refuse(arg.values(), "an operator or a variable's name for test")
			}
			f.guardWord(arg, "would be an operator of test", func(text string) bool { return text == "-v" || text == "-R" })
		}
	default:
		return false
	}
	return true
}

func (f *flow) printf(args []word) {
	f.guardOptions(args, false)
	if len(args) > 0 {
		if option, whole := args[0].prefix(); strings.HasPrefix(option, "-v") {
			target := args[0].after(2)
			if args = args[1:]; whole && option == "-v" && len(args) > 0 {
				target, args = args[0], args[1:]
			}
			f.refuse(target.values(), "the name of a variable")
			name, _, _ := strings.Cut(target.text(), "[")
			f.assign(name, content{values: valuesOf(args)})
		} else if option == "-" {
			f.refuse(args[0].values(), "an option of printf")
		}
	}
	if len(args) > 0 && args[0].text() == "--" {
		args = args[1:]
	} else if len(args) > 0 {
		f.guardWord(args[0], "would be an option of printf", func(text string) bool { return strings.HasPrefix(text, "-") })
	}
	if len(args) > 0 {
		f.require(args[0])
		f.guardValues(args[0].values(), `is part of a printf format, so it cannot hold % or \`, func(text string) bool {
			return strings.ContainsAny(text, `%\`)
		})
	}
}

// shellCode handles words that a shell joins and parses.
func (f *flow) shellCode(name string, args []word, stdin set) {
	f.refuseWith(f.spliced(args...), "part of the script of "+name, program{name: name, shell: true}.advice())
	var code []string
	for _, arg := range args {
		code = append(code, arg.outline("$UNKNOWN"))
	}
	f.script(strings.Join(code, " "), stdin)
}

// special handles programs whose arguments follow no common rule.
func (f *flow) special(name string, args []word, stdin set) bool {
	switch {
	case isBatchFile(name):
		f.refuseWith(valuesOf(args), "an argument of a batch file, which cmd parses again", adviceFor("cmd"))
	case name == "cmd" && len(args) == 2 && f.isWhole(args[1]) && args[0].values() == 0:
	case name == "cmd", name == "parallel", name == "at", name == "batch", name == "crontab":
		f.refuse(valuesOf(args), "part of the script of "+name)
		if name == "parallel" {
			f.run(append(args, holding(stdin)), 0)
		} else if name != "cmd" || len(args) == 0 {
			f.refuse(stdin, "part of the script that "+name+" reads")
		}
	case name == "powershell", name == "pwsh":
		f.powerShell(name, args, stdin)
	case name == "find":
		f.find(args)
	case name == "tee":
		f.guardOptions(args, false)
		for _, file := range args {
			if !strings.HasPrefix(file.text(), "-") {
				f.write(file, stdin, false)
			}
		}
	default:
		return false
	}
	return true
}

func isBatchFile(name string) bool {
	return strings.HasSuffix(name, ".bat") || strings.HasSuffix(name, ".cmd")
}

func isWindowsShell(name string) bool { return listed("cmd powershell pwsh", name) }

// powerShell takes every argument as code, except those after a script file.
func (f *flow) powerShell(name string, args []word, stdin set) {
	inline := false
	for i, arg := range args {
		if !inline || i < len(args)-1 || !args[i-1].isOption() || !f.isWhole(arg) {
			f.refuseWith(f.contentsOf(arg), "part of the script of "+name, adviceFor(name))
		}
		text := strings.ToLower(arg.text())
		inline = inline || abbreviates(text, "-command") || abbreviates(text, "-commandwithargs")
		isFile := i > 0 && abbreviates(strings.ToLower(args[i-1].text()), "-file") || name == "pwsh" && strings.HasSuffix(text, ".ps1")
		if text == "-" {
			inline = false
			break
		}
		if isFile && !inline {
			f.scriptFile(arg)
			f.guardOptions(args[i+1:], true)
			return
		}
	}
	if !inline {
		f.refuse(stdin, "part of the script that "+name+" reads")
	}
}

func abbreviates(text, option string) bool { return len(text) > 1 && strings.HasPrefix(option, text) }

// findTests take the next argument, whatever it looks like.
const findTests = `-name -iname -path -ipath -regex -iregex -type -size -perm -user -group -links
	-maxdepth -mindepth -mtime -mmin -atime -amin -ctime -cmin -newer -newermt -printf`

// find runs the commands of -exec with names that start with its first arguments.
func (f *flow) find(args []word) {
	var found set
	inPaths := true
	for i := 0; i < len(args); i++ {
		prefix, _ := args[i].prefix()
		switch {
		case slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, prefix):
			start := i + 1
			for i < len(args) && args[i].text() != ";" && (args[i].text() != "+" || args[i-1].text() != "{}") {
				i++
			}
			f.run(substituted(args[start:i], "{}", found), 0)
		case listed(findTests, prefix) && args[i].values() == 0 && i+1 < len(args):
			i, inPaths = i+1, false
			f.require(args[i])
			f.guardOption(args[i], false)
		case strings.HasPrefix(prefix, "-"):
			f.refuse(args[i].values(), "an action of find")
			inPaths = inPaths && (len(prefix) == 2 || prefix == "--")
		case inPaths:
			found |= args[i].values()
			f.guardOption(args[i], true) // find reads actions after "--" too
		default:
			f.require(args[i])
			f.guardOption(args[i], true)
		}
	}
}

// substituted returns args as they are once a program has put values for token.
func substituted(args []word, token string, values set) []word {
	args = slices.Clone(args)
	for i, arg := range args {
		if values != 0 && strings.Contains(arg.outline(""), token) {
			if prefix, _ := arg.prefix(); strings.HasPrefix(prefix, token) {
				args[i] = slices.Concat(word{{kind: expansion, content: content{values, values}}}, arg)
			} else {
				args[i] = slices.Concat(arg, holding(values))
			}
		}
	}
	return args
}
