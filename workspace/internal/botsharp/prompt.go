package botsharp

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/modelstate"
	"github.com/troupe/troupe/internal/zone"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace/internal/agents"
	"github.com/troupe/troupe/workspace/internal/botsharp/convention"
	"github.com/troupe/troupe/workspace/internal/liquid"
	"github.com/troupe/troupe/workspace/internal/prompt"
)

// The state variables that guide a router.
const (
	expectedNext = "expected_next_action_agent"
	expectedGoal = "expected_user_goal_agent"
	modeKey      = "routing_mode"
	redirectKey  = "agent_redirection_reason"
)

// welcomeName is the template with which an agent opens a conversation.
const welcomeName = ".welcome"

func (a *botAgent) linkInstructions() {
	a.Channels = map[string]troupe.Prompt{}
	for _, channel := range slices.Sorted(maps.Keys(a.instructions)) {
		template := a.instructions[channel]
		if template.fault != nil {
			a.Err = cmp.Or(a.Err, template.fault)
			continue
		}
		a.walk(template, func(*botTemplate) {})
		prompt := func(_ context.Context, turn *troupe.Turn) (string, error) { return a.render(template, turn, nil) }
		if channel == "" {
			a.Instruction = prompt
		} else {
			a.Channels[channel] = prompt
		}
	}
}

// walk visits a template that the agent needs and those that it links to, and reports
// the ones that are broken or missing.
func (a *botAgent) walk(first *botTemplate, visit func(*botTemplate)) {
	for i, found := 0, []*botTemplate{first}; i < len(found); i++ {
		template := found[i]
		if template.reportFault(catalog.SeverityError); template.fault != nil {
			continue
		}
		visit(template)
		for _, link := range template.compiled.Links() {
			if target := a.linked(link); target == nil {
				template.file.Warnf(link.Line, "the link prints nothing, since %s has no template %.80q", cmp.Or(link.Agent, a.Info.Name), link.Name)
			} else if !slices.Contains(found, target) {
				found = append(found, target)
			}
		}
	}
}

func (a *botAgent) linked(link liquid.Link) *botTemplate {
	templates := a.templates
	if link.Agent != "" {
		templates = cmp.Or(a.library.agent(link.Agent), &botAgent{}).templates
	}
	return cmp.Or(findTemplate(templates, link.Name), findTemplate(templates, strings.TrimSuffix(link.Name, ".liquid")))
}

// render fills a template in. Values count as state for this once.
func (a *botAgent) render(template *botTemplate, turn *troupe.Turn, values troupe.State) (string, error) {
	state := turn.State()
	now := turn.Started().In(zone.Of(state))
	maps.Copy(state, values)
	all := prompt.Variables(state, now)
	all["render_agent"] = a.variable()
	if strings.EqualFold(template.name, welcomeName) {
		first, last, _ := strings.Cut(state["user_name"], " ")
		all["user"] = map[string]any{
			"id": state["user_id"], "email": state["user_email"], "user_name": state["user_name"],
			"full_name": state["user_name"], "first_name": first, "last_name": last,
		}
	}
	if _, missing := convention.Routed(turn); len(missing) > 0 {
		all[redirectKey] = "The user was sent here because these are missing: " + strings.Join(missing, ", ")
	}
	if a.Info.Type == agents.RouterType {
		a.addRouterVariables(all, state, turn)
	}
	text, err := template.compiled.RenderLinked(all, now, func(link liquid.Link) *liquid.Template {
		return cmp.Or(a.linked(link), &botTemplate{}).compiled
	})
	if err != nil {
		return "", prompt.Problem(template.file.Entry.Path, err)
	}
	return strings.TrimSpace(text), nil
}

// renderOrSkip is for a template that a turn can do without. It returns "" if that fails.
func (a *botAgent) renderOrSkip(template *botTemplate, turn *troupe.Turn, values troupe.State) string {
	text, err := a.render(template, turn, values)
	if problem, failed := errors.AsType[catalog.Problem](err); failed {
		template.file.WarnLate(problem, "the template is left out")
	}
	return text
}

// variable is the agent as templates see it.
func (a *botAgent) variable() map[string]any {
	return map[string]any{
		"id": a.Info.ID, "agent_id": a.Info.ID, "name": a.Info.Name, "description": a.Info.Description,
		"type": a.kind, "profiles": a.profiles, "disabled": a.off,
	}
}

// textsOf returns the members of an object as state would hold them.
func textsOf(object jsonx.Value) troupe.State {
	return modelstate.From(object, nil, func(string) bool { return true })
}

// answerItself replies without the model: for a disabled agent, and after functions
// that all have a canned response.
func (a *botAgent) answerItself(ctx context.Context, request *troupe.Request, next troupe.Model) chunks {
	if a.off && !request.DryRun {
		return convention.Say("The agent " + a.Info.Name + " is disabled.")
	}
	if len(a.folder.responses) == 0 || request.DryRun {
		return next.Generate(ctx, request)
	}
	var replies []string
	for _, m := range slices.Backward(request.Messages) {
		if m.Ephemeral {
			continue
		}
		if m.Role != troupe.RoleTool {
			break
		}
		replies = slices.Insert(replies, 0, a.response(m, request.Turn))
	}
	if len(replies) == 0 || slices.Contains(replies, "") {
		return next.Generate(ctx, request)
	}
	return convention.Say(strings.Join(slices.Compact(replies), "\n\n"))
}

// response returns "" if the model has to put the result into words.
func (a *botAgent) response(result troupe.Message, turn *troupe.Turn) string {
	choices := a.folder.responses[strings.ToLower(result.Name)]
	if len(choices) == 0 || result.Error {
		return ""
	}
	call, _ := convention.CallIn(turn.Recent(), result.CallID)
	arguments, _ := convention.Arguments(call)
	values := textsOf(arguments)
	data, _ := jsonx.Parse([]byte(result.Text)) // any other text has no fields
	maps.Copy(values, textsOf(data))
	return a.renderOrSkip(choices[rand.N(len(choices))], turn, values)
}
