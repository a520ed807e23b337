package local

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/troupe/troupe/model/local/internal/hub/hubtest"
)

const (
	readyRepo = "ggml-org/SmolLM3-3B-GGUF"
	worseRepo = "Qwen/Qwen3-0.6B-GGUF"

	plainCPU, vectorCPU = "SSE3 = 1 |", "SSE3 = 1 | SSSE3 = 1 | AVX2 = 1 |"
)

// onCPU has the stand-in say that it has no GPU.
func onCPU(t *testing.T, features string, mebibytes int) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in needs a FIFO to wait for")
	}
	t.Setenv("LOCAL_TEST_REPORT", fmt.Sprintf(" - CPU : any (%d MiB, 1 MiB free)\nsystem_info: n_threads = 1 | CPU : %s", mebibytes, features))
}

func hubOfDefaults(t *testing.T) *hubtest.Hub {
	content := tinyGGUF(t)
	return hubtest.Start(t, hubtest.Repos{
		readyRepo: {"SmolLM3-Q4_K_M.gguf": content, "SmolLM3-Q8_0.gguf": content}, worseRepo: {"worse.gguf": content},
	})
}

func wantDefault(t *testing.T, want string) {
	t.Helper()
	if got := filepath.Base(ask(t, open(t, ""), saying("hi")).flag("--model")); got != want {
		t.Errorf("loaded %s, want %s", got, want)
	}
}

func TestDefaultSuitsTheBuildAndTheMemory(t *testing.T) {
	hubOfDefaults(t)
	onCPU(t, vectorCPU, 1024)
	wantLine(t, open(t, "").Start(t.Context()), "no default model fits in 1.1 GB")
	onCPU(t, vectorCPU, 2048)
	wantDefault(t, "worse.gguf")
	onCPU(t, plainCPU, 8192)
	wantDefault(t, "SmolLM3-Q8_0.gguf")
	onCPU(t, vectorCPU, 8192)
	wantDefault(t, "SmolLM3-Q4_K_M.gguf")
}

func TestAWorseDefaultIsKeptOnlyWhileTheHubHasNoBetter(t *testing.T) {
	hub := hubOfDefaults(t)
	must(t, open(t, worseRepo).Start(t.Context()))
	if downloads, err := New("").Check(); err != nil || !strings.Contains(fmt.Sprint(downloads), readyRepo) {
		t.Errorf("Check = %v, %v", downloads, err)
	}
	var asked atomic.Int32
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1) == 1 {
			<-r.Context().Done()
		}
		w.WriteHeader(http.StatusForbidden)
	}))
	defer down.Close()
	wantAsked := func(want int32, model string) {
		t.Helper()
		if wantDefault(t, model); asked.Load() != want {
			t.Errorf("the hub was asked %d times, want %d", asked.Load(), want)
		}
	}
	t.Setenv("HF_ENDPOINT", down.URL)
	t.Setenv("HF_HUB_OFFLINE", "1")
	wantAsked(0, "worse.gguf")
	t.Setenv("HF_HUB_OFFLINE", "")
	wantAsked(1, "worse.gguf") // it does not answer
	wantAsked(1, "worse.gguf")
	note := filepath.Join(os.Getenv("TROUPE_CACHE"), "models", "default.postponed")
	must(t, os.Chtimes(note, time.Time{}, time.Now().Add(-25*time.Hour)))
	wantAsked(4, "worse.gguf") // it refuses three repositories

	t.Setenv("HF_ENDPOINT", hub.URL)
	wantDefault(t, "SmolLM3-Q4_K_M.gguf")
	must(t, os.Remove(note))
	t.Setenv("HF_ENDPOINT", down.URL)
	wantAsked(4, "SmolLM3-Q4_K_M.gguf")
}

func TestAnUpgradeSaysHowToKeepTheOldDefault(t *testing.T) {
	hubOfDefaults(t)
	must(t, open(t, worseRepo).Start(t.Context()))
	var progress strings.Builder
	must(t, open(t, "", WithProgress(&progress)).Start(t.Context()))
	if before, _, _ := strings.Cut(progress.String(), "Downloading"); !strings.Contains(before, "local/"+worseRepo) {
		t.Errorf("the progress is %q", &progress)
	}
}

func TestACachedDefaultThatSeemsTooLargeIsTheLastResort(t *testing.T) {
	hubOfDefaults(t)
	must(t, open(t, readyRepo+":Q8_0").Start(t.Context()))
	onCPU(t, vectorCPU, 2048)
	t.Setenv("HF_HUB_OFFLINE", "1")
	wantDefault(t, "SmolLM3-Q8_0.gguf")
}
