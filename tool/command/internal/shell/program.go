package shell

import (
	"cmp"
	"slices"
	"strings"
)

// A program says which of a program's arguments are code. Lists of options are
// parted by spaces.
type program struct {
	name string
	// The options that take a value, by what that value is.
	data, code, file string
	// prelude are options whose code runs before the main script.
	prelude string
	// pairs are options that take a name and a value, which are both data.
	pairs string
	// last are options after which all arguments are data.
	last string
	// skip is how many operands are data before the first that has a role.
	skip int
	role role
	// anywhere is set if options may follow operands.
	anywhere bool
	// readsStdin is set if the program reads code from its input when given none.
	readsStdin bool
	// shell is set if its code is a shell's.
	shell bool
	// takesNumbers is set if a number in its code is only ever a number.
	takesNumbers bool
}

// A role is what a program does with its operands.
type role int

const (
	asData       role = iota
	asCommand         // runs them as a command
	asFile            // runs the first as a file, unless an option gave code
	asText            // runs the first as text, unless an option gave code
	asScript          // runs them all as text
	asSubcommand      // the first selects the program "NAME subcommand", which gets the rest
)

func listed(options, option string) bool { return slices.Contains(strings.Fields(options), option) }

func (p program) takesValue(option string) bool {
	return listed(p.data, option) || listed(p.code, option) || listed(p.file, option) || listed(p.prelude, option)
}

// An invocation is a program with its arguments sorted.
type invocation struct {
	program
	options  map[string]word
	operands []word
	// exposed are the operands that the program's own "--" does not cover.
	exposed []word
	hasCode bool
	// optionsEnded is set if no operand can be taken as an option.
	optionsEnded bool
}

func (v *invocation) has(options string) bool {
	return slices.ContainsFunc(strings.Fields(options), func(option string) bool {
		_, given := v.options[option]
		return given
	})
}

// givenCode reports whether arg is an option that gives the program code.
func (p program) givenCode(arg word) bool {
	option, _ := arg.prefix()
	option, _, _ = strings.Cut(option, "=")
	if len(option) > 1 && option[0] == '-' && option[1] != '-' {
		option = "-" + option[len(option)-1:] // the last of a cluster
	}
	return listed(p.code, option) || p.shell && option == "-c"
}

// start follows values into a known program.
func (f *flow) start(p program, args []word, stdin set) {
	v := f.sort(p, args, stdin)
	operands := v.operands
	if v.has("-v -V") && p.name == "command" {
		return
	}
	switch {
	case p.role == asCommand:
		f.wrapper(v, stdin)
		return
	case p.role == asSubcommand && len(operands) > 0:
		f.require(operands[0])
		f.guardOption(operands[0], true)
		inner, _ := describe(p.name + " subcommand")
		inner.name = p.name
		f.start(inner, operands[1:], stdin)
		return
	case p.role == asScript && len(operands) > 0:
		v.hasCode = true
		f.code(p, operands, stdin)
	case p.shell && p.role == asFile && v.has("-c") && len(operands) > 0:
		v.hasCode = true
		if len(operands) > 1 {
			f.assign("0", operands[1].content())
		}
		f.code(p, operands[:1], stdin)
	case p.shell && v.has("-s") && p.role == asFile, v.hasCode, len(operands) == 0:
	case p.role == asText:
		v.hasCode = true
		f.code(p, operands[:1], stdin)
	case p.role == asFile:
		v.hasCode = f.codeFile(p, operands[0], stdin)
	}
	if p.readsStdin && (!v.hasCode || v.has("-i") && strings.HasPrefix(p.name, "python")) {
		f.codeInput(p, stdin)
	}
	if p.shell {
		f.assign(positional, contentOf(operands))
	}
	f.guardOperands(v)
}

func (j *judge) guardOperands(v *invocation) {
	// The arguments of the author's own script are that script's to read.
	ownScript := v.role == asFile && (v.optionsEnded || !v.has(v.code))
	for _, operand := range v.operands {
		switch {
		case v.name == "perl" && v.has("-n -p -a -F"):
			j.guardWord(operand, "would make perl open a pipe or write a file", func(text string) bool {
				text = strings.TrimSpace(text)
				return strings.HasSuffix(text, "|") || strings.IndexAny(text, "|>+") == 0
			})
		case v.name == "make":
			j.guardValues(operand.values(), "is read by make, so it cannot hold =, $ or shell syntax", func(text string) bool {
				return strings.ContainsAny(text, "=$`;&|<>()'\"\\\n")
			})
		}
	}
	j.guardOptions(v.exposed, !ownScript)
}

// sort reads a program's options as getopt would.
func (f *flow) sort(p program, args []word, stdin set) *invocation {
	v := &invocation{program: p, options: map[string]word{}}
	skip, afterUnknown := p.skip, false
	for len(args) > 0 {
		arg := args[0]
		prefix, whole := arg.prefix()
		isOption := !v.optionsEnded && (strings.HasPrefix(prefix, "-") && (prefix != "-" || !whole || p.name == "env") ||
			p.shell && strings.HasPrefix(prefix, "+"))
		switch {
		case isOption && whole && prefix == "--":
			v.options[prefix], v.optionsEnded, args = nil, true, args[1:]
		case isOption && listed(p.pairs, arg.text()) && len(args) > 2:
			f.require(args[1])
			f.require(args[2])
			args = args[3:]
		case isOption:
			args = f.option(v, args, stdin)
			afterUnknown = whole && strings.HasPrefix(prefix, "--") && !strings.Contains(prefix, "=") && !p.takesValue(prefix)
			continue
		case skip > 0:
			f.require(arg)
			if !v.has("--") {
				f.guardOption(arg, true)
			}
			skip, args = skip-1, args[1:]
		case p.name == "sed" && whole && prefix == "" && v.has("-i"): // BSD's empty suffix
			args = args[1:]
		case afterUnknown && p.role == asFile && whole && !strings.ContainsAny(prefix, "./") && len(args) > 1 && args[1].isOption():
			args = args[1:] // more likely that option's value than a script
		case p.anywhere:
			v.operands, args = append(v.operands, arg), args[1:]
		default:
			v.operands, args = args, nil
		}
		if afterUnknown = false; !v.has("--") {
			v.exposed = v.operands
		}
	}
	return v
}

// option reads the option that args start with, and returns the arguments after it.
func (f *flow) option(v *invocation, args []word, stdin set) []word {
	arg, args := args[0], args[1:]
	prefix, whole := arg.prefix()
	name, _, joined := strings.Cut(prefix, "=")
	length := len(name)
	if strings.HasPrefix(prefix, "--") || v.takesValue(name) && len(name) > 2 {
		if joined {
			length++
		}
	} else { // a cluster of letters, up to the first that takes a value
		for length, name = 1, "-"; length < len(prefix) && !v.takesValue(name); length++ {
			name = "-" + prefix[length:length+1]
			v.options[name] = nil
		}
		joined = v.takesValue(name) && (length < len(prefix) || !whole)
	}
	var value word
	switch {
	case joined:
		value = arg.after(length)
	case v.role == asData: // An author may let a value name an option of a plain program.
		if !whole {
			return args
		}
		fallthrough
	default:
		f.refuse(arg.values(), "an option of "+v.name)
		if v.takesValue(name) && len(args) > 0 {
			value, args = args[0], args[1:]
			f.require(value)
			f.guardOption(value, false)
		}
	}
	v.options[name] = value
	switch {
	case listed(v.code, name):
		v.hasCode = true
		f.code(v.program, []word{value}, stdin)
	case listed(v.prelude, name):
		f.code(v.program, []word{value}, stdin)
	case listed(v.file, name):
		// What comes before the main script, such as a library, does not replace it.
		isMain := f.codeFile(v.program, value, stdin) && (v.role == asText || v.name == "psql" || listed(v.last, name))
		v.hasCode = v.hasCode || isMain
	}
	v.optionsEnded = listed(v.last, name)
	return args
}

func (f *flow) code(p program, text []word, stdin set) {
	if p.shell {
		f.shellCode(p.name, text, stdin)
		return
	}
	f.runsScript = true
	for _, w := range text {
		f.codeValues(p, f.spliced(w), "part of the script of "+p.name)
		f.guardMinus(w)
	}
}

// codeInput handles a program that reads its code from its input.
func (f *flow) codeInput(p program, stdin set) {
	f.codeValues(p, stdin&^f.wholeInput, "part of the script that "+p.name+" reads")
}

func (j *judge) codeValues(p program, values set, role string) {
	for param := range values.all() {
		if p.takesNumbers && j.params[param].Numeric {
			j.guardNumbers(1 << param)
		} else {
			j.refuseWith(1<<param, role, p.advice())
		}
	}
}

func (j *judge) guardNumbers(values set) {
	j.guardValues(values, "must be a number", func(text string) bool { return !isNumber(text) })
}

// codeFile handles the name of a file of code, and reports whether it is a real file.
func (f *flow) codeFile(p program, file word, stdin set) bool {
	advice := p.advice()
	if file.values() != 0 {
		advice = generalAdvice
	}
	f.refuseWith(f.scriptFile(file), "the script that "+p.name+" runs", advice)
	if listed("- /dev/stdin /dev/fd/0 /proc/self/fd/0", file.text()) {
		f.codeInput(p, stdin)
		return false
	}
	return true
}

// wrapper follows values into the command that a program starts.
func (f *flow) wrapper(v *invocation, stdin set) {
	command := v.operands
	for (v.name == "env" || v.name == "sudo") && len(command) > 0 && f.setting(command[0]) {
		command = command[1:]
	}
	switch {
	case v.name == "sudo" && v.has("-s -i --shell --login"), v.name == "env" && v.hasCode:
		f.shellCode(v.name, command, stdin)
	case v.name == "exec" && len(command) == 0:
		f.assign(inputOf, content{values: stdin})
	case v.name == "xargs" && len(command) > 0:
		stdin |= f.contentsOf(v.options["-a"]) | f.contentsOf(v.options["--arg-file"])
		if v.has("-I -J -i --replace") {
			token := cmp.Or(v.options["-I"].text(), v.options["-J"].text(), v.options["--replace"].text(), "{}")
			f.run(substituted(command, token, stdin), 0)
		} else {
			// xargs splits its input, so any word of a value may start an argument.
			f.guardWords(stdin, command)
			f.run(append(slices.Clone(command), word{{kind: expansion, content: content{values: stdin}, bare: true}}), 0)
		}
		return
	}
	if len(command) == 0 && !v.hasCode && v.name != "exec" && v.name != "xargs" {
		f.refuse(stdin, "part of the script that "+v.name+" reads")
	}
	f.run(command, stdin)
}
