package llama

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/troupe/troupe/internal/jsonx"
)

const (
	maxPrefixBytes = 2 << 30
	maxPrefixAge   = 7 * 24 * time.Hour
	saveTimeout    = 10 * time.Second
	// maxReread tokens can differ where the prefix ends and a message began.
	maxReread = 4
)

// A prefixCache keeps on disk what the server computed for the start of its first
// prompt, so that the next server need not read that again.
type prefixCache struct {
	dir      string
	identity string // of all else that the computation depends on

	recalled sync.Once
	// busy is shared by requests. Saving needs it alone, or a message could get into the file.
	busy    sync.RWMutex
	unsaved string
}

// open leaves the cache unused if its folder cannot be made private.
func (p *prefixCache) open(config Config, env []string) {
	dir := config.PrefixCache
	if dir == "" || os.MkdirAll(dir, 0o700) != nil || os.Chmod(dir, 0o700) != nil {
		return
	}
	identity := fmt.Sprintln(config.Build.features, config.ContextSize, config.Slots)
	for _, path := range []string{config.Program, config.Model} {
		stat, err := os.Stat(path)
		if err != nil {
			return
		}
		identity += fmt.Sprintln(path, stat.Size(), stat.ModTime().UnixNano())
	}
	for _, variable := range slices.Sorted(slices.Values(env)) {
		if strings.HasPrefix(variable, "LLAMA_ARG_") && !strings.HasPrefix(variable, "LLAMA_ARG_THREADS") {
			identity += variable + "\n"
		}
	}
	p.dir, p.identity = dir, identity
	p.trim()
}

func (p *prefixCache) name(prefix string) string {
	return fmt.Sprintf("%x.kv", sha256.Sum256([]byte(p.identity+prefix)))
}

// trim removes the files that were used longest ago, including those of a process that was killed.
func (p *prefixCache) trim() {
	entries, _ := os.ReadDir(p.dir)
	var files []os.FileInfo
	for _, entry := range entries {
		if file, err := entry.Info(); err == nil && strings.Contains(file.Name(), ".kv") {
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var kept int64
	for _, file := range files {
		if kept+file.Size() > maxPrefixBytes || time.Since(file.ModTime()) > maxPrefixAge {
			_ = os.Remove(filepath.Join(p.dir, file.Name()))
		} else {
			kept += file.Size()
		}
	}
}

// Recall must come before each [Client.Complete]. The first time, it calls opening for the
// start of the prompt, and loads what an earlier server saved for it. If there is
// nothing, and keep is true, this server saves it when it is closed.
func (c *Client) Recall(ctx context.Context, opening func() (prefix string, keep bool)) {
	p := &c.server.prefixes
	if p.dir == "" {
		return
	}
	p.recalled.Do(func() {
		p.busy.RLock()
		defer p.busy.RUnlock()
		prefix, keep := opening()
		path := filepath.Join(p.dir, p.name(prefix))
		if os.Chtimes(path, time.Time{}, time.Now()) == nil {
			if _, ok := c.server.slot(ctx, "restore", p.name(prefix)); ok || ctx.Err() != nil {
				return
			}
			_ = os.Remove(path)
		}
		if keep {
			p.unsaved = prefix
		}
	})
}

// savePrefix cuts the slot back to the prefix and saves it. Doing so last spares the
// first reply a second batch. A failure costs only the next start some time.
func (s *Server) savePrefix() {
	p := &s.prefixes
	if !p.busy.TryLock() {
		return
	}
	defer p.busy.Unlock()
	prefix := p.unsaved
	if p.unsaved = ""; prefix == "" || s.Err() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), saveTimeout)
	defer cancel()
	tokens := s.rewind(ctx, prefix)
	if tokens == 0 {
		return
	}
	partial := filepath.Join(p.dir, p.name(prefix)+"."+rand.Text())
	defer func() { _ = os.Remove(partial) }()
	saved, ok := s.slot(ctx, "save", filepath.Base(partial))
	file, err := os.OpenFile(partial, os.O_WRONLY, 0)
	if err != nil {
		return
	}
	whole := ok && saved.Tokens == tokens && saved.Bytes > 0 && file.Sync() == nil
	if file.Close() == nil && whole {
		_ = os.Rename(partial, filepath.Join(p.dir, p.name(prefix)))
		p.trim()
	}
}

// rewind leaves only the prefix in the first slot, and returns its length. It gives up, with
// zero, if the slot has gone to another prompt and the prefix would have to be read again.
func (s *Server) rewind(ctx context.Context, prefix string) (tokens int) {
	request, _ := jsonx.Parse([]byte(`{"stream":true,"return_progress":true,"n_predict":1,"id_slot":0}`))
	request.Set("prompt", jsonx.NewString(prefix))
	client := s.Connect("", saveTimeout)
	stream, err := post(ctx, client.completion, request)
	if err != nil {
		return 0
	}
	defer stream.Close()
	for {
		p, err := client.next(stream)
		if err != nil || p.Reading.Total-p.Reading.Cache > maxReread {
			return 0
		}
		if p.Stop {
			return p.Input
		}
	}
}

type slotResult struct {
	Tokens int   `json:"n_saved"`
	Bytes  int64 `json:"n_written"`
}

// slot saves the first slot to a file in the cache, or restores it from one.
func (s *Server) slot(ctx context.Context, action, name string) (result slotResult, ok bool) {
	body, _ := json.Marshal(map[string]string{"filename": name})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL+"/slots/0?action="+action, bytes.NewReader(body))
	if err != nil {
		return result, false
	}
	request.Header = http.Header{"Authorization": {"Bearer " + s.Key}, "Content-Type": {"application/json"}}
	response, err := s.Client.Do(request)
	if err != nil {
		return result, false
	}
	defer func() { _ = response.Body.Close() }()
	ok = response.StatusCode == http.StatusOK && json.NewDecoder(response.Body).Decode(&result) == nil
	return result, ok
}
