package troupe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// messages returns the history, with each document in it replaced by its text.
func (l *loop) messages(ctx context.Context, s *setup) ([]Message, error) {
	messages := l.turn.history(s.Samples, l.floor, everything)
	answered := lastAnswer(messages)
	var texts map[string]*Event
	for i := range messages {
		m := &messages[i]
		if m.Role == RoleTool && len(m.Text) > maxResultText && i > answered { // the remark on the cut takes it over the limit
			if err := l.reportLoss(fmt.Sprintf("a result of the tool %s was cut to %d MiB", m.Name, maxResultText>>20), true); err != nil {
				return nil, err
			}
		}
		if len(m.Parts) == 0 {
			continue
		}
		if m.Parts = slices.Clone(m.Parts); texts == nil {
			texts = fileTextsIn(l.turn.unsummarisedLog())
		}
		for j := range m.Parts {
			if part := &m.Parts[j]; part.MediaType != "" && !s.opens(part) {
				if err := l.present(ctx, s, part, texts, i > answered); err != nil {
					return nil, err
				}
			}
		}
		if err := l.reportUnseenPages(m, i > answered); err != nil {
			return nil, err
		}
	}
	return messages, nil
}

// reportUnseenPages tells the model and the sender of each picture that has more pages than its copy.
func (l *loop) reportUnseenPages(m *Message, isNew bool) error {
	for _, file := range m.Parts {
		if file.UnseenPages == 0 {
			continue
		}
		loss := fmt.Sprintf("only the first of the %d pages of %q was read", file.UnseenPages+1, file.Name)
		m.Parts = append(m.Parts, Part{Text: "[Note: " + loss + ".]"})
		if err := l.reportLoss(loss+"; send the others as pictures of their own, or save it as PDF", isNew); err != nil {
			return err
		}
	}
	return nil
}

// present puts in a file's place the form of it that the model can use.
func (l *loop) present(ctx context.Context, s *setup, file *Part, texts map[string]*Event, isNew bool) error {
	name, takesPDFs := file.Name, s.takesPDFs()
	switch {
	case file.IsImage() && (s.learned.NoImages || s.model.Images == Unsupported):
		*file = Part{Text: fmt.Sprintf("[The picture %q cannot be shown to you.]", name)}
		return l.reportLoss(fmt.Sprintf("the model takes no pictures, so it did not see %q", name), isNew)
	case s.ReadFile == nil || !file.isDocument() || file.isPDF() && takesPDFs == Supported:
		return nil
	}
	source := file.fingerprint()
	read := texts[source]
	if read == nil || read.Error && isNew && read.Time.Before(l.turn.Started()) { // sent again, it gets another try
		if l.turn.DryRun() {
			return nil
		}
		var err error
		if read, err = l.readFile(ctx, s, *file); err != nil {
			return err
		}
		texts[source] = read
	}
	switch {
	case file.isPDF() && takesPDFs != Unsupported && read.Text != "":
		return nil // its text is not all of it, and the model may be able to see the rest
	case read.Error:
		*file = Part{Text: fmt.Sprintf("[The file %q could not be read: %s]", name, read.Text)}
		return l.reportLoss(fmt.Sprintf("the file %q could not be read: %s", name, read.Text), isNew)
	}
	*file = read.Parts[0]
	l.sources = withEntry(l.sources, file.Blob, source)
	if file.Name = name; read.Text == "" {
		return nil
	}
	return l.reportLoss(fmt.Sprintf("the file %q: %s", name, read.Text), isNew)
}

// readFile stores a file's text, or the reason why it has none, and returns that event.
func (l *loop) readFile(ctx context.Context, s *setup, file Part) (*Event, error) {
	event := Event{Type: EventFileText, Message: Message{Name: file.Name}, Meta: Meta{Source: file.fingerprint()}}
	data, err := l.turn.Open(ctx, file)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return nil, fmt.Errorf("reading the file %q: %w", file.Name, err)
	}
	var read FileText
	if file.Data = data; err == nil {
		read, err = s.ReadFile(ctx, file)
	}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		event.Error, event.Text = true, err.Error()
	default:
		text := file.textPart(read)
		event.Text, event.Parts = strings.Join(read.Notes, "; "), []Part{text}
	}
	if err := l.emit(event); err != nil {
		return nil, err
	}
	if !event.Error { // from here on it is loaded like any other file
		text := event.Parts[0]
		event.Parts = []Part{{MediaType: text.MediaType, Blob: BlobHash(text.Data), Size: len(text.Data)}}
	}
	event.Time = l.turn.Started()
	return &event, nil
}

// textPart returns the file that the model gets in this one's place.
func (p *Part) textPart(read FileText) Part {
	text := make([]byte, 0, len(read.Text)+1<<10+20*strings.Count(read.Text, "\f")) // growing would copy a long text many times
	if len(read.Notes) > 0 {
		text = fmt.Appendf(text, "[About this file: %s.]\n\n", strings.Join(read.Notes, "; "))
	}
	number := 0
	for page := range strings.SplitSeq(read.Text, "\f") {
		if number++; number > 1 {
			text = append(text, "\n\n"...)
		}
		if p.isPDF() {
			text = fmt.Appendf(text, "[PDF page %d]\n", number)
		}
		text = append(text, page...)
	}
	if len(text) == 0 {
		text = []byte("[The file has no text.]")
	}
	kind, _, _ := strings.Cut(p.MediaType, ";")
	if !p.isTextFile() || strings.Contains(kind, "html") {
		kind = "text/plain"
	}
	return Part{MediaType: kind, Name: p.Name, Data: text}
}

// fileTextsIn folds a log into the latest reading of each file.
func fileTextsIn(log span) map[string]*Event {
	texts := map[string]*Event{}
	for e := range log.all() {
		if e.Type == EventFileText && (e.Error || len(e.Parts) == 1) {
			texts[e.Source] = e
		}
	}
	return texts
}

// lastAnswer returns the index of the assistant's last message without calls, or -1.
func lastAnswer(messages []Message) int {
	for i, m := range slices.Backward(messages) {
		if m.Role == RoleAssistant && len(m.Calls) == 0 {
			return i
		}
	}
	return -1
}

func (s *setup) opens(file *Part) bool {
	return slices.ContainsFunc(s.utilities, func(u *Utility) bool { return u.Opens != nil && u.Opens(*file) })
}

func (s *setup) takesPDFs() Support {
	if s.learned.NoPDFs {
		return Unsupported
	}
	return s.model.PDFs
}

// isDocument reports whether the part is a file at hand that is no picture, sound or film.
func (p *Part) isDocument() bool {
	return (p.Blob != "" || p.Data != nil) && !p.IsImage() &&
		!strings.HasPrefix(p.MediaType, "audio/") && !strings.HasPrefix(p.MediaType, "video/")
}

// isMedia reports whether the part is a file that the model gets as it is, and not as text.
func (p *Part) isMedia() bool { return p.MediaType != "" && !p.isTextFile() }

func (p *Part) isPDF() bool { return strings.HasPrefix(p.MediaType, "application/pdf") }

// fingerprint is the same for a file whether or not it is loaded.
func (p *Part) fingerprint() string {
	if p.Blob == "" && p.Data != nil {
		return BlobHash(p.Data)
	}
	return cmp.Or(p.Blob, BlobHash([]byte(p.URL)))
}
