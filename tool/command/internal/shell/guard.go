package shell

import (
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/protect"
)

// A guard refuses a call whose values would change what the command means.
type guard func(call) error

type call struct {
	params  []Param
	values  map[string]string
	dialect Dialect
	site    Site
	// callers holds each folder that the command may be in.
	callers []protect.Caller
}

func (c call) value(param int) string { return c.values[c.params[param].Variable] }

func (c call) has(param int) bool {
	_, given := c.values[c.params[param].Variable]
	return given
}

func (c call) refusal(param int, reason string) error {
	return fmt.Errorf("the value of %s %s", c.params[param].Name, reason)
}

// text returns a word as far as it can be known, taking an expansion to yield
// the value of via if it may start with it.
func (c call) text(w word, via int) string {
	var out strings.Builder
	for _, p := range w {
		switch {
		case p.kind == placeholder:
			out.WriteString(c.value(p.values.first()))
		case p.leads&(1<<via) != 0:
			out.WriteString(c.value(via))
		default:
			out.WriteString(p.text)
		}
	}
	return out.String()
}

const dashReason = `starts with "-", so the command could take it for an option; leave out the dash, or write a file's name as ./NAME`

// guardOptions guards the arguments up to "--".
func (j *judge) guardOptions(args []word, evenQuoted bool) {
	for _, arg := range args {
		if arg.text() == "--" {
			return
		}
		j.guardOption(arg, evenQuoted)
	}
}

// guardOption refuses a value that would start an argument with a dash.
func (j *judge) guardOption(arg word, evenQuoted bool) {
	head := arg.head()
	if head.values() == 0 {
		return
	}
	j.guards = append(j.guards, func(c call) error {
		for _, p := range head {
			for param := range p.leads.all() {
				value := c.value(param)
				if (p.bare || evenQuoted) && isOption(value) && !c.params[param].AllowDash && !slices.Contains(c.params[param].Choices, value) {
					return c.refusal(param, dashReason)
				}
				if p.kind == placeholder && value != "" {
					return nil
				}
			}
		}
		return nil
	})
}

// guardWords refuses values with a word that xargs would give to command as an option.
func (j *judge) guardWords(values set, command []word) {
	if slices.ContainsFunc(command, func(arg word) bool { return arg.text() == "--" }) {
		return
	}
	for param := range values.all() {
		if !j.params[param].AllowDash {
			j.guardValues(1<<param, `has a word that starts with "-", which the command could take for an option`, func(text string) bool {
				return slices.ContainsFunc(strings.Fields(strings.NewReplacer(`"`, "", "'", "", `\`, "").Replace(text)), isOption)
			})
		}
	}
}

// guardEcho refuses a quoted value that echo would swallow as its option.
func (j *judge) guardEcho(args []word) {
	isFlag := func(text string) bool { return len(text) > 1 && text[0] == '-' && strings.Trim(text[1:], "neE") == "" }
	for _, arg := range args {
		if text, whole := arg.prefix(); whole && !isFlag(text) {
			return
		}
		if values := arg.values(); values != 0 && !j.params[values.first()].AllowDash {
			j.guardWord(arg, "would be an option of echo", isFlag)
		}
	}
}

// guardFile refuses a value that would turn a redirection into a connection, or aim it at
// one of troupe's own files.
func (j *judge) guardFile(target word, use protect.Use) {
	j.guardPath(target, sure(use))
	isSocket := func(text string) bool {
		return strings.HasPrefix(text, "/dev/tcp/") || strings.HasPrefix(text, "/dev/udp/")
	}
	if prefix, _ := target.prefix(); !isSocket(prefix) {
		j.guardWord(target, "names a network address, where a file is expected", isSocket)
	}
}

// guardWord refuses values that would make a word bad.
func (j *judge) guardWord(w word, reason string, bad func(text string) bool) {
	for param := range w.values().all() {
		j.guards = append(j.guards, func(c call) error {
			if bad(c.text(w, param)) {
				return c.refusal(param, reason)
			}
			return nil
		})
	}
}

// guardValues refuses bad values.
func (j *judge) guardValues(values set, reason string, bad func(value string) bool) {
	for param := range values.all() {
		j.guards = append(j.guards, func(c call) error {
			if c.has(param) && bad(c.value(param)) {
				return c.refusal(param, reason)
			}
			return nil
		})
	}
}

// require refuses a call that lacks an argument, if the next would take its place
// and so shift a value to where code is expected.
func (j *judge) require(arg word) {
	if !arg.mayVanish() {
		return
	}
	values := arg.values()
	j.guards = append(j.guards, func(c call) error {
		if slices.ContainsFunc(slices.Collect(values.all()), c.has) {
			return nil
		}
		return c.refusal(values.first(), "is missing, and the command cannot run without it")
	})
}

func isOption(value string) bool { return strings.HasPrefix(value, "-") && !isNumber(value) }

// isNumber accepts decimal numbers with no exponent: sed would take the "e" as a command.
func isNumber(text string) bool {
	digits := strings.Replace(strings.TrimPrefix(text, "-"), ".", "", 1)
	return digits != "" && strings.Trim(digits, "0123456789") == ""
}
