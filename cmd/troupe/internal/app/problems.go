package app

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/folder"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/internal/printable"
	"github.com/troupe/troupe/workspace"
)

// maxErrors is how many errors a command other than check prints.
const maxErrors = 5

// WarnOfProblems prints the first errors, for a command that goes on in spite of them. It only counts the
// warnings, which would otherwise bury every reply.
func (a *App) WarnOfProblems(ws *workspace.Workspace) {
	counts := map[workspace.Severity]int{}
	for _, problem := range ws.Problems() {
		if counts[problem.Severity]++; problem.Severity == workspace.SeverityError && counts[problem.Severity] <= maxErrors {
			a.Note(term.Yellow, "%s", describeProblem(problem))
		}
	}
	var rest []string
	if n := counts[workspace.SeverityError] - maxErrors; n > 0 {
		rest = append(rest, console.Counted(n, "more error"))
	}
	if n := counts[workspace.SeverityWarning]; n > 0 {
		rest = append(rest, console.Counted(n, "warning"))
	}
	if len(rest) > 0 {
		a.Note(term.Yellow, "\"troupe check\" lists %s", strings.Join(rest, " and "))
	}
}

// describeProblem returns a problem in the form that editors and CI systems read.
func describeProblem(p workspace.Problem) string {
	if p.Line == 0 {
		return fmt.Sprintf("%s: %s: %s", p.File, p.Severity, p.Message)
	}
	return fmt.Sprintf("%s:%d: %s: %s", p.File, p.Line, p.Severity, p.Message)
}

// hintAtFolders warns if no agents were loaded although there are some nearby.
func (a *App) hintAtFolders(ws *workspace.Workspace) {
	if slices.ContainsFunc(ws.Agents(), func(agent workspace.AgentInfo) bool { return agent.File != "" }) {
		return
	}
	// Without -w, only a troupe.yaml counts, since other programs have folders named agents too.
	marker := "*/agents"
	if len(a.Workspaces) == 0 {
		marker = "*/troupe.yaml"
	}
	for _, dir := range a.Folders() {
		meant := enclosingWorkspace(dir)
		if found, _ := fs.Glob(os.DirFS(dir), marker); meant == "" && len(found) > 0 {
			meant = filepath.Join(dir, filepath.Dir(found[0]))
		}
		if misnamed, _ := fs.Glob(os.DirFS(dir), "[Aa]gent/*.md"); len(misnamed) > 0 {
			a.Note(term.Yellow, "no agents were loaded from %s; rename its folder %s to agents", dir, filepath.Dir(misnamed[0]))
		} else if meant != "" {
			a.Note(term.Yellow, "no agents were loaded from %s; -w takes each folder that holds agents/, such as %s", dir, meant)
		}
	}
}

// enclosingWorkspace returns the workspace that has dir inside its agents, tools, skills or evals, or "".
func enclosingWorkspace(dir string) string {
	const deepest = 3 // tools/custom/NAME
	for range deepest {
		full, _ := filepath.Abs(dir)
		dir = filepath.Join(dir, "..")
		if !slices.Contains([]string{"agents", "tools", "skills", folder.Evals}, strings.ToLower(filepath.Base(full))) {
			continue
		}
		if info, err := os.Stat(folder.Join(dir, "agents")); err == nil && info.IsDir() {
			return dir
		}
	}
	return ""
}

// PrintProblems writes each problem to stdout: errors in red, and warnings in yellow.
func PrintProblems(out *console.Console, problems []workspace.Problem) {
	for _, problem := range problems {
		colour := term.Yellow
		if problem.Severity == workspace.SeverityError {
			colour = term.Red
		}
		fmt.Fprintln(out.Stdout, out.OutStyle.Paint(colour, printable.Line(describeProblem(problem))))
	}
}
