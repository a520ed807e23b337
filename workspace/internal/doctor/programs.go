package doctor

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/textfile"
	"github.com/troupe/troupe/internal/userdir"
	"github.com/troupe/troupe/tool/command"
	"github.com/troupe/troupe/tool/mcp"
	"github.com/troupe/troupe/workspace/checkup"
	"github.com/troupe/troupe/workspace/internal/source"
)

// examineManifest looks for the programs of its commands. Its faults are among the problems.
func examineManifest(report *checkup.Report, path string, config command.Config) {
	text, _ := textfile.Read(path, source.MaxFileSize)
	manifest := conf.ParseJSON(text, conf.Source{FirstLine: 1, Report: func(conf.Fault) {}}).Section()
	confined := config.Sandbox || manifest.Get("sandbox").Bool()
	var missing []string
	for _, item := range manifest.Get("functions").List() {
		function := item.Section()
		confined = confined || function.Get("sandbox").Bool()
		dir := inFolder(filepath.Dir(path), userdir.ExpandHome(strings.ReplaceAll(function.Get("workingDirectory").Word(), `\`, "/")))
		for _, program := range programsOf(function.Get("command").Text()) {
			if !slices.Contains(missing, program) && !canRun(program, dir, cmp.Or(config.Env["PATH"], os.Getenv("PATH"))) {
				missing = append(missing, program)
				report.Add(checkup.Warning, config.Name, fmt.Sprintf("%s runs %s", path, missingProgram(program)))
			}
		}
	}
	if confined && !canRun("bash", ".", os.Getenv("PATH")) {
		report.Add(checkup.Warning, config.Name, "the sandbox needs "+missingProgram("bash"))
	}
}

func examineMCP(report *checkup.Report, config mcp.Config) {
	if config.Command == "" {
		return
	}
	if info, err := os.Stat(config.Dir); err != nil || !info.IsDir() {
		report.Add(checkup.Warning, config.Name, fmt.Sprintf("the MCP server runs in %s, which is no folder; correct its cwd", config.Dir))
	} else if !canRun(config.Command, config.Dir, config.Env["PATH"]) && !canRun(config.Command, config.Dir, os.Getenv("PATH")) {
		report.Add(checkup.Warning, config.Name, "the MCP server is "+missingProgram(config.Command))
	}
}

func missingProgram(program string) string {
	if filepath.Base(program) == program {
		return fmt.Sprintf("%q, which is not on PATH; install it", program)
	}
	return fmt.Sprintf("%q, which is missing or not executable; correct the path, or use chmod +x", program)
}

func inFolder(dir, path string) string {
	if !filepath.IsAbs(path) {
		path, _ = filepath.Abs(filepath.Join(dir, path))
	}
	return path
}

func canRun(program, dir, searchPath string) bool {
	folders := filepath.SplitList(searchPath)
	if filepath.Base(program) != program {
		folders = []string{"."}
	}
	return slices.ContainsFunc(folders, func(folder string) bool {
		_, err := exec.LookPath(inFolder(inFolder(dir, folder), userdir.ExpandHome(program)))
		return err == nil
	})
}

// programsOf returns the programs that a script names outright. It leaves out those
// that the script may find in some other place, or define itself.
func programsOf(script string) (programs []string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	var defined []string
	moved, searchesElsewhere := false, false
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			if node.Name != nil {
				defined = append(defined, node.Name.Value)
			}
		case *syntax.Assign:
			searchesElsewhere = searchesElsewhere || node.Name != nil && node.Name.Value == "PATH"
		case *syntax.CallExpr:
			switch name := calledName(node); {
			case name == "cd" || name == "pushd":
				moved = true
			case name == "source" || name == ".":
				searchesElsewhere = true
			case name != "" && !interp.IsBuiltin(name):
				programs = append(programs, name)
			}
		}
	}
	return slices.DeleteFunc(programs, func(name string) bool {
		if filepath.Base(name) == name {
			return searchesElsewhere || slices.Contains(defined, name)
		}
		return moved && !filepath.IsAbs(name)
	})
}

// calledName returns "" unless the name is plain text.
func calledName(call *syntax.CallExpr) string {
	for _, word := range call.Args {
		if name := word.Lit(); name != "exec" {
			if strings.ContainsAny(name, `\{*?`) || strings.HasPrefix(name, "-") {
				return ""
			}
			return name
		}
	}
	return ""
}
