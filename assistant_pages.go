package troupe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/troupe/troupe/internal/tokens"
)

// pagesTool is offered once a file is too long to be shown whole, or has left the history.
const pagesTool = "read_attachment"

// pageSize is fixed, so that a page keeps its number when the model's window changes.
const pageSize = 1500

// A pagedText is a file's text, in pages of about pageSize bytes that end at line ends.
type pagedText []byte

func (p pagedText) count() int { return (len(p)-1)/pageSize + 1 }

// end returns the offset at which so many pages end.
func (p pagedText) end(pages int) int {
	end := pages * pageSize
	if end == 0 || end >= len(p) {
		return min(end, len(p))
	}
	if line := bytes.LastIndexByte(p[end-pageSize/2:end], '\n'); line >= 0 {
		return end - pageSize/2 + line + 1
	}
	for back := 0; back < utf8.UTFMax && !utf8.RuneStart(p[end]); back++ {
		end--
	}
	return end
}

// read returns as many pages from the first as fit in size bytes, and at least that one.
func (p pagedText) read(first, size int) (string, error) {
	if first > p.count() {
		return "", fmt.Errorf("there is no page %d; the last is %d", first, p.count())
	}
	last := min(first+max(size/pageSize, 1)-1, p.count())
	next := "this is the end"
	if last < p.count() {
		next = fmt.Sprintf("go on with page %d", last+1)
	}
	return fmt.Sprintf("[Pages %d to %d of %d; %s.]\n%s", first, last, p.count(), next, p[p.end(first-1):p.end(last)]), nil
}

// find lists the lines that hold a text, in any letter case, with their pages.
func (p pagedText) find(wanted string, size int) string {
	var found strings.Builder
	lower, offset, page, more := bytes.ToLower([]byte(wanted)), 0, 1, 0
	for line := range bytes.Lines(p) {
		if at := bytes.Index(bytes.ToLower(line), lower); at >= 0 && found.Len() >= size {
			more++
		} else if at >= 0 {
			at = min(at, len(line)-1) // a letter's two cases may differ in length
			for p.end(page) <= offset+at {
				page++
			}
			near := line[max(at-pageSize/4, 0):min(at+pageSize/4, len(line))]
			fmt.Fprintf(&found, "Page %d: %s\n", page, bytes.TrimSpace(bytes.ToValidUTF8(near, nil)))
		}
		offset += len(line)
	}
	if more > 0 {
		fmt.Fprintf(&found, "[%d more lines have it.]", more)
	} else if found.Len() == 0 {
		return "No line has that text."
	}
	return found.String()
}

// fileLimit returns the length to which the longest text files must be cut, so that
// all of them fit in so many bytes. It is -1 if they fit as they are.
func fileLimit(messages []Message, room int) int {
	var sizes []int
	for i := range messages {
		for j := range messages[i].Parts {
			if part := &messages[i].Parts[j]; part.isTextFile() {
				sizes = append(sizes, part.textSize())
			}
		}
	}
	slices.Sort(sizes)
	for i, size := range sizes {
		if share := room / (len(sizes) - i); size > max(share, shortestCut) {
			return share
		}
		room = max(room-size, 0)
	}
	return -1
}

// cutFiles keeps as many pages of each text file as fit in room bytes together, and
// gives the model a tool for the others.
func (l *loop) cutFiles(ctx context.Context, s *setup, messages []Message, room int) error {
	if slices.ContainsFunc(messages, callsPagesTool) {
		room /= 4 // the pages that the model asks for need it more
	}
	limit, answered := fileLimit(messages, room), lastAnswer(messages)
	if limit < 0 {
		return nil
	}
	for i := range messages {
		for j := range messages[i].Parts {
			file := &messages[i].Parts[j]
			if !file.isTextFile() || file.textSize() <= max(limit, shortestCut) {
				continue
			}
			name := file.Name
			if err := l.cutFile(ctx, s, file, limit); err != nil {
				return err
			}
			text := fmt.Sprintf("the file %q is too long for the model to hold at once, so the model sees only the parts that it asks for, besides the start", name)
			if err := l.reportLoss(text, i > answered); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *loop) cutFile(ctx context.Context, s *setup, file *Part, limit int) (err error) {
	shown := limit / pageSize
	file.Data, err = l.remember(fmt.Sprint(file.fingerprint(), shown), func() ([]byte, error) {
		text, err := l.turn.Open(ctx, *file)
		pages := pagedText(text)
		if err != nil || !utf8.Valid(text[:pages.end(1)]) {
			return nil, err
		}
		where := "none is shown here"
		if shown > 0 {
			where = fmt.Sprintf("page %d ends here", shown)
		}
		return fmt.Appendf(slices.Clip(text[:pages.end(shown)]),
			"\n[The file has %d pages, and %s. Call %s to read on, or to search them all.]", pages.count(), where, pagesTool), nil
	})
	if err != nil && !errors.Is(err, ErrNotFound) {
		return fmt.Errorf("reading the file %q: %w", file.Name, err)
	}
	if file.Size = len(file.Data); file.Data == nil {
		*file = Part{Text: leftOut(file.Name)}
		return nil
	}
	return l.offerPages(s)
}

func callsPagesTool(m Message) bool {
	return slices.ContainsFunc(m.Calls, func(call Call) bool { return call.Name == pagesTool })
}

func (t *Turn) mayHaveSummarisedFiles() bool {
	log := t.Recent()
	for i := range log {
		if log[i].Type == EventFileText && !log[i].Error {
			return t.branch == nil && t.summaryIn(log) != nil
		}
	}
	return false
}

type pageRequest struct {
	File string `json:"file" jsonschema:"the file's name"`
	Page int    `json:"page,omitempty" jsonschema:"the first page to read"`
	Find string `json:"find,omitempty" jsonschema:"a text to look for in all pages, instead of reading"`
}

func (l *loop) offerPages(s *setup) error {
	if findTool(s.tools, pagesTool) != nil {
		return nil
	}
	size := min(tokens.Bytes(l.tokenBudget(s))/4, maxPagesRead)
	tool := Func(pagesTool, "Read some pages of a long attached file, or search all of it.", func(ctx context.Context, in pageRequest) (string, error) {
		text, err := l.turn.fileText(ctx, in.File)
		if err != nil {
			return "", err
		}
		if !isBlank(in.Find) {
			return pagedText(text).find(strings.TrimSpace(in.Find), size), nil
		}
		return pagedText(text).read(max(in.Page, 1), size)
	})
	tool.ReadOnly, tool.Contained, tool.Indication = true, true, "Reading the file"
	s.tools = append(slices.Clip(s.tools), tool)
	dropped := len(s.dropped)
	if s.dropRefusedTools(); len(s.dropped) == dropped {
		return nil
	}
	return l.reportLoss(fmt.Sprintf("the model takes only %d tools, so %s is left out to make room for %s, which reads long files", s.learned.Tools, s.dropped[dropped].Name, pagesTool), false)
}

// fileText returns the text of the latest file of a name that the agent was given, also
// in a turn that has been summarised.
func (t *Turn) fileText(ctx context.Context, name string) ([]byte, error) {
	whole := t.View(func(log []Event) []Event {
		return slices.DeleteFunc(slices.Clone(log), func(e Event) bool { return e.Type == EventSummary })
	})
	texts := fileTextsIn(whole.unsummarisedLog())
	var names []string
	for _, m := range slices.Backward(whole.History()) {
		for _, file := range slices.Backward(m.Parts) {
			own := file.Name
			if read := texts[file.fingerprint()]; read != nil && !read.Error {
				file = read.Parts[0]
			}
			if !file.isTextFile() {
				continue
			}
			if strings.EqualFold(own, strings.TrimSpace(name)) {
				return t.Open(ctx, file)
			}
			names = append(names, fmt.Sprintf("%q", own))
		}
	}
	return nil, fmt.Errorf("no attached file is named %.200q; the files are: %s", name, cutText(strings.Join(names, ", "), 2000))
}
