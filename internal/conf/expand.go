package conf

import (
	"strings"

	"github.com/troupe/troupe/internal/secret"
)

// expand replaces ${VAR} and ${VAR:-default} in a parsed value, so that what a
// variable holds is never read as YAML. "$${" stands for "${".
func (v *Value) expand() {
	v.written = v.text
	if v.source.Getenv != nil {
		v.text = v.expanded(v.text, 0)
	}
}

// Unset returns the variables, in a value and its parts, that had neither a value nor
// a default, and reports each with [Value.Warnf] or [Value.Errorf].
func (v *Value) Unset(report func(v *Value, format string, args ...any)) []string {
	var names []string
	for part := range v.All() {
		for _, name := range part.unset {
			report(part, "%s: the environment variable %s is not set; set it, or write ${%[2]s:-default}", part.key, name)
			names = append(names, name)
		}
	}
	return names
}

func (v *Value) expanded(text string, depth int) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "${")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		if strings.HasSuffix(before, "$") {
			out.WriteByte('{')
			text = after
			continue
		}
		end := closingBrace(after)
		name, fallback, hasFallback := strings.Cut(after[:max(end, 0)], ":-")
		if !isVariable(name) || depth > maxDepth {
			v.Errorf("%s: write ${VAR} or ${VAR:-default}, or $${ for a plain ${", v.key)
			return ""
		}
		switch value := v.source.Getenv(name); {
		case strings.TrimSpace(value) != "":
			secret.Variable(name, value)
			out.WriteString(value)
		case hasFallback:
			out.WriteString(v.expanded(fallback, depth+1))
		default:
			v.unset = append(v.unset, name)
		}
		text = after[end+1:]
	}
}

// closingBrace finds the brace that closes one opened before text, or -1.
func closingBrace(text string) int {
	open := 1
	for i := range len(text) {
		switch text[i] {
		case '{':
			open++
		case '}':
			if open--; open == 0 {
				return i
			}
		}
	}
	return -1
}

func isVariable(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
}
