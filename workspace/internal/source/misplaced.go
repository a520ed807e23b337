package source

import (
	"regexp"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/conf"
)

var (
	// preamble matches what tools and licences put at the top of a file: a comment, a title, a badge or a notice.
	preamble = regexp.MustCompile(`^(?:#|//|/\*|\*(?:$|[ /])|>|<|\[!\[|!\[|\[//\]|={3,}$|(?i:copyright|spdx-|licen[cs]e|©))`)
	// border matches a line that may open or close settings, such as "---yaml", "+++" and "```chatagent".
	border  = regexp.MustCompile("^(?:[-–—]{3,}|[–—]+|\\+{3,}|;{3}|`{3,}|~{3,}) ?[\\w-]*$")
	setting = regexp.MustCompile(`^["']?([A-Za-z][\w-]*)["']?\s*[:=]`)
)

// reportMisplaced finds front matter in a file that does not start with any. It is an error if only a
// preamble comes first. After prose it may be an example, so there a restriction gets only a warning.
func reportMisplaced(f *File, lines []string) {
	var inComment, inCode, afterTitle, afterProse bool
	for i := 0; i < len(lines); i++ {
		line := strings.Trim(lines[i], " \t\r\n\ufeff\u200b")
		isCodeFence := strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~")
		if strings.HasPrefix(line, "<!--") || inComment {
			var closed bool
			_, line, closed = strings.Cut(line, "-->")
			line, inComment = strings.TrimSpace(line), !closed
		}
		switch {
		case line == "":
		case isCodeFence && (afterProse || afterTitle && !strings.Contains(line, "chat")):
			inCode, afterProse = !inCode, true
		case inCode, border.MatchString(line) && !afterProse:
		case preamble.MatchString(line) && !afterProse:
			afterTitle = afterTitle || line[0] == '#'
		case setting.MatchString(line) && (!afterProse || isFence(lines[i-1])):
			keys, length := keysUntilBorder(lines[i:])
			switch restricts := slices.ContainsFunc(keys, isRestriction); {
			case !afterProse && (restricts || slices.ContainsFunc(keys, isAgentKey)):
				f.Errorf(i+1, `front matter is YAML between two lines of "---", with nothing before it; move these settings to the top in that form, or put a sentence before them if they are an example`)
				return
			case restricts:
				f.Warnf(i+1, "these settings restrict nothing, as they are not at the top of the file; move them there, or into a block of code if they are an example")
				return
			}
			i, afterProse = i+length-1, true
		default:
			afterProse = true
		}
	}
}

// reportSecond refuses restrictions in front matter that follows the first, which ends before lines[at].
func reportSecond(f *File, lines []string, at int) {
	for at < len(lines) && strings.TrimSpace(lines[at]) == "" {
		at++
	}
	if at+1 < len(lines) && isFence(lines[at]) && setting.MatchString(lines[at+1]) {
		if keys, _ := keysUntilBorder(lines[at+1:]); slices.ContainsFunc(keys, isRestriction) {
			f.Errorf(at+1, `front matter is YAML between two lines of "---", and a file has only one; move these settings into the first`)
		}
	}
}

// keysUntilBorder returns no keys if no border follows. It leaves out those that start as a sentence does.
func keysUntilBorder(lines []string) (keys []string, length int) {
	for i, line := range lines {
		if i > 0 && border.MatchString(strings.TrimSpace(line)) {
			return keys, i
		}
		if match := setting.FindStringSubmatch(strings.TrimSpace(line)); match != nil && match[1][0] >= 'a' {
			keys = append(keys, match[1])
		} else if strings.HasPrefix(line, "```") {
			return nil, i
		}
	}
	return nil, len(lines)
}

func isAgentKey(key string) bool {
	return key == "name" || key == "description" || slices.Contains(AgentKeys, key)
}

func isRestriction(key string) bool {
	return conf.Restricts(key) || SuggestsLimit(key) || slices.ContainsFunc(OthersLimits, func(limit string) bool { return conf.SameKey(key, limit) })
}
