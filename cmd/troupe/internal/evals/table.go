package evals

import (
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe/cmd/troupe/internal/app"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/internal/printable"
)

func seconds(s float64) string { return fmt.Sprintf("%.1fs", s) }

func (e *evaluation) printReport(report *evalReport) {
	for _, model := range report.Models {
		for _, c := range model.Cases {
			if lines := c.failureLines(); len(lines) > 0 {
				fmt.Fprintf(e.Stdout, "%s: %s\n", e.paintVerdict(c), printable.Line(c.Name+" ("+model.Model+")"))
				for _, line := range lines {
					fmt.Fprintln(e.Stdout, "  "+printable.Line(line))
				}
				fmt.Fprintln(e.Stdout)
			}
			for _, notice := range c.notices() {
				e.Warn(c.Name + " (" + model.Model + "): " + notice)
			}
		}
	}
	if len(report.Models[0].Cases) > 0 {
		fmt.Fprint(e.Stdout, term.Columns(e.table(report)))
	}
	app.PrintProblems(e.Console, report.Problems)
	if report.Interrupted {
		e.Note(term.Yellow, "interrupted; only the runs that had finished are shown")
	}
}

// table has a row for each case and a column for each model.
func (e *evaluation) table(report *evalReport) [][]string {
	rows := [][]string{e.Heading("CASE")}
	for _, c := range report.Models[0].Cases {
		rows = append(rows, []string{printable.Brief(c.Name, console.TitleWidth)})
	}
	rows = append(rows, e.Heading("TOTAL"))
	for _, model := range report.Models {
		rows[0] = append(rows[0], slices.Concat(e.Heading(printable.Line(model.Model)), e.Heading("TOKENS IN/OUT", "TIME"))...)
		for i, c := range model.Cases {
			rows[i+1] = append(rows[i+1], c.cells(e.paintVerdict(c))...)
		}
		total := fmt.Sprintf("%d of %d passed", model.count(verdictPassed), len(model.Cases))
		rows[len(rows)-1] = append(rows[len(rows)-1], model.cells(total)...)
	}
	return rows
}

func (c cost) cells(first string) []string {
	return []string{first, fmt.Sprintf("%d/%d", c.Input, c.Output), seconds(c.Seconds)}
}

func (e *evaluation) paintVerdict(c caseReport) string {
	text := string(c.Status)
	if e.repeat > 1 && len(c.Runs) > 0 {
		text += fmt.Sprintf(" %d/%d (%d%%)", c.Passes, len(c.Runs), 100*c.Passes/len(c.Runs))
	}
	if c.Status == verdictPassed || c.Status == verdictSkipped {
		return text
	}
	return e.OutStyle.Paint(term.Red, strings.ToUpper(text))
}
