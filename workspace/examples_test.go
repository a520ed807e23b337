package workspace_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/agenttest"
)

func deskWith(settings string) files {
	return files{
		"troupe.yaml":       "agent: desk\n" + settings,
		"agents/desk.md":    "---\ntype: router\nagents: [orders, repairs]\n---\n",
		"agents/orders.md":  "---\nexamples: [track parcel, parcel late]\n---\n",
		"agents/repairs.md": "---\nexamples: brakes squeak\n---\n",
	}
}

func TestARouterUsesTheNamedEmbedderAndKeepsItsVectorsThroughAReload(t *testing.T) {
	t.Setenv("TROUPE_CACHE", t.TempDir())
	var times atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input []string }
		if _ = json.NewDecoder(r.Body).Decode(&request); slices.Contains(request.Input, "track parcel") {
			times.Add(1)
		}
		vectors, _ := agenttest.Words(0).Embed(r.Context(), troupe.QueryText, request.Input)
		var data []map[string][]float32
		for _, vector := range vectors {
			data = append(data, map[string][]float32{"embedding": vector})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
	}))
	defer server.Close()
	requests := serveModel(t, `{"content":"Soon."}`, `{"content":"Oil it."}`)
	ws := load(t, deskWith("embeddings: mine/small\nproviders: {mine: {baseUrl: "+server.URL+"}}"))
	wantProblems(t, ws)
	desk, err := ws.Agent("")
	equal(t, err, nil)
	equal(t, agenttest.New(t, desk).Say("parcel late"), "orders: Soon.")
	equal(t, os.WriteFile("agents/repairs.md", []byte("---\nexamples: [chain is rusty]\n---\n"), 0o600), nil)
	equal(t, agenttest.New(t, desk).Say("rusty chain"), "repairs: Oil it.")
	equal(t, []int{len(requests()), int(times.Load())}, []int{2, 1})
}

func TestOnlyALocalModelGetsAnEmbedderUnasked(t *testing.T) {
	t.Setenv("TROUPE_CACHE", t.TempDir())
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	t.Setenv("HF_HUB_OFFLINE", "")
	const downloads = "to route by examples, the first turn downloads sentence-transformers/all-MiniLM-L6-v2"
	for settings, want := range map[string]string{
		"model: local": downloads, "model: ollama/m\nembeddings: local": downloads,
		"model: ollama/m":                      "its model reads the agents' examples",
		"model: local\nembeddings: openai/big": "it cannot route by examples, and will ask its model: model openai/big has no API key",
		"model: local\nembeddings: None":       "", "model: local\nembeddings: nothing": "", "model: local\nembedings: none": "",
	} {
		got := ""
		for _, finding := range load(t, deskWith(settings)).Checkup("").Findings {
			if finding.Subject == "desk" {
				got = fmt.Sprintf("%.*s", max(len(want), 10), finding.Message)
			}
		}
		equal(t, settings+": "+got, settings+": "+want)
	}
}

func TestSlipsInExamplesAndEmbeddingsAreNamed(t *testing.T) {
	all := deskWith("embeddings: anthropic/big")
	all["agents/orders.md"] = "---\nexamples:\n- track parcel\n- Note: it is late\n---\n"
	all["agents/repairs.md"] = "---\nexample: [brakes]\n---\n"
	wantProblems(t, load(t, all),
		"warning agents/orders.md:4: this example is left out",
		`warning agents/repairs.md:2: ignored, as troupe has no such setting for this agent: example (did you mean "examples"?)`,
		"error troupe.yaml:2: anthropic has no embedding models")
}
