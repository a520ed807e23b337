package chat

import (
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe"
)

// noticeLabel starts each paragraph that troupe adds to an answer.
const noticeLabel = "> Notice: "

// maxFileBytes is the most that one reply's files may have together.
const maxFileBytes = 32 << 20

// Mention adds a notice for the client's programmer, which only the field "notices" has.
func (r *Reply) Mention(notice string) {
	if !slices.Contains(r.Notices, notice) {
		r.Notices = append(r.Notices, notice)
	}
}

// Tell adds a notice for the person who reads the answer. Ordinary clients show nothing
// but the content, so it also goes there.
func (r *Reply) Tell(notice string) {
	notice = strings.Join(strings.Fields(notice), " ")
	if !slices.Contains(r.Notices, notice) {
		r.Notices, r.told = append(r.Notices, notice), append(r.told, notice)
	}
}

// withoutNotices undoes [Reply.WriteNotices] in an earlier answer, which a model would imitate.
func withoutNotices(answer string) string {
	for {
		start := strings.LastIndexByte(answer, '\n') + 1
		if !strings.HasPrefix(answer[start:], noticeLabel) {
			return answer
		}
		answer = strings.TrimRight(answer[:start], "\n")
	}
}

// WriteNotices ends the content with what was told, unless it must be JSON.
func (r *Reply) WriteNotices() {
	if r.exact {
		return
	}
	for _, notice := range r.told {
		if r.content.Len() > 0 {
			r.write("\n\n", "")
		}
		r.write(noticeLabel+notice, "")
	}
}

// Explain adds notices to the message of a turn's failure.
func Explain(failure string, notices []string) string {
	if len(notices) == 0 {
		return failure
	}
	return fmt.Sprintf("%s (Notice: %s)", failure, strings.Join(notices, "; "))
}

// Files returns what models and tools have made in the turn and wanted accepts, with
// its data. It tells of the others. conversation is empty if it is not kept.
func (r *Reply) Files(conversation string, wanted func(troupe.Part) bool, read func(blob string) ([]byte, error)) (files []troupe.Part) {
	room := maxFileBytes
	for _, part := range r.made {
		if wanted(part) && part.Size <= room {
			var err error
			if part.Blob != "" {
				part.Data, err = read(part.Blob)
			}
			if err == nil {
				files, room = append(files, part), room-part.Size
				continue
			}
		}
		remedy := "to get such files, use a stored conversation"
		if part.URL != "" {
			remedy = "it is at " + part.URL
		} else if conversation != "" {
			remedy = "it is at /api/conversations/" + conversation + "/files/" + part.Blob
		}
		r.Tell(describe(part) + " is not in this reply; " + remedy)
	}
	return files
}

func describe(part troupe.Part) string {
	if part.Name == "" {
		return fmt.Sprintf("a file of the type %.100s", part.MediaType)
	}
	return fmt.Sprintf("the file %.100s", part.Name)
}

// gather keeps an event's notice or files.
func (r *Reply) gather(e *troupe.Event) {
	switch {
	case e.Type == troupe.EventNotice && e.Lasting:
		r.Tell(e.Text)
	case inBranch(e.Path):
	case e.Type == troupe.EventSummary:
		r.Tell("earlier turns were replaced by a summary, to fit the model's context window")
	case e.Type == troupe.EventToolResult, e.Type == troupe.EventMessage && e.Role == troupe.RoleAssistant:
		for _, part := range e.Parts {
			same := func(other troupe.Part) bool { return other.Blob == part.Blob && other.URL == part.URL }
			if part.MediaType != "" && !slices.ContainsFunc(r.made, same) {
				r.made = append(r.made, part)
			}
		}
	}
}
