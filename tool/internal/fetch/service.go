package fetch

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

const (
	maxErrorBytes = 16 << 10
	maxQuoted     = 400
)

// Status returns a line such as "HTTP 404 Not Found".
func Status(code int) string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", code, http.StatusText(code)))
}

// A StatusError is a response with any status but 2xx.
type StatusError struct {
	Status int
	// Said is what a service gave as the reason, if anything.
	Said string
}

func (e *StatusError) Error() string {
	status := Status(e.Status)
	if e.Said == "" {
		return status
	}
	return status + ": " + e.Said
}

// JSON sends a request and decodes a reply of up to limit bytes. Errors never hold the key.
func JSON(client *http.Client, request *http.Request, key string, limit int, reply any) error {
	request.Header.Set("Accept", "application/json")
	if request.Body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := do(client, request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		refusal := &StatusError{Status: response.StatusCode}
		if body, err := read(response, maxErrorBytes); err == nil {
			refusal.Said = reason(body.Data, key)
		}
		return refusal
	}
	body, err := read(response, limit)
	switch {
	case err != nil:
		return err
	case body.Cut:
		return fmt.Errorf("the reply is larger than the limit of %d MiB", limit>>20)
	case json.Unmarshal(body.Data, reply) != nil:
		return fmt.Errorf("the reply is not the JSON of this API, so check the address: %s", reason(body.Data[:min(len(body.Data), maxErrorBytes)], key))
	}
	return nil
}

// reason finds the message in an error's body.
func reason(body []byte, key string) string {
	var known struct {
		Error  struct{ Message, Detail string }
		Detail struct{ Error string }
	}
	_ = json.Unmarshal(body, &known) // any other shape is quoted whole
	text := cmp.Or(known.Error.Message, known.Error.Detail, known.Detail.Error, string(body))
	if key != "" {
		text = strings.ReplaceAll(text, key, "[key]")
	}
	return Line(text, maxQuoted)
}
