package rest

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/api"
	"github.com/troupe/troupe/server/internal/logs"
	"github.com/troupe/troupe/server/internal/memory"
)

// eventPage describes what getEvents writes.
type eventPage struct {
	Events []*troupe.Event `json:"events"`
	More   bool            `json:"more" jsonschema:"more events are stored; pass the last seq as ?after"`
}

func (h conversationAPI) getEvents(r *api.Request) error {
	after, err := api.Count("after", r.URL.Query().Get("after"), 0)
	if err != nil {
		return err
	}
	if strings.Contains(strings.ToLower(r.Header.Get("Accept")), api.EventStream) {
		// A browser that reconnects repeats the address, so the header is the newer.
		if after, err = api.Count("Last-Event-ID", r.Header.Get("Last-Event-ID"), after); err != nil {
			return err
		}
		return h.streamEvents(r, after)
	}
	size, err := r.PageSize(logs.MaxEventPage, logs.MaxEventPage)
	if err != nil {
		return err
	}
	source := h.Logs.NewPager(r, logs.MaxPageBytes)
	defer source.Release()
	events, more, err := source.Page(r.Context(), after, size)
	if err != nil {
		return err
	}
	r.Out.Header().Set("Content-Type", api.JSON)
	out := r.Out.Buffered()
	fmt.Fprint(out, `{"events":[`)
	for i := range events {
		if err := writeEvent(out, r.View.Of(&events[i]), i == 0); err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "],\"more\":%t}\n", more)
	return out.Flush()
}

// writeEvent writes an item of a JSON list.
func writeEvent(out *bufio.Writer, event *troupe.Event, first bool) error {
	text, err := event.MarshalJSON()
	if err != nil {
		return err
	}
	if !first {
		fmt.Fprint(out, ",")
	}
	_, err = out.Write(text)
	return err
}

// streamEvents ends without a word if anything goes wrong: the client reconnects, and learns then.
func (h conversationAPI) streamEvents(r *api.Request, after int64) error {
	if after > r.Conversation.Seq {
		return api.Invalid("this conversation has %d events, so there is none %d to go on from", r.Conversation.Seq, after)
	}
	closeStream, err := h.Limits.OpenStream(r)
	if err != nil {
		return err
	}
	defer closeStream()
	out := api.NewStream(r.Out)
	defer out.Close()
	if !h.Memory.Replies.IsFree(memory.Copies * r.Conversation.Size) {
		out.Flush() // its first page may have to wait
	}
	for event, err := range h.Logs.Follow(r, after) {
		switch {
		case err != nil && !out.Close():
			return err
		case err != nil, event == nil && !out.Flush():
			return nil
		case event == nil:
			continue
		}
		if event = r.View.Of(event); event != nil {
			text, err := event.MarshalJSON()
			if err != nil {
				return err
			}
			if !out.Send(event.Seq, text) {
				return nil
			}
		}
	}
	return nil
}
