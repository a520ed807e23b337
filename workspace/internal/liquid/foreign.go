package liquid

import (
	"regexp"
	"slices"
	"strings"
)

// An Author is the runtime that a Markdown text was written for, as far as its file shows.
type Author int

// The authors.
const (
	Unknown Author = iota
	Troupe
	Other
)

// A Sifting is a Markdown text whose Liquid has been told from the braces of other
// languages, such as GitHub's ${{ secrets.KEY }}, JSX, Jinja and Go's templates.
type Sifting struct {
	// Liquid prints the foreign braces as they were written. It has the text's lines.
	Liquid string
	// IsText says that none of the text is Liquid.
	IsText bool
	// Kept is the first mark that stays as written, and Doubtful the first that runs
	// although it may be meant as text. Either may be nil.
	Kept, Doubtful *Mark
	// Bare are the outputs of variables that the text does not set, test or give a default.
	Bare []*Mark
}

// A fate is what becomes of a mark.
type fate int

const (
	runs fate = iota
	stays
	staysIfUnset
)

var (
	// variableOutput matches an output that starts with a variable, and gives its name and its members.
	variableOutput = regexp.MustCompile(`^\{\{-?\s*([\pL_][\pL\pM\pN_-]*?)((?:\.[\pL\pN_-]+|\[[^\]\n]*\])*)(?:\s*-?\}\}$|[\s|])`)
	// meantAsLiquid matches an output that is meant as Liquid, even if it is none.
	meantAsLiquid = regexp.MustCompile(`^\{\{-?\s*(?:[\pL_][\pL\pN_-]*|["“'].*["”']|\d+)\s*\|[^(]*$`)
	variableName  = regexp.MustCompile(`[\pL_][\pL\pM\pN_-]*`)
	numberOutput  = regexp.MustCompile(`^\{\{[\s\d]*\}\}$`)
	binding       = regexp.MustCompile(`\b(?:for|tablerow|assign|capture)\s+([\pL_][\pL\pN_-]*)`)
	memberAccess  = regexp.MustCompile(`"[^"]*"|'[^']*'|([\pL_][\pL\pN_-]*)((?:\.\pL[\pL\pN_-]*)+)`)
	othersTag     = regexp.MustCompile(`^\{%-?\s*(?:\.\.\.|…|%|(?:block|extends|macro|import|from|load|url|static|csrf_token|trans|with|highlight|hint)\b)`)
)

// Sift decides which of a Markdown text's braces are Liquid. Valid Liquid stays so, unless
// it could never print anything or the text is another runtime's.
func Sift(text string, author Author) Sifting {
	marks := findMarks(text)
	if len(marks) > maxMarks {
		return Sifting{Liquid: text}
	}
	if !isValid(text) && keepInvalid(marks, author) && author == Unknown {
		author = Other
	}
	if author == Other {
		keepSamples(marks)
	}
	keepUnset(marks, author)
	if author == Other && !isValid(rewrite(text, marks)) {
		keepTags(marks)
		keepUnset(marks, author)
	}

	sifting := Sifting{Liquid: rewrite(text, marks), IsText: true, Bare: bareOutputs(marks)}
	for _, m := range slices.Backward(marks) {
		sifting.IsText = sifting.IsText && m.fate == stays
		if m.fate != runs {
			sifting.Kept = m
		} else if author == Other && m.isTag() && !m.isRaw || author == Unknown && m.code != nil && !m.isRaw {
			sifting.Doubtful = m
		}
	}
	return sifting
}

func isValid(text string) bool {
	pieces, err := scan(text, 1)
	return err == nil && new(translator).translate(pieces) == nil
}

// keepInvalid keeps the code that is no Liquid, and the marks in prose that are plainly
// another language's. It reports whether there were any of the latter.
func keepInvalid(marks []*Mark, author Author) (inProse bool) {
	validCode := map[*string]bool{}
	for _, m := range marks {
		switch _, judged := validCode[m.code]; {
		case m.code != nil:
			if !judged {
				validCode[m.code] = isValid(*m.code)
			}
			if !validCode[m.code] {
				m.fate = stays
			}
		case m.isTag() && othersTag.MatchString(m.Text), author == Other && !m.isClosed,
			!m.isTag() && m.isClosed && !isValid(m.Text) && (author == Other || !meantAsLiquid.MatchString(m.Text)):
			m.fate, inProse = stays, true
		}
	}
	return inProse
}

// keepSamples keeps, in another runtime's text, the code that has tags, and all tags if
// one of them is not troupe's.
func keepSamples(marks []*Mark) {
	hasTags, bound := map[*string]bool{}, boundNames(marks)
	foreignTag := false
	for _, m := range marks {
		if m.isTag() && m.code != nil {
			hasTags[m.code] = true
		} else if m.isTag() && !m.isRaw {
			foreignTag = foreignTag || m.fate == stays || slices.ContainsFunc(memberAccess.FindAllStringSubmatch(m.Text, -1), func(match []string) bool {
				return neverSet(match[1], match[2], bound)
			})
		}
	}
	for _, m := range marks {
		if hasTags[m.code] {
			m.fate = stays
		}
	}
	if foreignTag {
		keepTags(marks)
	}
}

func keepTags(marks []*Mark) {
	for _, m := range marks {
		if m.isTag() && !m.isRaw {
			m.fate = stays
		}
	}
}

// keepUnset keeps the outputs that would vanish.
func keepUnset(marks []*Mark, author Author) {
	bound := boundNames(marks)
	for _, m := range marks {
		if m.isTag() || m.fate != runs || !m.isClosed || !isValid(m.Text) {
			continue
		}
		match := variableOutput.FindStringSubmatch(m.Text)
		hasDefault := m.hasDefault()
		switch {
		case match == nil:
			if numberOutput.MatchString(m.Text) || author == Other && m.code != nil {
				m.fate = stays
			}
		case bound[match[1]]:
		case neverSet(match[1], match[2], bound) && (author == Other || !hasDefault):
			m.fate = stays
		case hasDefault && (author != Other || m.code == nil):
		case author == Other, len(match[1]) > 1 && match[1] == strings.ToUpper(match[1]) && match[1] != strings.ToLower(match[1]):
			m.fate = staysIfUnset
		}
	}
}

func (m *Mark) hasDefault() bool {
	return strings.Contains(strings.ReplaceAll(m.Text, " ", ""), "|default:")
}

// Variable returns the name that an output starts with, or "".
func (m *Mark) Variable() string {
	if match := variableOutput.FindStringSubmatch(m.Text); match != nil {
		return match[1]
	}
	return ""
}

func bareOutputs(marks []*Mark) []*Mark {
	meant := boundNames(marks)
	for _, m := range marks {
		if m.fate == runs && !m.isRaw && (m.isTag() || m.hasDefault()) {
			for _, name := range variableName.FindAllString(m.Text, -1) {
				meant[name] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(marks), func(m *Mark) bool {
		return m.fate != runs || m.code != nil || m.Variable() == "" || meant[m.Variable()] || !isValid(m.Text)
	})
}

// boundNames are the variables that are no state: those of the template itself.
func boundNames(marks []*Mark) map[string]bool {
	bound := map[string]bool{"states": true, "forloop": true, "tablerowloop": true}
	for _, m := range marks {
		if m.isTag() && m.fate == runs {
			for _, match := range binding.FindAllStringSubmatch(m.Text, -1) {
				bound[match[1]] = true
			}
		}
	}
	return bound
}

// neverSet reports whether a path asks a state variable, which is text, for a member that text lacks.
func neverSet(name, members string, bound map[string]bool) bool {
	return !bound[name] && !slices.Contains([]string{"", ".size", ".first", ".last"}, members)
}

func rewrite(text string, marks []*Mark) string {
	var out strings.Builder
	end := 0
	for _, m := range marks {
		out.WriteString(text[end:m.Offset])
		end = m.Offset + len(m.Text)
		asWritten := "{% raw %}" + strings.ReplaceAll(m.Text, "endraw", "end{% endraw %}{% raw %}raw") + "{% endraw %}"
		switch {
		case m.fate == runs:
			out.WriteString(m.Text)
		case m.fate == stays, strings.Contains(m.Text, "\n"):
			out.WriteString(asWritten)
		default:
			out.WriteString("{% if " + variableOutput.FindStringSubmatch(m.Text)[1] + " %}" + m.Text + "{% else %}" + asWritten + "{% endif %}")
		}
	}
	return out.String() + text[end:]
}
