package botsharp

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/workspace/internal/botsharp/convention"
)

type events = iter.Seq2[troupe.Event, error]

// presenting turns the rich content in an assistant's results and answers into menus, and
// translates the answers that no model wrote.
func (a *botAgent) presenting(ctx context.Context, turn *troupe.Turn, run events) events {
	return func(yield func(troupe.Event, error) bool) {
		// A reply's text is held back while it may be one that the user should see in another form.
		var held strings.Builder
		flowing := false
		for event, err := range run {
			switch {
			case err != nil, event.Path != "" && event.Path != turn.Path():
			case event.Type == troupe.EventToolResult && !event.Error && a.library.givesRichContent(event.Name):
				enrich(&event.Message)
			case turn.Output() != nil:
			case event.Type == troupe.EventDelta && event.Text != "" && !flowing:
				const enough = 200 // to tell by; the rest would only cost time
				held.WriteString(event.Text)
				event.Text = ""
				if start := held.String(); !convention.MayBeRich(start[:min(len(start), enough)]) && (!a.isScripted(turn) || languageOf(turn) == "") {
					event.Text, flowing = start, true
				} else if event.Reasoning == "" {
					continue
				}
			case event.Type == troupe.EventReset, event.Type == troupe.EventMessage:
				held.Reset()
				if flowing = false; event.IsAnswer() && !a.present(ctx, turn, &event, yield) {
					return
				}
			}
			if !yield(event, err) {
				return
			}
		}
	}
}

// present gives an answer its final form. It returns false if the listener has gone.
func (a *botAgent) present(ctx context.Context, turn *troupe.Turn, answer *troupe.Event, yield func(troupe.Event, error) bool) bool {
	if a.isScripted(turn) {
		enrich(&answer.Message)
		return a.translate(ctx, turn, answer, true, yield)
	}
	return enrich(&answer.Message) || a.translate(ctx, turn, answer, false, yield)
}

// enrich reports whether the message's text was rich content. Its menus replace earlier ones.
func enrich(m *troupe.Message) bool {
	rich, ok := convention.Rich(m.Text)
	if !ok || rich.Text == "" && len(rich.Parts) == 0 {
		return false
	}
	kept := slices.DeleteFunc(slices.Clone(m.Parts), func(p troupe.Part) bool { return p.Menu != nil && len(rich.Parts) > 0 })
	m.Text, m.Parts, m.Native = rich.Text, slices.Concat(kept, rich.Parts), nil
	return true
}

// givesRichContent leaves out what fetches strangers' text, whose buttons would speak for the user.
func (l *Library) givesRichContent(tool string) bool {
	return convention.Bare(tool) != "handle_http_request" && (convention.Bare(tool) == convention.RespondTool ||
		slices.ContainsFunc(l.folders, func(f *botFolder) bool { return findFunction(f.functions, tool) != nil }))
}

// isScripted reports whether the answer that is due comes from a function or a template.
func (a *botAgent) isScripted(turn *troupe.Turn) bool {
	results, canned := 0, 0
	for _, e := range slices.Backward(turn.Recent()) {
		if e.Seq <= turn.Since() || e.Type == troupe.EventMessage && e.Path == turn.Path() && e.Role == troupe.RoleAssistant {
			break
		}
		if e.Type != troupe.EventToolResult || e.Path != turn.Path() {
			continue
		}
		if e.End == troupe.EndWithResult {
			return convention.Bare(e.Name) != convention.RespondTool
		}
		if results++; !e.Error && len(a.folder.responses[strings.ToLower(e.Name)]) > 0 {
			canned++
		}
	}
	return a.off || results > 0 && canned == results
}

// welcoming has an agent open a conversation with its welcome template, and without its model.
func (a *botAgent) welcoming(agent troupe.Agent, template *botTemplate) troupe.Agent {
	return welcomer{botRun{agent, func(ctx context.Context, turn *troupe.Turn) events {
		if turn.Path() != "" || !convention.Opens(turn) {
			return agent.Run(ctx, turn)
		}
		rich := convention.Welcome(a.renderOrSkip(template, turn, nil))
		if rich.Text == "" && len(rich.Parts) == 0 {
			return agent.Run(ctx, turn)
		}
		return func(yield func(troupe.Event, error) bool) {
			welcome := troupe.Say(rich.Text, rich.Parts...)
			if _, said := turn.Answer(); !said && a.translate(ctx, turn, &welcome, true, yield) {
				yield(welcome, nil)
			}
		}
	}}}
}

type welcomer struct{ botRun }

func (w welcomer) Describe() troupe.Profile {
	profile := w.botRun.Describe()
	profile.SpeaksFirst = true
	return profile
}
