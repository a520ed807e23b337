package conformance_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/anthropic"
	"github.com/troupe/troupe/model/gemini"
	"github.com/troupe/troupe/model/openai"
)

const environmentKey = "key-of-the-environment"

var keyReaders = []struct {
	key, address string
	connect      func(address string, client *http.Client) troupe.Model
}{
	{"OPENAI_API_KEY", "OPENAI_BASE_URL", func(address string, client *http.Client) troupe.Model {
		return openai.New("m", openai.WithBaseURL(address), openai.WithHTTPClient(client))
	}},
	{"ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", connectAnthropic},
	{"ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", connectAnthropic},
	{"GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL", connectGemini},
	{"GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", connectGemini},
}

func connectAnthropic(address string, client *http.Client) troupe.Model {
	return anthropic.New("m", anthropic.WithBaseURL(address), anthropic.WithHTTPClient(client))
}

func connectGemini(address string, client *http.Client) troupe.Model {
	return gemini.New("m", gemini.WithBaseURL(address), gemini.WithHTTPClient(client))
}

func TestTheEnvironmentsKeyGoesOnlyToTheEnvironmentsAddress(t *testing.T) {
	sawKey := make(chan bool, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sawKey <- strings.Contains(fmt.Sprint(r.URL, r.Header), environmentKey)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	moved := httptest.NewServer(http.RedirectHandler(server.URL, http.StatusTemporaryRedirect))
	defer moved.Close()
	follows := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return nil }}
	defer follows.CloseIdleConnections()

	for _, reader := range keyReaders {
		for _, other := range keyReaders {
			t.Setenv(other.key, "")
		}
		t.Setenv(reader.key, environmentKey)
		for _, c := range []struct {
			name, environment, given string
			sent                     bool
			remedy                   string
		}{
			{"not the maker's", "", server.URL, false, "WithAPIKey"},
			{"another port", moved.URL, server.URL, false, "WithAPIKey"},
			{"another path", server.URL + "/ours", server.URL + "/theirs", false, "WithAPIKey"},
			{"a redirect", moved.URL, "", false, ""},
			{"the environment's", server.URL, "", true, reader.key},
			{"the environment's, spelled out", server.URL, server.URL + "/v1/", true, reader.key},
		} {
			t.Setenv(reader.address, c.environment)
			request := &troupe.Request{Messages: []troupe.Message{troupe.User("Hi")}}
			_, err := troupe.Collect(reader.connect(c.given, follows).Generate(t.Context(), request))
			if len(sawKey) == 0 {
				t.Fatalf("%s, %s: nothing was sent: %v", reader.key, c.name, err)
			}
			if sent := <-sawKey; sent != c.sent || !strings.Contains(fmt.Sprint(err), c.remedy) {
				t.Errorf("%s, %s: sent is %t, and the error %v", reader.key, c.name, sent, err)
			}
		}
	}
}
