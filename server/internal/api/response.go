package api

import (
	"bufio"
	"encoding/json"
	"net/http"
	"time"
)

// The media types that several routes use.
const (
	JSON        = "application/json"
	ProblemJSON = "application/problem+json"
	EventStream = "text/event-stream"
	Form        = "multipart/form-data"
)

// writeTimeout is how long a caller may leave a write unread.
const writeTimeout = 30 * time.Second

// A Response knows its status, and gives up on a caller who does not read.
type Response struct {
	http.ResponseWriter
	// Status is 0 until the header is written.
	Status int
}

// WriteHeader implements [http.ResponseWriter].
func (w *Response) WriteHeader(status int) {
	if w.Status == 0 {
		w.Status = status
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *Response) Write(data []byte) (written int, err error) {
	if w.Status == 0 {
		w.Status = http.StatusOK
	}
	for n := 0; written < len(data) && err == nil; written += n {
		w.allowWrite()
		n, err = w.ResponseWriter.Write(data[written:min(written+256<<10, len(data))])
	}
	return written, err
}

func (w *Response) allowWrite() {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(writeTimeout)) // a test's recorder has none
}

// FlushError is for [http.ResponseController].
func (w *Response) FlushError() error {
	w.allowWrite()
	return http.NewResponseController(w.ResponseWriter).Flush()
}

// Unwrap is for [http.ResponseController].
func (w *Response) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// Buffered is for a body that is written in many pieces. Until it fills, a failure can still have a status.
func (w *Response) Buffered() *bufio.Writer { return bufio.NewWriterSize(w, 32<<10) }

// JSON writes a whole response. If that fails, nobody is left to tell.
func (w *Response) JSON(status int, mediaType string, body any) {
	w.Header().Set("Content-Type", mediaType)
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body)
}
