package server

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/feed"
)

// eventPage describes what [Server.getEvents] writes.
type eventPage struct {
	Events []*troupe.Event `json:"events"`
	More   bool            `json:"more" jsonschema:"more events are stored; pass the last seq as ?after"`
}

func (s *Server) getEvents(r *request) error {
	after, err := count("after", r.URL.Query().Get("after"), 0)
	if err != nil {
		return err
	}
	if strings.Contains(strings.ToLower(r.Header.Get("Accept")), streamType) {
		// A browser that reconnects repeats the address, so the header is the newer.
		if after, err = count("Last-Event-ID", r.Header.Get("Last-Event-ID"), after); err != nil {
			return err
		}
		return s.streamEvents(r, after)
	}
	size, err := r.pageSize(maxEventPage, maxEventPage)
	if err != nil {
		return err
	}
	source := s.newPager(r, maxPageBytes)
	defer source.release()
	events, more, err := source.Page(r.Context(), after, size)
	if err != nil {
		return err
	}
	r.out.Header().Set("Content-Type", jsonType)
	out := r.out.buffered()
	fmt.Fprint(out, `{"events":[`)
	for i := range events {
		if err := writeEvent(out, r.view.Of(&events[i]), i == 0); err != nil {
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
func (s *Server) streamEvents(r *request, after int64) error {
	if after > r.conversation.Seq {
		return invalid("this conversation has %d events, so there is none %d to go on from", r.conversation.Seq, after)
	}
	closeStream, err := s.openStream(r)
	if err != nil {
		return err
	}
	defer closeStream()
	out := newStream(r.out)
	defer out.close()
	if !s.rooms.replies.IsFree(copies * r.conversation.Size) {
		out.flush() // its first page may have to wait
	}
	for event, err := range s.follow(r, after) {
		switch {
		case err != nil && !out.close():
			return err
		case err != nil, event == nil && !out.flush():
			return nil
		case event == nil:
			continue
		}
		if event = r.view.Of(event); event != nil {
			text, err := event.MarshalJSON()
			if err != nil {
				return err
			}
			if !out.send(event.Seq, text) {
				return nil
			}
		}
	}
	return nil
}

// follow is [feed.Hub.Follow] for as long as the server runs and the caller's token lasts.
func (s *Server) follow(r *request, after int64) iter.Seq2[*troupe.Event, error] {
	return func(yield func(*troupe.Event, error) bool) {
		ctx := r.Context()
		if !r.caller.Expires.IsZero() {
			var stop context.CancelFunc
			ctx, stop = context.WithDeadlineCause(ctx, r.caller.Expires, refuse(http.StatusUnauthorized, "the token has expired"))
			defer stop()
		}
		r.linger()
		source := s.newPager(r, pageBytes)
		defer source.release()
		for event, err := range s.hub.Follow(ctx, source, r.conversation, after) {
			if event == nil { // the page has been passed on
				source.release()
			}
			if errors.Is(err, feed.ErrClosed) {
				err = errDraining
			} else if err != nil {
				err = cmp.Or(context.Cause(ctx), err)
			}
			if !yield(event, err) {
				return
			}
		}
	}
}

// whileAlive returns a context that also ends when draining is over.
func (s *Server) whileAlive(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(s.life, func() { cancel(errDraining) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}
