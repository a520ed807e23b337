package shell

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/troupe/troupe/internal/protect"
)

// Other places that hold values are kept with the variables, under names that no
// variable can have.
const (
	positional  = "@" // the arguments of every function and inner shell
	inputOf     = "<" // before a function's name; alone, the input set by exec
	fileNamed   = ">" // before the name of a file that the command writes
	scriptNamed = "!" // the same, without a value that is the whole of the file
	argumentsOf = "(" // before the name of a function
	outputOf    = "|" // before the name of a function
)

const (
	maxPasses  = 100
	maxNesting = 32
)

var errIntricate = errors.New("the command is too intricate to check; move it to a script beside the manifest")

// A flow follows values through a command. It ignores the order of statements: a
// variable holds whatever is assigned to it anywhere.
type flow struct {
	scope
	// functions are those declared so far in this pass.
	functions map[string]bool
	nesting   int
	// wholeInput holds the value that is all of the present command's input.
	wholeInput set
}

// A scope remembers which values a script's variables and files may hold.
type scope struct {
	judge
	variables map[string]content
	// evaluated variables have an attribute under which bash runs what they are given.
	evaluated map[string]bool
	arrays    map[string]bool
	// learned is set when one of those grew, so that another pass is needed.
	learned bool
}

// A judge decides what a value may be in the place where it is used. It refuses
// the script, or adds a guard that checks the value in each call.
type judge struct {
	params []Param
	// variablesToo follows $ARGS_NAME as well. It may stand where a placeholder cannot: as
	// a program's whole text, or in any code if it is a number or one of the author's choices.
	variablesToo bool
	// separators are the characters that divide a path into names.
	separators string
	// named holds the values that are checked as paths, and runsScript says that a script may use the rest so.
	named      set
	runsScript bool

	findings
	err error
}

func analyse(file *syntax.File, params []Param, dialect Dialect, variablesToo bool) (findings, error) {
	f := &flow{scope: scope{
		judge:     judge{params: params, variablesToo: variablesToo, separators: "/"},
		variables: map[string]content{}, evaluated: map[string]bool{}, arrays: map[string]bool{},
	}}
	if dialect == Windows {
		f.separators = `/\`
	}
	for i, p := range params {
		if variablesToo {
			f.variables[p.Variable] = content{1 << i, 1 << i}
		}
	}
	for range maxPasses {
		f.findings, f.learned, f.functions = findings{}, false, map[string]bool{}
		if f.visit(file, f.variables[inputOf].values); f.err != nil || !f.learned {
			f.guardUnnamed()
			return f.findings, f.err
		}
	}
	return findings{}, errIntricate
}

// refuse fails the command if any values would be taken as role, which is code.
func (j *judge) refuse(values set, role string) {
	j.refuseWith(values, role, generalAdvice)
}

func (j *judge) refuseWith(values set, role, advice string) {
	for param := range values.all() {
		p := j.params[param]
		written := "{{" + p.Name + "}}"
		if j.variablesToo {
			written = "$" + p.Variable
		}
		switch {
		case j.variablesToo && p.Choices != nil:
			j.guardValues(1<<param, "is not one of those allowed", func(text string) bool { return !slices.Contains(p.Choices, text) })
		case j.variablesToo && p.Numeric:
			j.guardNumbers(1 << param)
		case j.err == nil:
			j.err = fmt.Errorf("%s would be %s, where a value can run as code; %s", written, role, p.fillIn(advice))
		}
	}
}

func (sc *scope) learn(facts map[string]bool, name string) {
	sc.learned = sc.learned || !facts[name]
	facts[name] = true
}

func (sc *scope) assign(name string, c content) {
	if sc.evaluated[name] || isCodeVariable(name) {
		sc.refuse(c.values, "the value of "+name)
	}
	before := sc.variables[name]
	c.add(before)
	sc.variables[name], sc.learned = c, sc.learned || c != before
}

// visit follows values through a node whose input holds stdin, and returns those
// that it may print.
func (f *flow) visit(node syntax.Node, stdin set) (out set) {
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			out |= f.statement(node, stdin)
		case *syntax.BinaryCmd:
			if node.Op != syntax.Pipe && node.Op != syntax.PipeAll {
				return true
			}
			input := f.visit(node.X, stdin)
			if _, simple := node.Y.Cmd.(*syntax.CallExpr); simple && f.printsWhole(node.X.Cmd) {
				f.wholeInput = input
			}
			out |= f.visit(node.Y, input)
		case *syntax.CallExpr:
			out |= f.simpleCommand(node, stdin)
		case *syntax.FuncDecl:
			if node.Name != nil {
				name := node.Name.Value
				f.assign(positional, f.variables[argumentsOf+name])
				f.assign(outputOf+name, content{values: f.visit(node.Body, stdin|f.variables[inputOf+name].values)})
				f.functions[name] = true
			}
		case *syntax.DeclClause:
			f.declaration(node, stdin)
		case *syntax.WordIter:
			if !node.InPos.IsValid() {
				f.assign(node.Name.Value, f.variables[positional])
			}
			for _, item := range node.Items {
				f.assign(node.Name.Value, f.word(item, stdin).content())
			}
		case *syntax.TestClause:
			f.condition(node.X, stdin)
		case *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
			f.arithmetic(node, stdin)
		case *syntax.Word:
			f.word(node, stdin)
		default:
			return true
		}
		return false
	})
	return out
}

func (f *flow) statement(stmt *syntax.Stmt, stdin set) (out set) {
	defer func() { f.wholeInput = 0 }()
	var outputs []*syntax.Redirect
	for _, r := range stmt.Redirs {
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
			text := f.word(r.Hdoc, stdin)
			if r.Op == syntax.WordHdoc {
				text = f.word(r.Word, stdin)
			}
			stdin, f.wholeInput = stdin|text.values(), text.values()&^f.spliced(text)
		case syntax.DplIn, syntax.DplOut: // Bash expands the word after >& twice.
			f.refuseWith(f.word(r.Word, stdin).values(), "the target of "+r.Op.String(), "write > FILE 2>&1")
		case syntax.RdrIn, syntax.RdrInOut:
			source := f.word(r.Word, stdin)
			if f.guardFile(source, protect.Read); r.Op == syntax.RdrInOut {
				f.guardFile(source, protect.Write)
			}
			stdin |= f.contentsOf(source)
		default:
			outputs = append(outputs, r)
		}
	}
	if stmt.Cmd != nil {
		out = f.visit(stmt.Cmd, stdin)
	}
	for _, r := range outputs {
		target := f.word(r.Word, stdin|out) // >(command) reads the output
		f.guardFile(target, protect.Write)
		f.write(target, out, r.Op == syntax.RdrOut && f.printsWhole(stmt.Cmd))
	}
	return out
}

func fileKey(file word) string { return fileNamed + path.Clean(file.outline("$")) }

func (sc *scope) write(file word, values set, whole bool) {
	if strings.HasPrefix(file.text(), "/dev/") {
		return
	}
	sc.outputs = append(sc.outputs, file)
	if sc.assign(fileKey(file), content{values: values}); !whole {
		sc.assign(scriptNamed+fileKey(file), content{values: values})
	}
}

// scriptFile notes a file that is run, and returns the values that are part of its name or text.
func (sc *scope) scriptFile(file word) set {
	sc.scripts, sc.runsScript = append(sc.scripts, file), true
	return sc.spliced(file) | sc.variables[scriptNamed+fileKey(file)].values
}

// contentsOf returns the values that choose a file or were written to it.
func (sc *scope) contentsOf(file word) set {
	return file.values() | sc.variables[fileKey(file)].values
}

func (f *flow) simpleCommand(call *syntax.CallExpr, stdin set) set {
	for _, assign := range call.Assigns {
		f.assignment(assign, stdin)
	}
	if len(call.Args) == 0 {
		return 0
	}
	args := make([]word, len(call.Args))
	var printed set
	for i, node := range call.Args {
		if part, ok := node.Parts[0].(*syntax.ProcSubst); ok && part.Op == syntax.CmdOut {
			args[i] = f.word(node, stdin|printed)
		} else {
			args[i] = f.word(node, stdin)
		}
		f.warnOfSplitting(node)
		printed |= f.contentsOf(args[i])
	}
	f.assign("_", args[len(args)-1].content())
	// A function may be called from one that is declared before it.
	name := args[0].text()
	if name != "" {
		f.assign(inputOf+name, content{values: stdin})
		f.assign(argumentsOf+name, contentOf(args[1:]))
	}
	if f.functions[name] {
		f.guardOptions(args[1:], false)
	} else {
		f.run(args, stdin)
	}
	if onlyCounts(args) {
		return 0
	}
	for i, p := range f.params {
		if f.variablesToo && (name == "envsubst" || name == "printenv" && len(args) > 1 && args[1].text() == p.Variable) {
			printed |= 1 << i
		}
	}
	return stdin | printed | f.variables[outputOf+name].values
}

// onlyCounts reports whether a command is known to print nothing but a number.
func onlyCounts(args []word) bool {
	switch args[0].program() {
	case "wc":
		return valuesOf(args) == 0
	case "grep":
		return len(args) > 1 && args[1].text() == "-c"
	}
	return false
}

func (f *flow) warnOfSplitting(arg *syntax.Word) {
	for _, part := range arg.Parts {
		exp, ok := part.(*syntax.ParamExp)
		if !ok || exp.Param == nil || exp.Length || exp.Exp != nil {
			continue
		}
		name := exp.Param.Value
		isParam := slices.ContainsFunc(f.params, func(p Param) bool { return p.Variable == name })
		warning := fmt.Sprintf("$%s has no quotes, so the shell splits the value and expands its wildcards; write \"$%[1]s\"", name)
		if (isParam || f.variables[name].values != 0) && !slices.Contains(f.Warnings, warning) {
			f.Warnings = append(f.Warnings, warning)
		}
	}
}

func (f *flow) assignment(assign *syntax.Assign, stdin set) content {
	f.arithmetic(assign.Index, stdin)
	c := f.word(assign.Value, stdin).content()
	if assign.Array != nil {
		for _, elem := range assign.Array.Elems {
			f.arithmetic(elem.Index, stdin)
			c.add(f.word(elem.Value, stdin).content())
		}
	}
	if assign.Array != nil || assign.Index != nil {
		f.learn(f.arrays, assign.Name.Value)
	}
	f.assign(assign.Name.Value, c)
	return c
}

func (f *flow) declaration(decl *syntax.DeclClause, stdin set) {
	var attributes string
	for _, arg := range decl.Args {
		if arg.Name == nil {
			w := f.word(arg.Value, stdin)
			if option, _ := w.prefix(); strings.HasPrefix(option, "-") {
				attributes += option
			}
			if decl.Variant.Value != "export" || attributes != "" || !f.setting(w) {
				f.refuse(w.values(), "a name or an option for "+decl.Variant.Value)
			}
			continue
		}
		name := arg.Name.Value
		if strings.ContainsAny(attributes, "aA") {
			f.learn(f.arrays, name)
		}
		if strings.ContainsAny(attributes, "in") {
			f.learn(f.evaluated, name)
		}
		if c := f.assignment(arg, stdin); f.arrays[name] && arg.Array == nil {
			f.refuse(c.values, "the whole of the array "+name) // Bash parses "(...)" again.
		}
	}
}

// setting follows a word of the form NAME=VALUE, and reports whether it is one.
func (sc *scope) setting(w word) bool {
	prefix, _ := w.prefix()
	name, _, found := strings.Cut(prefix, "=")
	if !found || !syntax.ValidName(name) {
		return false
	}
	sc.assign(name, w.after(len(name)+1).content())
	return true
}

func (f *flow) condition(test syntax.TestExpr, stdin set) {
	switch test := test.(type) {
	case *syntax.ParenTest:
		f.condition(test.X, stdin)
	case *syntax.UnaryTest:
		if test.Op == syntax.TsVarSet || test.Op == syntax.TsRefVar {
			f.refuse(f.evaluate(test.X, stdin), "the name of a variable")
		} else {
			f.condition(test.X, stdin)
		}
	case *syntax.BinaryTest:
		switch test.Op {
		case syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr:
			f.refuseWith(f.evaluate(test, stdin), "arithmetic in [[ ]]", "compare with single brackets")
			return
		case syntax.TsReMatch:
			if subject, ok := test.X.(*syntax.Word); ok {
				f.assign("BASH_REMATCH", f.word(subject, stdin).content())
				f.condition(test.Y, stdin)
				return
			}
		}
		f.condition(test.X, stdin)
		f.condition(test.Y, stdin)
	case *syntax.Word:
		f.word(test, stdin)
	}
}

// arithmetic refuses values in an expression, since bash runs the commands in a[$(...)].
func (f *flow) arithmetic(node syntax.Node, stdin set) {
	if node != nil {
		f.refuseWith(f.evaluate(node, stdin), "part of arithmetic", `give it the "type" integer, and write $((VARIABLE + 1))`)
	}
}

// evaluate returns the values in an expression, where a bare name is a variable.
func (f *flow) evaluate(node syntax.Node, stdin set) (values set) {
	syntax.Walk(node, func(node syntax.Node) bool {
		operand, ok := node.(*syntax.Word)
		if ok {
			w := f.word(operand, stdin)
			values |= w.values()
			for name := range strings.FieldsFuncSeq(w.outline(" "), func(r rune) bool { return r >= 0x80 || !isNameByte(byte(r)) }) {
				if syntax.ValidName(name) {
					values |= f.variables[name].values
				}
			}
		}
		return !ok
	})
	return values
}

// script follows values into shell code that the author wrote inside a word.
func (f *flow) script(code string, stdin set) {
	if file, err := parse(code); err == nil { // Otherwise it is for another kind of shell.
		f.visit(file, stdin)
	}
}
