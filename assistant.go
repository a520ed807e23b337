package troupe

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// An Assistant is a model with tools: it asks the model, runs the calls, and asks
// again until there is an answer. Only Model is needed. Do not change an assistant
// while it runs: see Resolve.
type Assistant struct {
	Name        string
	Description string
	Model       Model
	Instruction Prompt
	// Samples come before the conversation, as examples.
	Samples []Message
	Tools   []*Tool

	// Utilities are on, and Optional ones off, until a conversation switches them.
	Utilities []*Utility
	Optional  []*Utility
	// Disabled names utilities, inherited ones too, that are off until switched on.
	Disabled []string
	// MergeUtilities adds those of the conversation's entry agent.
	MergeUtilities bool

	// ReadFile turns a file into text for the model: set it to document.Read. Without
	// it, the model gets only UTF-8 text and the files that its provider takes.
	ReadFile func(ctx context.Context, file Part) (FileText, error)

	Settings Settings
	// MaxSteps limits the replies in a turn; the last may call no tool. The
	// default is 20, and the least is 2.
	MaxSteps int
	// MaxParallel limits the calls that run at once. The default is 8.
	MaxParallel int
	// MaxRepairs is how often in a row the model may try again after an unusable
	// reply, and Retries how often a failed model call is repeated: see [Retry].
	// The default of each is 2; a negative value means never.
	MaxRepairs int
	Retries    int

	// Middleware is applied anew for each call, so it keeps any state outside of
	// the function that wraps. The last runs first.
	ModelMiddleware []ModelMiddleware
	ToolMiddleware  []ToolMiddleware

	// Resolve, if set, gives the assistant to use for the next model call and the
	// calls that it makes. The name in events stays this one's.
	Resolve func(ctx context.Context, turn *Turn) (*Assistant, error)
}

// Describe implements [Agent]. An assistant without a name is "assistant".
func (a *Assistant) Describe() Profile {
	profile := Profile{
		Name: a.Name, Description: a.Description, Tools: a.Tools,
		Utilities: a.Utilities, Optional: a.Optional, MergeUtilities: a.MergeUtilities, Disabled: a.Disabled,
	}
	if profile.Name == "" {
		profile.Name = "assistant"
	}
	if len(a.Disabled) > 0 {
		profile.Utilities = slices.DeleteFunc(slices.Clone(a.Utilities), a.disables)
		off := slices.DeleteFunc(slices.Clone(a.Utilities), func(u *Utility) bool { return !a.disables(u) })
		profile.Optional = slices.Concat(off, a.Optional)
	}
	return profile
}

func (a *Assistant) disables(u *Utility) bool {
	return slices.ContainsFunc(a.Disabled, func(name string) bool { return strings.EqualFold(name, u.Name) })
}

// Run implements [Agent].
func (a *Assistant) Run(ctx context.Context, turn *Turn) iter.Seq2[Event, error] {
	return job(func(ctx context.Context, emit emitter) error {
		return (&loop{assistant: a, turn: turn, emit: emit}).run(ctx)
	}).stream(ctx)
}

// A loop is one run of an assistant. All that matters after a crash is in the
// log; its fields only save work.
type loop struct {
	assistant *Assistant
	turn      *Turn
	emit      emitter

	// told holds the notices that were given.
	told map[string]bool
	// files has the blobs that were read for this request, and lastFiles those of the one before.
	files, lastFiles map[string][]byte
	// sources has, for the blob of a file's text, the fingerprint of that file.
	sources map[string]string
	// budget, in tokens, is set once the provider has refused a request's size.
	budget int
	// floor is the seq before which turns were left out without a summary.
	floor int64

	// Each step uses the memory of these again.
	calls     []callState
	replies   [][]callState
	toolIndex map[string]int
}

func (l *loop) run(ctx context.Context) error {
	var last *setup // of the reply that is being settled, if this run asked for it
	for {
		replies := l.foldReplies()
		if len(replies) > 0 {
			calls := replies[len(replies)-1]
			if len(calls) == 0 {
				return nil
			}
			if slices.ContainsFunc(calls, func(c callState) bool { return c.result == nil }) {
				if err := l.settle(ctx, last, calls); err != nil {
					return err
				}
				continue
			}
			if ended, err := l.end(calls); ended {
				return err
			}
		}
		if err := context.Cause(ctx); err != nil {
			return err
		}
		var err error
		if last, err = l.resolve(ctx); err != nil {
			return err
		}
		if err := l.step(ctx, last, replies); err != nil {
			return err
		}
	}
}

// foldReplies returns the calls of each message that the agent has written for its
// present task. An answer has none. They are valid until the next fold.
func (l *loop) foldReplies() [][]callState {
	log := l.turn.task()
	l.calls = foldCalls(l.calls, log)
	calls, replies := l.calls, l.replies[:0]
	for i := range log {
		if e := &log[i]; e.Type == EventMessage && !e.has(opensTurn) {
			if e.Role == RoleAssistant && e.Path == l.turn.path {
				replies = append(replies, calls[:len(e.Calls)])
			}
			calls = calls[len(e.Calls):]
		}
	}
	l.replies = replies
	return replies
}

// end finishes the turn if a result asks for that.
func (l *loop) end(calls []callState) (ended bool, err error) {
	var texts []string
	var parts []Part
	for _, call := range calls {
		ended = ended || call.result.End != ""
		if call.result.End == EndWithResult {
			texts, parts = append(texts, call.result.Text), append(parts, call.result.Parts...)
		}
	}
	if text := strings.Join(texts, "\n\n"); !isBlank(text) || len(parts) > 0 {
		err = l.emit(Say(text, withMenus(parts, l.replies)...))
	}
	return ended, err
}

// notifyOnce gives a notice once.
func (l *loop) notifyOnce(text string) error {
	if l.told[text] {
		return nil
	}
	l.told = withEntry(l.told, text, true)
	return l.emit(notice(text))
}

// reportLoss stores a notice of something that the model does not get. It does so once in
// a turn if the thing is new, and otherwise unless the history's turns have that notice.
func (l *loop) reportLoss(text string, isNew bool) error {
	key := fmt.Sprint(isNew, text)
	if l.told[key] || l.turn.DryRun() {
		return nil
	}
	l.told = withEntry(l.told, key, true)
	log := span{nil, l.turn.task()}
	if !isNew {
		log = l.turn.unsummarisedLog()
	}
	for e := range log.backward() {
		if e.Type == EventNotice && e.Text == text {
			return nil
		}
	}
	return l.emit(Event{Type: EventNotice, Message: Message{Text: text}, Meta: Meta{Lasting: true}})
}

// adviceFor says what the model must hear about its replies so far, and whether it
// has to answer now.
func (a *Assistant) adviceFor(replies [][]callState) (note string, answerNow bool) {
	const answer = " Do not call a tool. Answer the user now, as well as you can, and say what is left undone."
	invalid, repeats := 0, 0
	for i := len(replies) - 1; i >= 0 && allInvalid(replies[i]); i-- {
		invalid++
	}
	for i := len(replies) - 1; i >= 0 && slices.EqualFunc(replies[i], replies[len(replies)-1], sameCall); i-- {
		repeats++
	}
	switch {
	case len(replies)+1 >= max(setting(a.MaxSteps, 20), 2):
		return "You have used all of your steps." + answer, true
	case invalid > setting(a.MaxRepairs, 2):
		return "Your last calls were all invalid." + answer, true
	case repeats > maxRepeats:
		return "You keep making the same call." + answer, true
	case repeats == maxRepeats:
		return "You have made the same call three times, with the same result. Use that result, or do something else.", false
	}
	return "", false
}

func allInvalid(calls []callState) bool {
	return !slices.ContainsFunc(calls, func(c callState) bool { return c.result == nil || c.result.Outcome != OutcomeInvalid })
}

func sameCall(a, b callState) bool {
	return a.Name == b.Name && bytes.Equal(a.Arguments, b.Arguments) && a.result != nil && b.result != nil && a.result.Text == b.result.Text
}

// setting reads a count whose zero value is a default, and whose negative is none.
func setting(value, fallback int) int {
	if value == 0 {
		return fallback
	}
	return max(value, 0)
}
