package conf

import "strings"

// plainSpaces mends white space that looks right and is not YAML: the no-break
// spaces of a web page, tabs on an empty line, and indents that are all tabs.
// Tabs among other indents are left for the parser to refuse, as their width is unknown.
func plainSpaces(text string) string {
	var lines []string
	onlyTabs := true
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == "" {
			line = "\n"
		}
		rest := strings.TrimLeft(line, " \t\u00a0-")
		indent := strings.ReplaceAll(line[:len(line)-len(rest)], "\u00a0", " ")
		if key, value, _ := strings.Cut(rest, ":"); strings.HasPrefix(value, "\u00a0") {
			rest = key + ": " + strings.TrimLeft(value, "\u00a0")
		}
		onlyTabs = onlyTabs && !strings.HasPrefix(indent, " ")
		lines = append(lines, indent+rest)
	}
	if onlyTabs {
		for i, line := range lines {
			rest := strings.TrimLeft(line, "\t")
			lines[i] = strings.Repeat("  ", len(line)-len(rest)) + rest
		}
	}
	return strings.Join(lines, "")
}
