package conversation

import (
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/content"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/internal/printable"
	"github.com/troupe/troupe/route"
)

// activityWidth is how many columns of a call or a result the progress shows.
const activityWidth = 160

// A display shows a turn's events: answers on stdout, the rest on stderr. Only a
// terminal gets text while it streams, since text that is later withdrawn cannot be taken out of a pipe.
type display struct {
	*console.Console
	markdown *term.Markdown
	streamed strings.Builder // what was shown of the present message
	thinking bool
	speaker  string
	// guideProgress is a guide's progress, which follows its message.
	guideProgress string
	calls         map[string]troupe.Call
	// notices are held back unless stderr is a terminal, and dropped if the turn's error repeats them.
	notices []string
	// queued is the seq of a message whose turn has not begun. Until it does,
	// answers belong to an earlier turn, which was interrupted or runs elsewhere.
	queued int64
	// begun says that the present turn has had an event other than a setting.
	begun bool
}

func newDisplay(c *console.Console) *display {
	return &display{Console: c, markdown: term.NewMarkdown(c.Stdout, c.OutStyle), calls: map[string]troupe.Call{}}
}

// rememberCalls keeps the calls that later events will refer to by id.
func (d *display) rememberCalls(e *troupe.Event) {
	for _, call := range e.Calls {
		d.calls[call.ID] = call
	}
}

// track keeps queued up to date. The first event that is not a setting is this process's own input.
func (d *display) track(e *troupe.Event) {
	if !d.begun && e.Role == troupe.RoleUser {
		d.queued = e.Seq
	} else if slices.Contains(e.Takes, d.queued) {
		d.queued = 0
	}
	d.begun = d.begun || e.Type != troupe.EventState && e.Type != troupe.EventSwitch
}

// end finishes a turn, however far it came.
func (d *display) end(failure error) {
	d.endMessage()
	d.notices = slices.DeleteFunc(d.notices, func(notice string) bool {
		return failure != nil && strings.HasPrefix(notice, failure.Error())
	})
	d.flushNotices()
	d.queued, d.begun = 0, false
}

func (d *display) flushNotices() {
	for _, notice := range d.notices {
		d.Note(term.Yellow, "%s", notice)
	}
	d.notices = nil
}

func (d *display) show(e *troupe.Event) {
	if d.JSON {
		d.Stdout.JSON(e)
		return
	}
	d.rememberCalls(e)
	d.track(e)
	if e.Name == guide.TurnTool { // its message and its progress are shown instead
		return
	}
	switch e.Type {
	case troupe.EventDelta:
		if d.Live && !inBranch(e) {
			d.delta(e)
		}
	case troupe.EventReset:
		if !inBranch(e) && d.endMessage() != "" {
			d.Note(term.Yellow, "(the text above is withdrawn)")
		}
	case troupe.EventTurnResume:
		d.progress(term.Dim, "finishing an interrupted turn")
	case troupe.EventMessage:
		d.flushNotices()
		if e.Role == troupe.RoleAssistant && !inBranch(e) {
			d.message(e)
		}
		if d.guideProgress != "" {
			d.progress(term.Dim, d.guideProgress)
			d.guideProgress = ""
		}
	case troupe.EventToolStart:
		d.progress(term.Dim, "→ "+console.JoinFilled(" · ", e.Text, describeCall(d.calls[e.CallID])))
	case troupe.EventToolProgress:
		d.progress(term.Dim, "… "+e.Name+": "+e.Text)
	case troupe.EventToolResult:
		if e.Error {
			d.progress(term.Yellow, "✗ "+e.Name+": "+e.Text)
		} else {
			d.progress(term.Dim, "← "+e.Name+": "+e.Text)
		}
	case troupe.EventNotice:
		d.markdown.End()
		if d.notices = append(d.notices, e.Text); term.IsTerminal(d.Stderr) {
			d.flushNotices()
		}
	case guide.EventGuide:
		if p, ok := guide.ProgressOf(*e); ok && !inBranch(e) {
			d.guideProgress = describeProgress(p)
		}
	case route.EventRoute:
		if e.Name != "" && !inBranch(e) {
			d.progress(term.Dim, console.JoinFilled(" · ", e.Agent+" hands over to "+e.Name, e.Text))
		}
	case troupe.EventSummary:
		d.progress(term.Dim, "earlier turns were summarised to fit the model's context")
	}
}

func (d *display) delta(e *troupe.Event) {
	text := e.Text
	if d.streamed.Len() == 0 {
		if strings.TrimSpace(e.Reasoning) != "" && !d.thinking {
			d.thinking = true
			d.Note(term.Dim, "thinking…")
		}
		text = strings.TrimLeft(text, "\r\n")
	}
	if text != "" {
		d.introduce(e)
		d.streamed.WriteString(text)
		d.markdown.Add(text)
	}
}

func (d *display) message(e *troupe.Event) {
	if e.Text == "" && len(e.Calls) > 0 && d.streamed.Len() > 0 { // text out of a call, whose message follows
		return
	}
	streamed := d.endMessage()
	text := content.Text(&e.Message)
	switch {
	case strings.TrimSpace(text) == "":
	case !d.Live && e.IsAnswer() && d.queued == 0:
		d.introduce(e)
		d.Stdout.Text(text)
	case !d.Live:
		d.progress(term.Dim, text)
	default:
		rest, continues := strings.CutPrefix(strings.TrimSpace(text), streamed)
		if !continues {
			d.Note(term.Yellow, "(the text above is replaced)")
		}
		d.introduce(e)
		d.markdown.Add(strings.TrimLeft(rest, "\n"))
		d.markdown.End()
	}
}

// introduce names a nested agent when it begins to speak.
func (d *display) introduce(e *troupe.Event) {
	if e.Path != d.speaker {
		d.speaker = e.Path
		d.progress(term.Bold, e.Agent+":")
	}
}

// endMessage finishes the message that is streaming, and returns what was shown of it.
func (d *display) endMessage() string {
	d.markdown.End()
	streamed := strings.TrimSpace(d.streamed.String())
	d.streamed.Reset()
	d.thinking = false
	return streamed
}

func (d *display) progress(attribute term.Attribute, text string) {
	d.markdown.End()
	d.Note(attribute, "%s", printable.Brief(text, activityWidth))
}
