package gemini_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/model/gemini"
)

func TestEmbedderSaysWhatATextIsFor(t *testing.T) {
	var got string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got = fmt.Sprintf("%s %s %s", r.URL, r.Header.Get("X-Goog-Api-Key"), body)
		fmt.Fprint(w, `{"embeddings":[{"values":[0.5,1]}]}`)
	}))
	defer server.Close()
	embedder := gemini.NewEmbedder("e", gemini.WithBaseURL(server.URL), gemini.WithAPIKey("key"))
	for kind, task := range map[troupe.TextKind]string{troupe.QueryText: "RETRIEVAL_QUERY", troupe.DocumentText: "RETRIEVAL_DOCUMENT"} {
		vectors, err := embedder.Embed(t.Context(), kind, []string{"hi"})
		agenttest.Equal(t, err, nil)
		agenttest.Equal(t, vectors, [][]float32{{0.5, 1}})
		agenttest.Equal(t, got, `/v1beta/models/e:batchEmbedContents key {"requests":[{"model":"models/e","taskType":"`+task+`","content":{"parts":[{"text":"hi"}]}}]}`)
	}
}
