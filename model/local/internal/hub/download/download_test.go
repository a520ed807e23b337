package download

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const content = "0123456789"

func fileAt(t *testing.T, url string) File {
	return File{
		Name: "digits", URL: url, Path: filepath.Join(t.TempDir(), "digits"),
		Size: int64(len(content)), SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(content))),
	}
}

func serve(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
}

func TestFetch(t *testing.T) {
	dropAfterFour := func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") != "" {
			serve(w, r)
			return
		}
		w.Header().Set("Content-Length", "10")
		_, _ = io.WriteString(w, content[:4])
	}
	always := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
	}
	for name, c := range map[string]struct {
		partial string
		handler http.HandlerFunc
		ranges  []string
		failure string
	}{
		"whole":                {"", serve, []string{""}, ""},
		"resumed":              {"012", serve, []string{"bytes=3-"}, ""},
		"only the check left":  {content, serve, nil, ""},
		"connection dropped":   {"", dropAfterFour, []string{"", "bytes=4-"}, ""},
		"range ignored":        {"012", always(content), []string{"bytes=3-"}, ""},
		"damaged partial file": {"xxx", serve, []string{"bytes=3-", ""}, ""},
		"overlong partial":     {content + "x", serve, []string{""}, ""},
		"wrong content":        {"", always("9876543210"), []string{""}, "checksum"},
		"refused":              {"", http.NotFound, []string{""}, "404 Not Found"},
	} {
		t.Run(name, func(t *testing.T) {
			var ranges []string
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				ranges = append(ranges, r.Header.Get("Range"))
				c.handler(w, r)
			}))
			f := fileAt(t, server.URL)
			if c.partial != "" {
				_ = os.WriteFile(f.Path+".incomplete", []byte(c.partial), 0o644)
			}
			err := f.Fetch(t.Context(), io.Discard)
			server.Close()
			got, _ := os.ReadFile(f.Path)
			if c.failure == "" && (err != nil || string(got) != content) ||
				c.failure != "" && (Exists(f.Path) || !strings.Contains(fmt.Sprint(err), c.failure)) {
				t.Errorf("got %q and %v", got, err)
			}
			if !slices.Equal(ranges, c.ranges) {
				t.Errorf("asked for %q, want %q", ranges, c.ranges)
			}
		})
	}
}

func TestConcurrentFetchesDownloadOnce(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		serve(w, r)
	}))
	defer server.Close()
	f := fileAt(t, server.URL)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if err := f.Fetch(t.Context(), io.Discard); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if requests.Load() != 1 {
		t.Errorf("%d downloads, want 1", requests.Load())
	}
}

// stalling sends three bytes of the file and then nothing, however often it is asked.
type stalling struct{}

func (stalling) RoundTrip(r *http.Request) (*http.Response, error) {
	body, w := io.Pipe()
	context.AfterFunc(r.Context(), func() { w.CloseWithError(r.Context().Err()) })
	if r.Header.Get("Range") != "" {
		return &http.Response{StatusCode: http.StatusPartialContent, Body: body}, nil
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(io.MultiReader(strings.NewReader("012"), body))}, nil
}

func TestAnInterruptedDownloadKeepsWhatItHas(t *testing.T) {
	for name, patience := range map[string]time.Duration{"stall": time.Hour, "cancellation": time.Second} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			f := fileAt(t, "http://127.0.0.1")
			f.transport = stalling{}
			err := f.Fetch(ctx, io.Discard)
			if name == "stall" && !strings.Contains(fmt.Sprint(err), "no data for") || name != "stall" && !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("%s: got %v", name, err)
			}
			if kept, _ := os.ReadFile(f.Path + ".incomplete"); string(kept) != "012" {
				t.Errorf("%s: kept %q", name, kept)
			}
		})
	}
}

func TestMeterIsBriefInALog(t *testing.T) {
	var log bytes.Buffer
	m := newMeter(&log, "weights", 5e8, 1e9)
	for have := int64(5e8); have <= 1e9; have += 1e6 {
		m.show(have)
	}
	m.close()
	want := "Downloading weights (1.0 GB, resuming at 500 MB)\n   60%  600 MB of 1.0 GB\n   80%  800 MB of 1.0 GB\n  100%  1.0 GB of 1.0 GB\n"
	if log.String() != want {
		t.Errorf("got %q", log.String())
	}
}

func TestTheTokenStaysOnItsOrigin(t *testing.T) {
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if token := r.Header.Get("Authorization"); token != "" {
			t.Errorf("another port was sent %q", token)
		}
		serve(w, r)
	}))
	defer storage.Close()
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer secret":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/":
			http.Redirect(w, r, "/renamed", http.StatusFound)
		default:
			http.Redirect(w, r, storage.URL, http.StatusFound)
		}
	}))
	defer hub.Close()
	f := fileAt(t, hub.URL)
	f.Token = "secret"
	if err := f.Fetch(t.Context(), io.Discard); err != nil {
		t.Error(err)
	}
}
