package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/app"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/internal/printable"
)

// listWidth is how many columns a table gives to a list of names.
const listWidth = 80

// maxAlike is how many tools of a utility with the same restrictions get a row each.
const maxAlike = 40

func printReport(out *console.Console, report checkReport) {
	list := func(names []string) string { return printable.Brief(strings.Join(names, ", "), listWidth) }
	agents := [][]string{out.Heading("AGENT", "TYPE", "MODEL", "TOOLS")}
	for _, agent := range report.Agents {
		name := printable.Line(agent.Name)
		if agent.File == "" {
			name += " (built in)"
		}
		agents = append(agents, []string{name, agent.Type, printable.Line(agent.Model), list(agent.Functions)})
	}
	utilities := [][]string{out.Heading("UTILITY", "TOOLS")}
	access := [][]string{out.Heading("UTILITY", "ACCESS")}
	restrictions := [][]string{out.Heading("TOOL", "APPROVAL", "BINDS", "CONFINEMENT")}
	for _, utility := range report.Utilities {
		restrictions = append(restrictions, utility.restrictionRows()...)
		tools := list(utility.Functions)
		if utility.unlisted {
			tools = "(--connect lists them)"
		}
		utilities = append(utilities, []string{printable.Line(utility.Name), tools})
		for _, line := range utility.Access {
			access = append(access, []string{printable.Line(utility.Name), printable.Line(line)})
		}
	}
	if len(report.Agents) > 0 {
		fmt.Fprintln(out.Stdout, term.Columns(agents))
	}
	fmt.Fprintln(out.Stdout, term.Columns(utilities))
	fmt.Fprintln(out.Stdout, term.Columns(restrictions))
	fmt.Fprintln(out.Stdout, term.Columns(access))
	if len(report.Providers) > 0 {
		providers := [][]string{out.Heading("PROVIDER", "ACCESS")}
		for _, name := range slices.Sorted(maps.Keys(report.Providers)) {
			providers = append(providers, []string{printable.Line(name), "sends conversations to " + printable.Line(report.Providers[name])})
		}
		fmt.Fprintln(out.Stdout, term.Columns(providers))
	}
	app.PrintProblems(out, report.Problems)
	if len(report.Problems) == 0 {
		fmt.Fprint(out.Stdout, "no problems\n")
	}
}

// restrictionRows has a row for each tool. Many that are alike share one.
func (u utilityInfo) restrictionRows() (rows [][]string) {
	confinement := printable.Line(cmp.Or(u.Confinement, "-"))
	if u.Refusal != "" && len(u.Tools) == 0 {
		return [][]string{{"all of " + printable.Line(u.Name), "refuses", "-", confinement}}
	}
	counts := map[[2]string]int{}
	for _, tool := range u.Tools {
		var binds []string
		for _, parameter := range slices.Sorted(maps.Keys(tool.Binds)) {
			binds = append(binds, parameter+"="+tool.Binds[parameter])
		}
		approval := map[troupe.Need]string{troupe.NeedApproval: "user", troupe.NeedStaff: "staff"}[tool.Approval]
		if u.Refusal != "" {
			approval = "refuses"
		}
		kind := [2]string{cmp.Or(approval, "none"), printable.Line(cmp.Or(strings.Join(binds, ", "), "-"))}
		if counts[kind]++; counts[kind] <= maxAlike {
			rows = append(rows, []string{printable.Line(tool.Name), kind[0], kind[1], confinement})
		}
	}
	for _, row := range rows {
		if kind := [2]string{row[1], row[2]}; counts[kind] > maxAlike {
			rows = append(rows, []string{fmt.Sprintf("%d more of %s", counts[kind]-maxAlike, printable.Line(u.Name)), kind[0], kind[1], confinement})
			delete(counts, kind)
		}
	}
	return rows
}
