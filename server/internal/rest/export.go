package rest

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/api"
	"github.com/troupe/troupe/server/internal/logs"
)

const markdownType = "text/markdown"

// export describes what [writeExport] writes.
type export struct {
	Conversation troupe.Conversation `json:"conversation"`
	Events       []*troupe.Event     `json:"events"`
	Files        map[string][]byte   `json:"files" jsonschema:"the content of the events' parts, by blob"`
}

// exportConversation holds one page of events, or one file, at a time.
func (h conversationAPI) exportConversation(r *api.Request) error {
	asMarkdown, err := wantsFormat(r, "markdown")
	if err != nil {
		return err
	}
	write, extension, mediaType := writeExport, ".json", api.JSON
	if asMarkdown {
		write, extension, mediaType = writeDialogue, ".md", markdownType+"; charset=utf-8"
	}
	download(r, r.Conversation.ID+extension)
	r.Out.Header().Set("Content-Type", mediaType)
	source := h.Logs.NewPager(r, logs.PageBytes)
	defer source.Release()
	out := r.Out.Buffered()
	if err := write(out, r.Conversation, source); err != nil {
		return err
	}
	return out.Flush()
}

// writeExport leaves most errors to later writes, since out keeps its first.
func writeExport(out *bufio.Writer, c troupe.Conversation, source *logs.Pager) error {
	head, err := json.Marshal(c)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, `{"conversation":%s,"events":[`, head)
	sizes := map[string]int64{}
	err = source.Each(func(event *troupe.Event) error {
		for _, part := range event.Parts {
			if part.Blob != "" {
				sizes[part.Blob] = cmp.Or(int64(part.Size), c.Size)
			}
		}
		return writeEvent(out, event, event.Seq == 1)
	})
	if err != nil {
		return err
	}
	fmt.Fprint(out, `],"files":{`)
	for i, blob := range slices.Sorted(maps.Keys(sizes)) {
		data, err := source.File(blob, sizes[blob])
		if err != nil {
			return err
		}
		if i > 0 {
			fmt.Fprint(out, ",")
		}
		fmt.Fprintf(out, `%q:"`, blob) // the store has it, so it is a hash
		encoder := base64.NewEncoder(base64.StdEncoding, out)
		_, _ = encoder.Write(data)
		if err := encoder.Close(); err != nil {
			return err
		}
		fmt.Fprint(out, `"`)
	}
	_, err = out.WriteString("}}\n")
	return err
}

// writeDialogue writes the messages and notices alone, for reading.
func writeDialogue(out *bufio.Writer, c troupe.Conversation, source *logs.Pager) error {
	fmt.Fprintf(out, "# %s\n", cmp.Or(strings.Join(strings.Fields(c.Title), " "), c.ID))
	return source.Each(func(event *troupe.Event) error {
		if event.Type == troupe.EventNotice {
			_, err := fmt.Fprintf(out, "\n> Notice: %s\n", strings.Join(strings.Fields(event.Text), " "))
			return err
		}
		if event.Type != troupe.EventMessage || strings.Contains(event.Path, "#") || event.Text == "" && len(event.Parts) == 0 {
			return nil
		}
		_, err := fmt.Fprintf(out, "\n## %s\n\n%s\n", cmp.Or(event.Agent, "User"), event.Text)
		for _, part := range event.Parts {
			fmt.Fprintf(out, "\n%s\n", cmp.Or(part.Text, "(Attached: "+cmp.Or(part.Name, part.URL)+")"))
		}
		if event.Finish != "" {
			fmt.Fprintf(out, "\n> Notice: this answer is not complete (%s)\n", event.Finish)
		}
		return err
	})
}
