package agents

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/workspace/internal/source"
)

// defaultSteps is the default of [troupe.Assistant.MaxSteps].
const defaultSteps = 20

// limits are what other runtimes' keys forbid an agent. None of them grants anything.
type limits struct {
	tools toolRules
	steps int
	// off keeps the agent from running, closed keeps users from starting it, and
	// unlisted keeps models from calling on it. Each is the key that says so.
	off, closed, unlisted *conf.Value
}

// add takes on the limits of another version of the agent.
func (m *limits) add(other limits) {
	m.tools = slices.Concat(m.tools, other.tools)
	m.steps = fewerSteps(m.steps, other.steps)
	m.off, m.closed, m.unlisted = cmp.Or(m.off, other.off), cmp.Or(m.closed, other.closed), cmp.Or(m.unlisted, other.unlisted)
}

func fewerSteps(a, b int) int { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// limitKeys include three of troupe's own, to which other runtimes give other values.
var limitKeys = slices.Concat(source.OthersLimits, []string{"mode", "type", "disabled"})

// read takes in one of the limitKeys or an unknown key, and reports whether its value restricts anything.
// A value that cannot be understood restricts as much as its key can.
func (m *limits) read(value *conf.Value) (restricts bool) {
	is := func(keys ...string) bool { return isOneOf(value.Key(), keys...) }
	on, isTruth := value.Truth()
	isOff := isTruth && !on
	switch {
	case is("disable") && !isTruth:
		value.Want(`true or false; to switch utilities off, write "disabled"`)
	case is("disable", "disabled") && on, is("enabled") && !on:
		m.off = value
	case is("mode", "type") && wordOf(value) == "subagent", is("hidden") && !isOff, is("userInvocable", "userInvokable") && !on:
		m.closed = value
	case is("disableModelInvocation") && !isOff, is("infer") && !on:
		m.unlisted = value
	case is("maxTurns", "maxIterations"), is("steps") && !value.IsList() && !value.IsMapping():
		m.steps = fewerSteps(m.steps, value.Count(0))
	default:
		rules := readToolRules(value)
		if !isKnownKey(value.Key()) {
			rules = guessToolRules(value)
		}
		m.tools = append(m.tools, rules...)
		return len(rules) > 0
	}
	return true
}

func readLimits(keys *conf.Section, spec *Spec) {
	for _, key := range limitKeys {
		switch value := keys.Peek(key); {
		case value == nil:
		case value.HoldsControl():
			keys.Get(key).Errorf("%s cannot hold that; approval and bind go under the utility's name in troupe.yaml", value.Key())
		case isOneOf(key, source.AgentKeys...):
			spec.limits.read(value)
		case !spec.limits.read(keys.Get(key)), key == "hooks":
			spec.ignored = append(spec.ignored, value)
		}
	}
}

// applyLimits applies all but those on tools, which wait for the agent's parent.
func applyLimits(spec *Spec) {
	m := spec.limits
	if m.steps > 0 && m.steps < cmp.Or(spec.MaxSteps, defaultSteps) {
		spec.MaxSteps = m.steps
	}
	if m.closed != nil && spec.Info.Access == "" {
		spec.Info.Access = accessAdmins
		spec.warnOf(m.closed, `%s keeps a server's users from starting this agent; to let them, add "access: users"`, stated(m.closed))
	}
	if m.off != nil {
		spec.warnOf(m.off, "%s switches the agent off", stated(m.off))
		spec.Err = cmp.Or(spec.Err, fmt.Errorf("%s:%d: %s switches the agent off; remove it", m.off.File(), m.off.Line(), stated(m.off)))
	}
}

// stated quotes a key with its value.
func stated(value *conf.Value) string {
	return fmt.Sprintf("%.60q", strings.TrimSpace(value.Key()+": "+wordOf(value)))
}

// warnOf warns at a key's line, or at the top if the key is in another file.
func (s *Spec) warnOf(value *conf.Value, format string, args ...any) {
	if value.File() == s.Info.File {
		s.File.Warnf(value.Line(), format, args...)
	} else {
		s.File.Warnf(1, "%s (see %s:%d)", fmt.Sprintf(format, args...), value.File(), value.Line())
	}
}
