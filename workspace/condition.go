package workspace

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/workspace/internal/liquid"
)

// channelKey is the state variable that chooses among an agent's instructions.
const channelKey = "channel"

func byChannel(instruction troupe.Prompt, channels map[string]troupe.Prompt) troupe.Prompt {
	if len(channels) == 0 {
		return instruction
	}
	return func(ctx context.Context, turn *troupe.Turn) (string, error) {
		if prompt := channels[strings.ToLower(turn.State()[channelKey])]; prompt != nil {
			return prompt(ctx, turn)
		}
		if instruction == nil {
			return "", nil
		}
		return instruction(ctx, turn)
	}
}

// compileCondition reads what may follow "if" in Liquid. It returns nil for none.
func (l *loader) compileCondition(f *file, value *conf.Value) func(troupe.State) bool {
	if value == nil {
		return nil
	}
	if text := value.Word(); text == "" || strings.Contains(text, "{%") || strings.Contains(text, "{{") {
		value.Want(`a condition with no braces, such as tier == "gold"`)
		return nil
	}
	return l.compileVisibility(f, passage{"{% if " + value.Word() + " %}visible{% endif %}", value.Line()})
}

// compileVisibility reads Liquid that prints "visible" while something is offered.
// One that is broken never does. No model may set the state that it reads.
func (l *loader) compileVisibility(f *file, source passage) func(troupe.State) bool {
	// Every word but the texts that are compared with, which errs on the safe side.
	for _, match := range regexp.MustCompile(`\[\s*["']([^"']*)["']\s*\]|"[^"]*"|'[^']*'|([\pL_][\pL\pN_-]*)`).FindAllStringSubmatch(source.text, -1) {
		l.protected[match[1]+match[2]] = true
	}
	template, err := liquid.Compile(source.text, source.line)
	if err != nil {
		f.problems = append(f.problems, liquidProblem(f.entry.Path, err))
		return func(troupe.State) bool { return false }
	}
	return func(state troupe.State) bool {
		now := time.Now()
		text, err := template.Render(variables(state, now), now)
		if err != nil {
			l.workspace.warnLate(f, liquidProblem(f.entry.Path, err), "the condition counts as false")
		}
		return err == nil && strings.EqualFold(strings.TrimSpace(text), "visible")
	}
}
