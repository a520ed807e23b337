package openai_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/model/openai"
)

func embedderAt(t *testing.T, model string, answer func(w http.ResponseWriter, inputs []string)) troupe.Embedder {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Model string
			Input []string
		}
		_ = json.NewDecoder(r.Body).Decode(&request)
		if got := r.URL.String() + " " + r.Header.Get("Authorization") + " " + request.Model; got != "/v1/embeddings?api-version=1 Bearer key "+model {
			t.Errorf("got %s", got)
		}
		answer(w, request.Input)
	}))
	t.Cleanup(server.Close)
	return openai.NewEmbedder(model, openai.WithBaseURL(server.URL+"/v1?api-version=1"), openai.WithAPIKey("key"))
}

// lengths gives each text its length as a vector, last text first.
func lengths(w http.ResponseWriter, inputs []string) {
	var items []string
	for i, text := range slices.Backward(inputs) {
		items = append(items, fmt.Sprintf(`{"index":%d,"embedding":[%d]}`, i, len(text)))
	}
	fmt.Fprintf(w, `{"data":[%s]}`, strings.Join(items, ","))
}

func TestEmbeddingsComeInOrderThroughBatchesAndARateLimit(t *testing.T) {
	var sizes []int
	embedder := embedderAt(t, "m", func(w http.ResponseWriter, inputs []string) {
		if sizes = append(sizes, len(inputs)); len(sizes) == 2 {
			w.Header().Set("Retry-After-Ms", "1")
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		lengths(w, inputs)
	})
	texts, want := []string{"", strings.Repeat("€", 9000)}, [][]float32{{1}, {7998}}
	for n := 1; n <= 40; n++ {
		texts, want = append(texts, strings.Repeat("a", n)), append(want, []float32{float32(n)})
	}
	vectors, err := embedder.Embed(t.Context(), troupe.DocumentText, texts)
	agenttest.Equal(t, err, nil)
	agenttest.Equal(t, vectors, want)
	agenttest.Equal(t, sizes, []int{32, 10, 10})
}

func TestOnlyTheTextThatIsTooLongIsCut(t *testing.T) {
	embedder := embedderAt(t, "intfloat/e5-small-v2", func(w http.ResponseWriter, inputs []string) {
		if slices.ContainsFunc(inputs, func(text string) bool { return len(text) > 500 }) {
			http.Error(w, `{"error":{"message":"This model's maximum context length is 512 tokens."}}`, http.StatusBadRequest)
			return
		}
		lengths(w, inputs)
	})
	vectors, err := embedder.Embed(t.Context(), troupe.QueryText, []string{strings.Repeat("a", 400), strings.Repeat("a", 593)})
	agenttest.Equal(t, err, nil)
	agenttest.Equal(t, vectors, [][]float32{{float32(len("query: ")) + 400}, {300}})
}

func TestAnAnswerWithoutEachVectorIsAnError(t *testing.T) {
	for answer, want := range map[string]string{
		`{"data":[{"embedding":[1]}]}`:                                       "one vector for each",
		`{"data":[{"index":1,"embedding":[1]},{"index":1,"embedding":[1]}]}`: "one vector for each",
		`{"data":[{"embedding":[1]},{"embedding":[1,2]}]}`:                   "of 1 and of 2 numbers",
		`{"error":{"message":"no embeddings here"}}`:                         "no embeddings here",
		`<html>Sign in</html>`:                                               "not a model's reply",
	} {
		embedder := embedderAt(t, "m", func(w http.ResponseWriter, _ []string) { fmt.Fprint(w, answer) })
		_, err := embedder.Embed(t.Context(), troupe.QueryText, []string{"a", "b"})
		agenttest.Contains(t, fmt.Sprint(err), want)
	}
}
