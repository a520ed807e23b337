package hub

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/model/local/internal/hub/hubtest"
)

func client(t *testing.T) *Client {
	t.Helper()
	c, err := FromEnv(io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func fetch(t *testing.T, repo string, names ...string) error {
	snapshot, err := client(t).Latest(t.Context(), repo)
	if err != nil {
		return err
	}
	return snapshot.Fetch(t.Context(), names...)
}

func TestFetchFillsTheHubsCacheLayout(t *testing.T) {
	server := hubtest.Start(t, hubtest.Repos{"o/r": {"a.json": "{}", "b.bin": "b", "c.bin": "c", "q4/model #1.gguf": "weights"}})
	for range 2 {
		if err := fetch(t, "o/r", "a.json", "q4/model #1.gguf"); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string]string{
		"refs/main": hubtest.Commit,
		"blobs/9e26dfeeb6e641a33dae4961196235bdb965b21b":          "{}", // as git hash-object gives
		fmt.Sprintf("blobs/%x", sha256.Sum256([]byte("weights"))): "weights",
		"snapshots/" + hubtest.Commit + "/q4/model #1.gguf":       "weights",
	} {
		if got, err := os.ReadFile(filepath.Join(os.Getenv("HF_HOME"), "hub", "models--o--r", name)); string(got) != want {
			t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
		}
	}
	want := []string{"a.json", "q4/model #1.gguf"}
	if got := server.Downloads(); !slices.Equal(got, want) {
		t.Errorf("downloaded %q, want each once", got)
	}
	if cached := client(t).Cached("o/r"); len(cached) != 1 || !slices.Equal(cached[0].Files, want) {
		t.Errorf("Cached = %+v", cached)
	}
}

func TestToken(t *testing.T) {
	hubtest.Start(t, hubtest.Repos{"private/r": {"a": "1", "b": "2"}})
	if err := fetch(t, "private/r", "a"); !Refused(err) {
		t.Errorf("without a token: %v", err)
	}
	t.Setenv("HF_TOKEN", hubtest.Token+"\r\n")
	if err := fetch(t, "private/r", "a"); err != nil {
		t.Errorf("with HF_TOKEN: %v", err)
	}
	t.Setenv("HF_TOKEN", "")
	if err := os.WriteFile(filepath.Join(os.Getenv("HF_HOME"), "token"), []byte(hubtest.Token+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := fetch(t, "private/r", "b"); err != nil {
		t.Errorf("with a saved token: %v", err)
	}
}

func TestFailuresThatAreNoRefusal(t *testing.T) {
	server := hubtest.Start(t, hubtest.Repos{"o/r": {"../../escape": "x"}})
	check := func(want string) {
		t.Helper()
		if err := fetch(t, "o/r", "../../escape"); err == nil || Refused(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	check("unsafe name")
	server.Close()
	check("cannot reach 127.0.0.1")
	t.Setenv("HF_HUB_OFFLINE", "True")
	check("HF_HUB_OFFLINE")
}

func TestValidRepo(t *testing.T) {
	for name, want := range map[string]bool{
		"Qwen/Qwen3-1.7B-GGUF": true, "a_b/c": true,
		"": false, "a": false, "a/": false, "a/b/c": false, "../b": false, "a/..": false, "a/b?c": false, `a\b/c`: false, "a--b/c": false,
	} {
		if ValidRepo(name) != want {
			t.Errorf("ValidRepo(%q) = %v", name, !want)
		}
	}
}
