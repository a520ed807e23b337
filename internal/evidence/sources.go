package evidence

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/zone"
)

// maxPassage is how many bytes of one message, file or result are searched.
const maxPassage = 2 << 20

// steering has the tools whose results are only troupe's or a model's words.
var steering = set("take_turn route_to_agent fallback_to_router response_to_user")

// Sources are the user's messages and files, the results of tools, and the state that
// no model chose. They are safe for concurrent use, and follow the log as it grows.
type Sources struct {
	mu   sync.Mutex
	turn *troupe.Turn
	open func(troupe.Part) string
	now  time.Time
	// whole says that the turns before the last checkpoint have been read too.
	whole bool
	reading
}

// A reading is the fold of a log into passages.
type reading struct {
	seq      int64
	passages []*passage
	calls    map[string]troupe.Call
	// delegated has the calls that an agent answered, and not a tool.
	delegated map[string]bool
	question  *passage
	// unread says that the user's last message had a file that only the model can read.
	unread bool
	// verdicts spare the search when a guide folds the same calls again.
	verdicts map[string]verdict
}

// Of returns the sources of a turn's conversation. It reads nothing until a check needs it.
func Of(ctx context.Context, turn *troupe.Turn) *Sources {
	return &Sources{turn: turn, now: turn.Started().In(zone.Of(turn.State())), open: func(part troupe.Part) string {
		data, _ := turn.Open(ctx, part) // a file that is gone supports nothing
		return string(data[:min(len(data), maxPassage)])
	}}
}

func (s *Sources) catchUp() {
	if s.turn != nil {
		s.read(s.turn.Recent())
	}
}

// readOlder reports whether there was more to read. Most values are in the latest turns.
func (s *Sources) readOlder() bool {
	if s.whole || s.turn == nil {
		return false
	}
	s.whole = true
	if recent := s.turn.Recent(); len(recent) == 0 || recent[len(recent)-1].Seq == int64(len(recent)) && !slices.ContainsFunc(recent, func(e troupe.Event) bool { return e.Checkpoint != nil }) {
		return false
	}
	s.reading = reading{}
	s.read(s.turn.Log())
	return true
}

func (s *Sources) read(log []troupe.Event) {
	if s.calls == nil {
		s.calls, s.delegated, s.verdicts = map[string]troupe.Call{}, map[string]bool{}, map[string]verdict{}
	}
	for i := range log {
		if e := &log[i]; e.Seq > s.seq {
			s.seq = e.Seq
			s.readEvent(e)
		}
	}
}

func (s *Sources) readEvent(e *troupe.Event) {
	for _, branch := range strings.Split(e.Path, "#")[1:] {
		id, _, _ := strings.Cut(branch, "/")
		s.delegated[id] = true
	}
	if e.Type != troupe.EventClientResult && (!e.Untrusted || e.Agent == "") {
		for _, value := range e.State {
			s.add(e, passage{kind: state, text: flatten(value)})
		}
	}
	switch {
	case e.Type == troupe.EventMessage && e.Role == troupe.RoleUser:
		p := s.add(e, passage{kind: typed, text: e.Text + "\n" + textOf(e.Parts), question: s.question})
		if s.unread && p.agrees() { // the user has checked what the model read in a picture
			s.add(e, passage{text: s.question.text})
		}
		s.question, s.unread = nil, s.addFiles(e, nil)
	case e.Type == troupe.EventMessage && e.Path == troupe.StaffPath:
		s.question = s.add(e, passage{text: e.Text})
	case e.IsAnswer() && !strings.Contains(e.Path, "#"):
		s.question = &passage{text: e.Text + "\n" + textOf(e.Parts), time: e.Time.In(s.now.Location())}
	case e.Type == troupe.EventMessage:
		for _, call := range e.Calls {
			s.calls[call.ID] = call
		}
	case e.Type == troupe.EventFileText && !e.Error:
		s.addFiles(e, nil)
		s.unread = s.unread && e.Text != "" // its notes tell of pictures
	case e.Type == troupe.EventToolResult && !e.Error && e.Outcome == "" && !steering[e.Name] && !s.delegated[e.CallID]:
		arguments := &passage{text: flatten(string(s.calls[e.CallID].Arguments)), time: e.Time.In(s.now.Location())}
		s.add(e, passage{text: flatten(e.Text) + "\n" + textOf(e.Parts), arguments: arguments})
		s.addFiles(e, arguments)
	}
}

func (s *Sources) add(e *troupe.Event, p passage) *passage {
	p.seq, p.time, p.text = e.Seq, e.Time.In(s.now.Location()), p.text[:min(len(p.text), maxPassage)]
	s.passages = append(s.passages, &p)
	return &p
}

// addFiles adds an event's text files, and reports whether it has any others.
func (s *Sources) addFiles(e *troupe.Event, arguments *passage) (others bool) {
	for _, part := range e.Parts {
		kind, _, _ := strings.Cut(part.MediaType, ";")
		if strings.HasPrefix(kind, "text/") || strings.HasSuffix(kind, "json") || strings.HasSuffix(kind, "xml") || strings.HasSuffix(kind, "yaml") {
			s.add(e, passage{load: func() string { return s.open(part) }, arguments: arguments})
		} else if kind != "" {
			others = true
		}
	}
	return others
}

// HasPicture reports whether the user's last message has a file that only the model can
// read. What the model reads in it counts once the user has heard it and said yes.
func (s *Sources) HasPicture() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.catchUp()
	return s.unread
}

// HasWords reports whether the user has said anything.
func (s *Sources) HasWords() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.catchUp()
	return slices.ContainsFunc(s.passages, func(p *passage) bool { return p.kind == typed })
}

// Today returns the user's day, as a model is told it.
func (s *Sources) Today() string { return s.now.Format("Monday 2006-01-02") }

func textOf(parts []troupe.Part) string {
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(part.Text + "\n")
	}
	return text.String()
}

// flatten writes JSON without its escapes, a member to a line. Other text stays as it is.
func flatten(text string) string {
	value, err := jsonx.Parse([]byte(text))
	if err != nil {
		return text
	}
	var lines strings.Builder
	var write func(jsonx.Value)
	write = func(value jsonx.Value) {
		lines.WriteString(value.Text)
		for _, item := range value.Items {
			write(item)
		}
		for name, member := range value.All() {
			lines.WriteString(name + " ")
			write(member)
		}
		lines.WriteByte('\n')
	}
	write(value)
	return lines.String()
}
