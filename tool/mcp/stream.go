package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/troupe/troupe/internal/jsonx"
)

// readBody finds the messages in a body of events or of JSON, whatever its Content-Type. It gives
// control the fields that the SDK needs, as an event: those to resume by, and an older server's
// endpoint. skip gets what stands in the place of a message. Either may be nil.
func readBody(source io.Reader, take func(reading), skip func(text []byte), control func(event string)) (err error) {
	var event string // the present one's name
	messages := &splitter{take: take, skip: func(text []byte) {
		if skip != nil && (event == "" || event == "message" || event == "error") {
			skip(text)
		}
	}}
	var fields strings.Builder
	var inEvent, inLine bool
	var sink io.Writer
	for lines := bufio.NewReader(source); err == nil; {
		var line []byte
		line, err = lines.ReadSlice('\n')
		if !inLine {
			line = bytes.TrimPrefix(line, []byte("\ufeff"))
			name, value, isField := bytes.Cut(line, []byte(":"))
			switch sink = messages; {
			case inEvent && err == nil && len(bytes.TrimSpace(line)) == 0:
				if messages.flush(); fields.Len() > 0 && control != nil {
					control(fields.String() + "\n")
				}
				fields.Reset()
				inEvent, event = false, ""
			case !isField:
			case string(name) == "event":
				if sink, inEvent, event = io.Discard, true, string(bytes.TrimSpace(value)); event == "endpoint" {
					sink = &fields
				}
			case string(name) == "id", string(name) == "retry", string(name) == "data" && event == "endpoint":
				sink, inEvent = &fields, true
			case string(name) == "data":
				line, inEvent = bytes.TrimPrefix(value, []byte(" ")), true
			case len(name) == 0:
				sink = io.Discard
			}
		}
		if _, err := sink.Write(line); err != nil || fields.Len() > maxConfigBytes {
			return errTooLarge
		}
		if inLine = errors.Is(err, bufio.ErrBufferFull); inLine {
			err = nil
		}
	}
	if messages.flush(); errors.Is(err, io.EOF) {
		err = nil
	}
	return err
}

// asEvents replaces a response's body with the events that write makes, which are all that the SDK reads.
func asEvents(response *http.Response, write func(source io.ReadCloser, sink io.Writer)) {
	source := response.Body
	stream, sink := io.Pipe()
	response.Header.Set("Content-Type", "text/event-stream")
	response.Body = body{stream, func() error { return errors.Join(stream.Close(), source.Close()) }}
	go func() {
		defer sink.Close()
		write(source, sink)
	}()
}

// writeEvent ignores a reader that has gone: that closes the source too.
func writeEvent(sink io.Writer, message jsonrpc.Message) {
	if data, err := jsonrpc.EncodeMessage(message); err == nil {
		_, _ = fmt.Fprintf(sink, "data: %s\n\n", data)
	}
}

// relayAnswer copies the body that answers the request id, and ends it in a response unless it can be resumed.
func (r *remote) relayAnswer(source io.ReadCloser, sink io.Writer, id jsonrpc.ID, x *exchange, resumable bool) {
	answered, why := false, "the server's answer holds no result"
	answer := func(response *jsonrpc.Response) {
		response.ID, answered = id, true
		x.note(func() { x.response = response })
		writeEvent(sink, response)
	}
	// A stream may stay open after a sentence that was its answer. One word is a sign of life.
	var stalled atomic.Bool
	stall := time.AfterFunc(math.MaxInt64, func() {
		stalled.Store(true)
		_ = source.Close()
	})
	defer stall.Stop()
	var skipped []byte
	skip := func(text []byte) {
		if room := maxQuotedBytes - len(skipped); room > 0 {
			skipped = append(append(skipped, text[:min(len(text), room)]...), '\n')
		}
		if isUnwrappedAnswer(text) {
			stall.Reset(doubtGrace)
		} else if trimmed := bytes.TrimSpace(text); (!json.Valid(text) || trimmed[0] == '"') && bytes.ContainsAny(trimmed, " {<") {
			stall.Reset(lineStall)
		}
	}
	err := readBody(source, func(read reading) {
		stall.Stop()
		switch response, ok := read.Message.(*jsonrpc.Response); {
		case answered, r.session.tookProgress(read.Message):
		case !ok:
			writeEvent(sink, read.Message)
		case response.ID == id || !response.ID.IsValid() || response.Error != nil:
			answer(response)
		default: // It may be another client's.
			why, resumable = "the server answered with the id of another request", false
		}
	}, skip, func(event string) {
		resumable = resumable || strings.HasPrefix(event, "id:") || strings.Contains(event, "\nid:")
		_, _ = io.WriteString(sink, event)
	})
	switch {
	case answered:
	case errors.Is(err, errTooLarge):
		answer(&jsonrpc.Response{Error: badAnswer{why: err.Error()}})
	case resumable && skipped == nil:
	case err != nil && !stalled.Load():
		answer(&jsonrpc.Response{Error: badAnswer{"the server's answer broke off", string(skipped)}})
	default:
		answer(&jsonrpc.Response{Error: badAnswer{why, string(skipped)}})
	}
}

// isUnwrappedAnswer tells an error or a result that lacks its JSON-RPC envelope from a sign of life.
func isUnwrappedAnswer(text []byte) bool {
	v, _ := jsonx.Parse(text) // absent if it is no JSON
	return slices.ContainsFunc(v.Members, func(m jsonx.Member) bool {
		switch name, value := strings.ToLower(m.Name), m.Value.String(); name {
		case "error", "errors", "detail", "result", "content":
			return !slices.Contains([]string{"null", "false", `""`, "{}", "[]"}, value)
		case "type", "status", "event":
			return value == `"error"`
		}
		return false
	}) || v.Has("code") && v.Has("message")
}
