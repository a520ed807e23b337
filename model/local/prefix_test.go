package local

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/local/internal/llama"
)

// theSlot is the stand-in's KV cache, in which a byte is a token.
var theSlot struct {
	sync.Mutex
	prompt, restored string
}

// read puts a prompt in the slot, and returns what was restored from disk.
func read(w http.ResponseWriter, prompt string, progress bool) string {
	theSlot.Lock()
	defer theSlot.Unlock()
	cached := 0
	for cached < min(len(prompt), len(theSlot.prompt)) && prompt[cached] == theSlot.prompt[cached] {
		cached++
	}
	if theSlot.prompt = prompt; progress {
		send(w, fmt.Sprintf(`{"content":%%s,"prompt_progress":{"total":%d,"cache":%d,"processed":%[2]d}}`, len(prompt), cached), "")
	}
	return theSlot.restored
}

func (e echo) slot(w http.ResponseWriter, r *http.Request) {
	theSlot.Lock()
	defer theSlot.Unlock()
	var request struct{ Filename string }
	_ = json.NewDecoder(r.Body).Decode(&request)
	path := filepath.Join(e.flag("--slot-save-path"), request.Filename)
	if r.FormValue("action") == "save" {
		_ = os.WriteFile(path, []byte(theSlot.prompt), 0o644)
	} else if saved, _ := os.ReadFile(path); len(saved) > 0 {
		theSlot.prompt, theSlot.restored = string(saved), string(saved)
	} else {
		w.WriteHeader(http.StatusBadRequest)
	}
	_, _ = fmt.Fprint(w, `{"n_saved":30,"n_written":1}`)
}

// runOnce answers inputs in one conversation, as one process would, and returns the last reply.
func runOnce(t *testing.T, m *Model, instruction troupe.Prompt, inputs ...troupe.Input) (e echo) {
	t.Helper()
	runner := troupe.NewRunner(&troupe.Assistant{Name: "a", Model: m, Instruction: instruction})
	for event, err := range runner.Send(t.Context(), "c", inputs...) {
		if must(t, err); event.IsAnswer() {
			must(t, json.NewDecoder(hex.NewDecoder(strings.NewReader(event.Text))).Decode(&e))
		}
	}
	must(t, m.Close())
	return e
}

func savedPrefixes() []string {
	files, _ := filepath.Glob(filepath.Join(os.Getenv("TROUPE_CACHE"), "prompts", "*"))
	return files
}

func TestTheNextProcessDoesNotReadTheInstructionAgain(t *testing.T) {
	path := standIn(t)
	onCPU(t, vectorCPU, 8192)
	const prefix = "(system)Do this.\n(user)"
	wantRestored := func(when, want string, options ...Option) {
		t.Helper()
		if got := runOnce(t, open(t, path, options...), troupe.Text("Do this."), troupe.User("hi")).Restored; got != want {
			t.Errorf("%s, it restored %q", when, got)
		}
	}
	wantRestored("at first", "")
	wantRestored("the second time", prefix)
	file := savedPrefixes()[0]
	if stat, _ := os.Stat(filepath.Dir(file)); stat.Mode().Perm() != 0o700 {
		t.Errorf("the folder's mode is %v", stat.Mode())
	}
	must(t, os.Truncate(file, 0))
	wantRestored("from a damaged file", "")
	wantRestored("after the damage", prefix)

	wantRestored("with another window", "", WithContextSize(512))
	must(t, os.Chtimes(path, time.Time{}, time.Now().Add(time.Hour)))
	wantRestored("for another model", "")
	onCPU(t, plainCPU, 8192)
	wantRestored("for another build", "")
	t.Setenv("LLAMA_ARG_ROPE_SCALE", "2")
	wantRestored("with other settings", "")

	old, huge := file+".killed", file+".huge"
	must(t, os.WriteFile(old, nil, 0o600))
	must(t, os.Chtimes(old, time.Time{}, time.Now().AddDate(0, 0, -8)))
	must(t, os.WriteFile(huge, nil, 0o600))
	must(t, os.Truncate(huge, 3<<30))
	wantRestored("beside files to remove", prefix)
	if files := savedPrefixes(); len(files) != 5 {
		t.Errorf("kept %v", files)
	}
}

func TestNothingOfTheUsersIsKeptOnDisk(t *testing.T) {
	path := standIn(t)
	onCPU(t, vectorCPU, 8192)
	runOnce(t, open(t, path), func(_ context.Context, turn *troupe.Turn) (string, error) {
		return "Greet " + strings.ToUpper(turn.State()["name"]), nil
	}, troupe.SetState(troupe.State{"name": "Ada"}), troupe.User("hi"))
	runOnce(t, open(t, path), func(_ context.Context, turn *troupe.Turn) (string, error) {
		return "Answer: " + turn.History()[0].Text, nil
	}, troupe.User("I am Ada."))
	m, request := open(t, path), saying("hi")
	request.Instruction = []troupe.Section{{Source: "instruction", Text: "Greet Ada."}}
	ask(t, m, request)
	must(t, m.Close())
	if files := savedPrefixes(); len(files) > 0 {
		t.Errorf("kept %v", files)
	}
}

func TestStatusLeavesNoTraceOnATerminal(t *testing.T) {
	path, long := standIn(t), saying(strings.Repeat("a", 82))
	var shown strings.Builder
	if ask(t, open(t, path, WithProgress(&shown)), long); strings.Contains(shown.String(), "\r") {
		t.Errorf("a pipe got %q", &shown)
	}
	m := open(t, path)
	shown.Reset()
	m.settings.status = &llama.Status{Writer: &shown, Terminal: true}
	ask(t, m, long)
	const reading = "Reading the prompt: 0 of 100 tokens"
	erased := "\r" + reading + "\r\r" + strings.Repeat(" ", len(reading)) + "\r"
	if got := shown.String(); !strings.HasPrefix(got, "\rLoading the model") || !strings.HasSuffix(got, erased) {
		t.Errorf("the terminal got %q", got)
	}
}
