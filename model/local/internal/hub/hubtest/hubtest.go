// Package hubtest serves repositories over loopback, as the Hugging Face Hub does.
//
//	server := hubtest.Start(t, hubtest.Repos{"owner/repo": {"model.gguf": content}})
package hubtest

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	// Commit is the head of every repository.
	Commit = "0123456789abcdef0123456789abcdef01234567"
	// Token is needed for the repositories of the owner "private".
	Token = "hf_test"

	pageSize = 2
)

// Repos maps a repository's name to its files' names and contents.
type Repos map[string]map[string]string

// A Hub is a running server.
type Hub struct {
	*httptest.Server
	repos Repos

	mu        sync.Mutex
	downloads []string
}

// Start serves repos until the test ends, and points the environment at the
// server and at an empty cache.
func Start(t *testing.T, repos Repos) *Hub {
	h := &Hub{repos: repos}
	api, content := http.NewServeMux(), http.NewServeMux()
	api.Handle("/api/models/{owner}/{repo}", h.admit(info))
	api.Handle("/api/models/{owner}/{repo}/tree/"+Commit, h.admit(tree))
	api.Handle("/", content)
	content.Handle("/{owner}/{repo}/resolve/"+Commit+"/{file...}", h.admit(h.resolve))
	h.Server = httptest.NewServer(api)
	t.Cleanup(h.Close)
	for _, name := range []string{"HF_TOKEN", "HF_TOKEN_PATH", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HUB_OFFLINE"} {
		t.Setenv(name, "")
	}
	t.Setenv("HF_ENDPOINT", h.URL+"/")
	t.Setenv("HF_HOME", t.TempDir())
	return h
}

// Downloads lists the files that were asked for, in order.
func (h *Hub) Downloads() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.downloads)
}

// admit gives a handler the repository's files. As the Hub does, it answers
// alike for a repository that is missing and for one that is private.
func (h *Hub) admit(handler func(http.ResponseWriter, *http.Request, map[string]string)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		files, found := h.repos[r.PathValue("owner")+"/"+r.PathValue("repo")]
		if !found || r.PathValue("owner") == "private" && r.Header.Get("Authorization") != "Bearer "+Token {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler(w, r, files)
	}
}

func info(w http.ResponseWriter, _ *http.Request, _ map[string]string) {
	_, _ = fmt.Fprintf(w, `{"sha": %q}`, Commit)
}

func tree(w http.ResponseWriter, r *http.Request, files map[string]string) {
	from, _ := strconv.Atoi(r.FormValue("cursor"))
	names := slices.Sorted(maps.Keys(files))[from:]
	if len(names) > pageSize {
		names = names[:pageSize]
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?recursive=true&cursor=%d>; rel="next"`, r.Host, r.URL.Path, from+pageSize))
	}
	entries := []map[string]any{{"type": "directory", "path": "folder"}}
	for _, name := range names {
		content := files[name]
		entry := map[string]any{"type": "file", "path": name, "size": len(content), "oid": Commit}
		if strings.HasSuffix(name, ".json") {
			entry["oid"] = fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content)))
		} else {
			entry["lfs"] = map[string]string{"oid": fmt.Sprintf("%x", sha256.Sum256([]byte(content)))}
		}
		entries = append(entries, entry)
	}
	_ = json.NewEncoder(w).Encode(entries)
}

func (h *Hub) resolve(w http.ResponseWriter, r *http.Request, files map[string]string) {
	h.mu.Lock()
	h.downloads = append(h.downloads, r.PathValue("file"))
	h.mu.Unlock()
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(files[r.PathValue("file")]))
}
