package troupe

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// A setup is an assistant as it stands for one model call, and for the calls
// that the reply makes.
type setup struct {
	*Assistant
	instruction     []Section
	tools           []*Tool
	modelMiddleware []ModelMiddleware
	toolMiddleware  []ToolMiddleware
	utilities       []*Utility
	model           ModelInfo
	learned         Learned
	// dropped has the tools that were left out after a refusal. sentNote says that the last
	// trial ended in a note, and dropsNote that the note is refused.
	dropped             []*Tool
	sentNote, dropsNote bool
}

func (l *loop) resolve(ctx context.Context) (*setup, error) {
	a := l.assistant
	if a.Resolve != nil {
		var err error
		if a, err = a.Resolve(ctx, l.turn); err != nil {
			return nil, err
		}
	}
	if a == nil || a.Model == nil {
		return nil, fmt.Errorf("the agent %q has no model; set its Model", l.turn.agent)
	}
	s := &setup{Assistant: a, model: DescribeModel(a.Model)}
	s.learned = l.turn.learned(s.model.Name)
	if err := s.addPrompt(ctx, l.turn, "instruction", a.Instruction); err != nil {
		return nil, err
	}
	if clear(l.toolIndex); l.toolIndex == nil {
		l.toolIndex = make(map[string]int, len(a.Tools))
	}
	box := toolbox{turn: l.turn, index: l.toolIndex}
	box.add(a.Tools, false)
	utilities := a.utilitiesOn(l.turn, box.holds)
	s.utilities = utilities
	found := l.discover(ctx, utilities)
	for i, u := range utilities {
		if err := s.addPrompt(ctx, l.turn, "utility "+u.Name, u.Prompt); err != nil {
			return nil, err
		}
		lent := slices.Contains(l.turn.lent, u)
		box.add(u.Tools, lent)
		if u.Discover != nil {
			if box.add(found[i].tools, lent); found[i].err != nil {
				box.problems = append(box.problems, fmt.Sprintf("utility %s: %v", u.Name, found[i].err))
			}
		}
		s.modelMiddleware = append(s.modelMiddleware, u.ModelMiddleware...)
		s.toolMiddleware = append(s.toolMiddleware, u.ToolMiddleware...)
	}
	s.modelMiddleware = append(s.modelMiddleware, a.ModelMiddleware...)
	s.toolMiddleware = append(s.toolMiddleware, a.ToolMiddleware...)
	s.tools = box.offered()
	s.dropRefusedTools()
	for _, problem := range box.problems {
		if err := l.notifyOnce(problem); err != nil {
			return nil, err
		}
	}
	for i := range found {
		if found[i].err == nil {
			continue
		}
		// This notice is stored for users, so it leaves out the cause, which may name a server.
		if err := l.reportLoss("the model did not get all tools of the utility "+utilities[i].Name, false); err != nil {
			return nil, err
		}
	}
	return s, nil
}

type discovery struct {
	tools []*Tool
	err   error
}

// discover asks all at once, so that the waits for slow servers do not add up.
func (l *loop) discover(ctx context.Context, utilities []*Utility) []discovery {
	if !slices.ContainsFunc(utilities, func(u *Utility) bool { return u.Discover != nil }) {
		return nil
	}
	found := make([]discovery, len(utilities))
	var asking sync.WaitGroup
	for i, u := range utilities {
		if u.Discover == nil {
			continue
		}
		asking.Go(func() {
			defer func() {
				if value := recover(); value != nil {
					found[i].err = l.turn.run.panicked("its Discover", value)
				}
			}()
			found[i].tools, found[i].err = u.Discover(ctx)
		})
	}
	asking.Wait()
	return found
}

func (s *setup) addPrompt(ctx context.Context, turn *Turn, source string, prompt Prompt) error {
	if prompt == nil {
		return nil
	}
	text, err := prompt(ctx, turn)
	if err != nil {
		return fmt.Errorf("%s of agent %q: %w", source, turn.agent, err)
	}
	if !isBlank(text) {
		s.instruction = append(s.instruction, Section{Source: source, Text: text})
	}
	return nil
}

// utilitiesOn applies the switches to all the utilities that the agent knows.
func (a *Assistant) utilitiesOn(turn *Turn, holds func(func(State) bool) bool) []*Utility {
	var inherited []*Utility
	if a.MergeUtilities {
		inherited = turn.run.agent.Describe().Utilities
	}
	known := slices.Concat(a.Utilities, inherited, a.Optional, turn.lent)
	if len(known) == 0 {
		return nil
	}
	listed, lent := len(a.Utilities)+len(inherited), len(known)-len(turn.lent)
	switches := SwitchesOf(turn.Recent())
	seen := make(map[string]bool, len(known))
	on := known[:0]
	for i, u := range known {
		name := strings.ToLower(u.Name)
		if seen[name] && name != "" {
			continue
		}
		seen[name] = true
		enabled, switched := switches[name]
		if !switched {
			enabled = (i < listed || i >= lent) && !a.disables(u)
		}
		if enabled && holds(u.When) {
			on = append(on, u)
		}
	}
	return on
}

// A toolbox gathers tools under names that are unique.
type toolbox struct {
	turn     *Turn
	state    State
	tools    []*Tool
	index    map[string]int
	problems []string
}

func (b *toolbox) holds(when func(State) bool) bool {
	if when == nil {
		return true
	}
	if b.state == nil {
		b.state = b.turn.State()
	}
	return when(b.state)
}

func (b *toolbox) add(tools []*Tool, lent bool) {
	b.tools = slices.Grow(b.tools, len(tools))
	for _, tool := range tools {
		if !b.holds(tool.When) {
			continue
		}
		i, taken := b.index[tool.Name]
		switch err := checkToolName(tool.Name); {
		case err != nil:
			b.problems = append(b.problems, err.Error()+"; it is left out")
		case !taken:
			b.index[tool.Name] = len(b.tools)
			b.tools = append(b.tools, tool)
		case lent && b.tools[i].Run == nil && tool.Run != nil:
			b.tools[i] = b.tools[i].implementedBy(tool)
		case !lent && b.tools[i] != tool:
			b.problems = append(b.problems, fmt.Sprintf("two tools are named %q; the first is used, so rename the other", tool.Name))
		}
	}
}

// implementedBy returns a lent tool with the restrictions of the one that it stands for.
func (t *Tool) implementedBy(lent *Tool) *Tool {
	tool := *lent
	tool.Hidden = t.Hidden
	if t.Approval == NeedStaff || tool.Approval == "" {
		tool.Approval = t.Approval
	}
	if t.binds == nil {
		return &tool
	}
	if tool.binds == nil {
		tool.Parameters = t.binds.whole
	}
	return tool.Bind(t.binds.keys)
}

// offered leaves out hidden tools, and puts revealed ones last, in the order in
// which they were revealed, so that earlier requests stay a prefix.
func (b *toolbox) offered() []*Tool {
	hidden := func(t *Tool) bool { return t.Hidden }
	if !slices.ContainsFunc(b.tools, hidden) {
		return b.tools
	}
	offered := slices.DeleteFunc(slices.Clone(b.tools), hidden)
	log := b.turn.Recent()
	if b.turn.branch != nil {
		log = b.turn.run.eventsAfter(b.turn.branch.floor)
	}
	for _, name := range revealedAt(log, b.turn.path) {
		if i, ok := b.index[name]; ok && b.tools[i].Hidden {
			offered = append(offered, b.tools[i])
		}
	}
	return offered
}

// revealedAt folds a log into the names of the tools that results have revealed in a scope.
func revealedAt(log []Event, path string) (names []string) {
	for i := range log {
		if log[i].Reveal == nil || log[i].Type != EventToolResult || log[i].Path != path {
			continue
		}
		for _, name := range log[i].Reveal {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		if len(names) > maxRevealed { // half at once, so that the prefix changes rarely
			names = names[len(names)-maxRevealed/2:]
		}
	}
	return names
}
