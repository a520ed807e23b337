package manual_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/internal/providertest"
	"github.com/troupe/troupe/test/internal/binary"
)

func TestMain(m *testing.M) { binary.Main(m) }

// shopkeeper stands in for a model and for the weather. It makes the first call that suits
// the question among the tools that it is offered, and then repeats the result.
func shopkeeper(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/v1/forecast" {
		fmt.Fprint(w, "asked for "+r.URL.Query().Encode())
		return
	}
	var request struct {
		Messages []providertest.Message
		Tools    []struct{ Function struct{ Name string } }
	}
	_ = json.NewDecoder(r.Body).Decode(&request)
	var offered []string
	for _, tool := range request.Tools {
		offered = append(offered, tool.Function.Name)
	}
	last := request.Messages[len(request.Messages)-1]
	delta := fmt.Sprintf(`{"content":%q}`, "Found: "+last.Content)
	for _, call := range [][3]string{
		{"helmet", "stock_Find", `{"product":"helmet"}`},
		{"helmet", "route_to_agent", `{"next_action_agent":"rides"}`},
		{"raining", "weather_now", `{"latitude":59.9,"longitude":10.7,"current":"precipitation"}`},
		{"chain", "route_to_agent", `{"next_action_agent":"repairs"}`},
		{"chain", "take_turn", `{"artifact":{"name":"Ada","fault":"chain"},"agenda":[{"title":"Confirm","resource":1}],"message":"Is that all?"}`},
		{"Sunday", "hours", `{"weekday":"Sunday"}`},
	} {
		if last.Role != "tool" && strings.Contains(request.Messages[1].Content, call[0]) && slices.Contains(offered, call[1]) {
			delta = fmt.Sprintf(`{"tool_calls":[{"function":{"name":%q,"arguments":%q}}]}`, call[1], call[2])
		}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":%s,\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n", delta)
}

// The tutorial's files are saved and its commands are run, in its own order.
func TestTutorial(t *testing.T) {
	providertest.ClearEnvironment()
	standIn := httptest.NewServer(http.HandlerFunc(shopkeeper))
	defer standIn.Close()
	bin, dir := t.TempDir(), t.TempDir()
	t.Setenv("PATH", strings.Join([]string{filepath.Dir(binary.Path(t)), bin, os.Getenv("PATH")}, string(os.PathListSeparator)))
	t.Setenv("OPENAI_BASE_URL", standIn.URL)
	t.Setenv("OPENAI_API_KEY", "test")
	var said strings.Builder
	run := func(dir, script string) {
		t.Helper()
		shell := exec.CommandContext(t.Context(), "bash", "-ec", script)
		shell.Dir = dir
		output, err := shell.CombinedOutput()
		if said.Write(output); err != nil {
			t.Fatalf("%s%v\n%s", script, err, output)
		}
	}

	text := strings.ReplaceAll(pages(t)["docs/tutorial.md"], `"https://api.open-meteo.com"`, `"`+standIn.URL+`"`)
	for _, block := range regexp.MustCompile("(?ms)^(?:`([^`\n]+)`\n\n)?```(\\w+)\n(.*?)^```$").FindAllStringSubmatch(text, -1) {
		if path := filepath.Join(dir, block[1]); block[1] != "" {
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(block[3]), 0o600)); err != nil {
				t.Fatal(err)
			}
		} else if block[2] == "sh" {
			run(dir, block[3])
		}
	}
	run(repository, fmt.Sprintf("go build -o %q %q", filepath.Join(bin, "app"), filepath.Join(dir, "app", "main.go")))
	run(filepath.Join(dir, "app"), "app")
	for _, want := range []string{
		"Found: Helmet: 49 euros", "asked for current=precipitation&latitude=59.9&longitude=10.7", "Is that all?", ",Ada,chain", "hours took", "Found: closed",
	} {
		agenttest.Contains(t, said.String(), want)
	}
}
