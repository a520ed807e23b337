//go:build linux

package cluster

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strconv"
	"strings"

	"github.com/troupe/troupe"
)

const conversations = "/api/conversations"

// A refusal is a response with another status than the one wanted.
type refusal struct {
	status           int
	retryAfter, body string
}

func (r refusal) Error() string { return fmt.Sprintf("status %d: %s", r.status, r.body) }

func isUnavailable(err error) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && r.status == http.StatusServiceUnavailable && r.retryAfter != ""
}

// open takes a route such as "GET /healthz", and headers as names and values.
func (n *node) open(ctx context.Context, route, body string, want int, headers ...string) (io.ReadCloser, error) {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(ctx, method, n.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.GetBody = nil // or net/http would repeat a request with a key, unseen
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := n.client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != want {
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		return nil, refusal{response.StatusCode, response.Header.Get("Retry-After"), string(bytes.TrimSpace(text))}
	}
	return response.Body, nil
}

func (n *node) fetch(ctx context.Context, route, body string, want int, headers ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	response, err := n.open(ctx, route, body, want, headers...)
	if err != nil {
		return nil, err
	}
	defer response.Close()
	return io.ReadAll(response)
}

func decode[T any](body []byte, err error) (value T, _ error) {
	if err == nil {
		err = json.Unmarshal(body, &value)
	}
	return value, err
}

func (n *node) ready(ctx context.Context) error {
	_, err := n.fetch(ctx, "GET /healthz?ready", "", http.StatusOK)
	return err
}

func (n *node) create(ctx context.Context, key string) (id string, err error) {
	c, err := decode[troupe.Conversation](n.fetch(ctx, "POST "+conversations, "{}", http.StatusCreated, "Idempotency-Key", key))
	return c.ID, err
}

// send makes a message's first word, which is its name, its key too.
func (n *node) send(ctx context.Context, id, text string) (seq int64, err error) {
	receipt, err := decode[struct{ Seq int64 }](n.fetch(ctx, "POST "+conversations+"/"+id+"/messages",
		fmt.Sprintf(`{"text": %q}`, text), http.StatusAccepted, "Idempotency-Key", nameOf(text)))
	return receipt.Seq, err
}

func nameOf(message string) string {
	name, _, _ := strings.Cut(message, " ")
	return name
}

func (n *node) events(ctx context.Context, id string) (log []troupe.Event, err error) {
	type page struct {
		Events []troupe.Event
		More   bool
	}
	for next := (page{More: true}); next.More && err == nil; log = append(log, next.Events...) {
		next, err = decode[page](n.fetch(ctx, fmt.Sprintf("GET %s/%s/events?after=%d", conversations, id, len(log)), "", http.StatusOK))
	}
	return log, err
}

// settled returns a conversation's log once it has no work left.
func (n *node) settled(ctx context.Context, id string) (log []troupe.Event, err error) {
	err = persist(func() error {
		if log, err = n.events(ctx, id); err == nil && troupe.StatusOf(log) == troupe.StatusRunning {
			return fmt.Errorf("%s is running:\n%s", id, show(log))
		}
		return err
	})
	return log, err
}

var errWrongID = errors.New("an event's id is not its seq")

// listen returns once the stream is open. The stream ends with an error, and is closed with ctx.
func (n *node) listen(ctx context.Context, id string, after int64) (iter.Seq2[troupe.Event, error], error) {
	body, err := n.open(ctx, "GET "+conversations+"/"+id+"/events", "", http.StatusOK,
		"Accept", "text/event-stream", "Last-Event-ID", strconv.FormatInt(after, 10))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { body.Close() })
	lines := bufio.NewReader(body)
	return func(yield func(troupe.Event, error) bool) {
		for {
			if event, err := readEvent(lines); !yield(event, err) || err != nil {
				return
			}
		}
	}, nil
}

// readEvent drops an event that is cut short, as a browser does.
func readEvent(lines *bufio.Reader) (event troupe.Event, err error) {
	id, data := "0", ""
	for {
		line, err := lines.ReadString('\n')
		if err != nil {
			return event, err
		}
		switch field, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": "); {
		case field == "id":
			id = value
		case field == "data":
			data = value
		case line == "\n" && data != "":
			if err = event.UnmarshalJSON([]byte(data)); err == nil && id != strconv.FormatInt(event.Seq, 10) {
				err = fmt.Errorf("%w: %s for %s", errWrongID, id, data)
			}
			return event, err
		}
	}
}

// A hearing is what a listener got of one turn.
type hearing struct {
	stored []troupe.Event
	// draft joins the deltas since the last reset, and answer is the stored message.
	draft, answer string
}

// hearTurn reads up to the end of a turn, which must be done. It calls onDelta for each delta.
func hearTurn(stream iter.Seq2[troupe.Event, error], onDelta func()) (h hearing, _ error) {
	for event, err := range stream {
		if event.Seq > 0 {
			h.stored = append(h.stored, event)
		}
		switch {
		case err != nil:
			return h, err
		case event.Type == troupe.EventDelta:
			h.draft += event.Text
			onDelta()
		case event.Type == troupe.EventReset:
			h.draft = ""
		case event.Type == troupe.EventNotice:
			return h, errors.New("a notice: " + event.Text)
		case event.IsAnswer():
			h.answer = event.Text
		case event.Type == troupe.EventTurnEnd && event.Status != troupe.StatusDone:
			return h, fmt.Errorf("the turn ended as %s: %s", event.Status, event.Text)
		case event.Type == troupe.EventTurnEnd:
			return h, nil
		}
	}
	return h, io.ErrUnexpectedEOF
}

func (n *node) metric(ctx context.Context, name string) (float64, error) {
	text, err := n.fetch(ctx, "GET /metrics", "", http.StatusOK)
	if err != nil {
		return 0, err
	}
	return numberAfter(text, "\n"+name+" ")
}

func numberAfter(text []byte, label string) (number float64, err error) {
	_, rest, _ := bytes.Cut(text, []byte(label))
	if _, err := fmt.Sscan(string(rest), &number); err != nil {
		return 0, fmt.Errorf("no number after %q: %w", label, err)
	}
	return number, nil
}

func show(log []troupe.Event) string {
	var lines strings.Builder
	for _, event := range log {
		text, _ := event.MarshalJSON()
		fmt.Fprintf(&lines, "%.260s\n", text)
	}
	return lines.String()
}
