package httpreq

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe"
)

func TestOnlyAChangeWithNoAnswerHasAnUnknownOutcome(t *testing.T) {
	tool := newTool(t, Config{Timeout: time.Second, BaseAddress: serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch _, _ = io.Copy(io.Discard, r.Body); r.URL.Path {
		case "/drop":
			panic(http.ErrAbortHandler)
		case "/slow":
			<-r.Context().Done()
		case "/half":
			w.Header().Set("Content-Length", "100")
		case "/moved":
			http.Redirect(w, r, "/half", http.StatusSeeOther)
		case "/gateway":
			w.WriteHeader(http.StatusGatewayTimeout)
		case "/crash":
			w.WriteHeader(http.StatusInternalServerError)
		case "/refuse/busy":
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			w.WriteHeader(http.StatusConflict)
		}
	})})
	for _, path := range []string{"drop", "slow", "half", "moved", "gateway", "crash", "refuse", "refuse/busy"} {
		for _, method := range []string{"GET", "POST"} {
			_, err := call(t.Context(), tool, method, path, "")
			if want := method == "POST" && !strings.HasPrefix(path, "refuse"); err == nil || errors.Is(err, troupe.ErrUnknownOutcome) != want {
				t.Errorf("%s %s: %v", method, path, err)
			}
		}
	}
}

func TestAnEchoedHeaderIsMaskedWhereTheResponseIsCut(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "you sent ", r.Header.Get("X-Api-Key")) })
	tool := newTool(t, Config{BaseAddress: address, Headers: map[string]string{"X-Api-Key": "Hh31-0123456789"}, MaxResponseBytes: 20})
	if got, err := call(t.Context(), tool, "GET", "a", ""); err != nil || !strings.HasPrefix(got, "you sent [redacted]\n[The response was cut") {
		t.Errorf("got %q, %v", got, err)
	}
}
