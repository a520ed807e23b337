package llama

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func tarball(entries ...tar.Header) []byte {
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	w := tar.NewWriter(compressed)
	for _, entry := range entries {
		content := ""
		if entry.Mode == 0o755 {
			content = "#!/bin/sh\n[ -z \"$FAULT\" ] || { echo \"$FAULT\" >&2; exit 127; }\n"
		}
		entry.Size = int64(len(content))
		_ = w.WriteHeader(&entry)
		_, _ = io.WriteString(w, content)
	}
	_, _ = w.Close(), compressed.Close()
	return archive.Bytes()
}

// finder has an empty cache and PATH, and a loopback release whose digest is that of published.
func finder(t *testing.T, published func(archive []byte) []byte) (Finder, *httptest.Server) {
	if runtime.GOOS == "windows" {
		t.Skip("the fixtures are shell scripts and symbolic links")
	}
	archive := tarball(
		tar.Header{Name: "llama-b9222/llama-server", Mode: 0o755},
		tar.Header{Name: "llama-b9222/libllama.so.0"},
		tar.Header{Name: "llama-b9222/libllama.so", Typeflag: tar.TypeSymlink, Linkname: "libllama.so.0"},
	)
	mux := http.NewServeMux()
	mux.HandleFunc("/archive", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) })
	mux.HandleFunc("/tags/b9222", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, `{"assets": [{"name": "other.zip", "digest": "sha256:00"},
			{"name": %q, "size": %d, "digest": "sha256:%x", "browser_download_url": "http://%s/archive"}]}`,
			assetName(runtime.GOOS, runtime.GOARCH), len(archive), sha256.Sum256(published(archive)), r.Host)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	t.Setenv("PATH", t.TempDir())
	return Finder{Cache: t.TempDir(), Progress: io.Discard, releases: server.URL}, server
}

func putOnPath(t *testing.T, name, script string) {
	if err := os.WriteFile(filepath.Join(os.Getenv("PATH"), name), []byte("#!/bin/sh\n"+script), 0o755); err != nil {
		t.Fatal(err)
	}
}

func mustFind(t *testing.T, f Finder, suffix string) string {
	t.Helper()
	program, err := f.Find(t.Context())
	if err != nil || !strings.HasSuffix(program, suffix) {
		t.Fatalf("Find = %q, %v; want …%s", program, err, suffix)
	}
	return program
}

func TestFindInstallsTheReleaseOnce(t *testing.T) {
	f, server := finder(t, bytes.Clone)
	const installed = "release/llama-b9222/llama-server"
	_ = os.Remove(mustFind(t, f, installed)) // and a damaged installation is made again
	program := mustFind(t, f, installed)
	if stat, err := os.Stat(program); err != nil || stat.Mode()&0o100 == 0 {
		t.Errorf("the program is not executable: %v", err)
	}
	if _, err := os.Stat(filepath.Join(program, "..", "libllama.so")); err != nil {
		t.Error(err)
	}
	server.Close()
	mustFind(t, f, installed)
	putOnPath(t, "llama-server", "")
	mustFind(t, f, filepath.Join(os.Getenv("PATH"), "llama-server"))
}

func TestFindRefusesAReleaseWithAnotherDigest(t *testing.T) {
	f, _ := finder(t, func([]byte) []byte { return nil })
	if _, err := f.Find(t.Context()); !strings.Contains(fmt.Sprint(err), "checksum") {
		t.Errorf("got %v", err)
	}
	if left, _ := filepath.Glob(filepath.Join(f.Cache, "*", "release")); len(left) > 0 {
		t.Errorf("unpacked %v", left)
	}
}

// mamba installs a program that records its arguments, and reports what $REPORT says.
const mamba = `/bin/mkdir -p "$5/bin" && printf '#!/bin/sh\necho "$REPORT"\n# %s' "$*" > "$5/bin/llama-server" && /bin/chmod +x "$5/bin/llama-server"`

func TestFindPrefersTheReleaseUnlessThereIsAnNVIDIAGPU(t *testing.T) {
	f, _ := finder(t, bytes.Clone)
	putOnPath(t, "mamba", mamba)
	mustFind(t, f, "release/llama-b9222/llama-server")

	f.Cache = t.TempDir()
	putOnPath(t, "nvidia-smi", "")
	args, _ := os.ReadFile(mustFind(t, f, "conda/bin/llama-server"))
	if !bytes.HasSuffix(args, []byte("--override-channels --channel conda-forge llama.cpp=9222")) {
		t.Errorf("ran mamba %s", args)
	}
}

func TestASlowBuildIsReplacedOnceTheReleaseCanBeHad(t *testing.T) {
	f, server := finder(t, bytes.Clone)
	putOnPath(t, "mamba", mamba)
	t.Setenv("REPORT", plainReport)
	var asked atomic.Int32
	silent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1) == 1 {
			<-r.Context().Done()
		}
		w.WriteHeader(http.StatusForbidden)
	}))
	defer silent.Close()
	f.releases = silent.URL
	for day := range int32(2) {
		for range 2 {
			mustFind(t, f, "conda/bin/llama-server")
		}
		if asked.Load() != day+1 {
			t.Errorf("by day %d the release was asked for %d times", day, asked.Load())
		}
		_ = os.Chtimes(f.postponement(), time.Time{}, time.Now().Add(-25*time.Hour))
	}

	f.releases = server.URL
	t.Setenv("REPORT", gpuReport)
	mustFind(t, f, "conda/bin/llama-server")
	t.Setenv("REPORT", plainReport)
	mustFind(t, f, "release/llama-b9222/llama-server")
	server.Close()
	mustFind(t, f, "release/llama-b9222/llama-server")
}

func TestFindGoesOnWhenCondaFails(t *testing.T) {
	f, _ := finder(t, bytes.Clone)
	var progress strings.Builder
	f.Progress = &progress
	putOnPath(t, "nvidia-smi", "")
	putOnPath(t, "conda", "echo solving; echo 'error: no such package' >&2; echo bye; exit 1")
	mustFind(t, f, "release/llama-b9222/llama-server")
	if !strings.Contains(progress.String(), "conda failed (exit status 1: error: no such package)") {
		t.Errorf("said %q", progress.String())
	}
}

func TestFindPassesOverProgramsThatDoNotStart(t *testing.T) {
	f, _ := finder(t, bytes.Clone)
	var progress strings.Builder
	f.Progress = &progress
	putOnPath(t, "llama-server", "echo 'libc.so.6: version GLIBC_2.38 not found' >&2; exit 1")
	putOnPath(t, "nvidia-smi", "")
	putOnPath(t, "mamba", `/bin/mkdir -p "$5/bin" && echo '#!/lib/no-such-loader' > "$5/bin/llama-server" && /bin/chmod +x "$5/bin/llama-server"`)
	mustFind(t, f, "release/llama-b9222/llama-server")
	if said := progress.String(); !strings.Contains(said, "newer C or C++ library") || !strings.Contains(said, "musl") {
		t.Errorf("said %q", said)
	}
}

func TestAReleaseThatDoesNotStartIsNotRecorded(t *testing.T) {
	f, server := finder(t, bytes.Clone)
	for range 2 { // as a new installation, and as one that was recorded
		t.Setenv("FAULT", "error while loading shared libraries: libgomp.so.1: cannot open shared object file")
		if _, err := f.Find(t.Context()); !strings.Contains(fmt.Sprint(err), "libgomp1") {
			t.Errorf("got %v", err)
		}
		if receipts, _ := filepath.Glob(filepath.Join(f.Cache, "*", "installed")); len(receipts) > 0 {
			t.Errorf("recorded %v", receipts)
		}
		server.Close()
		t.Setenv("FAULT", "")
		mustFind(t, f, "release/llama-b9222/llama-server")
	}
}

func TestOnlyTuningVariablesReachTheServer(t *testing.T) {
	for name, want := range map[string]bool{
		"LLAMA_ARG_THREADS": true, "LLAMA_ARG_NO_MMAP": true, "LLAMA_ARG_CACHE_TYPE_K": true, "CUDA_VISIBLE_DEVICES": true,
		"LLAMA_ARG_AGENT": false, "llama_arg_connect": false, "LLAMA_ARG_RPC": false, "LLAMA_ARG_STATIC_PATH": false,
		"LLAMA_ARG_NOT_YET_INVENTED": false, "LLAMA_LOG_FILE": false, "HF_TOKEN": false,
	} {
		t.Setenv(name, "1")
		if got := slices.Contains(environment(), name+"=1"); got != want {
			t.Errorf("%s is passed on: %v", name, got)
		}
	}
}

func TestUnpack(t *testing.T) {
	zipped := func(name string) []byte {
		var archive bytes.Buffer
		w := zip.NewWriter(&archive)
		_, _ = w.Create(name)
		_ = w.Close()
		return archive.Bytes()
	}
	for name, archive := range map[string][]byte{
		"good.zip":  zipped("bin/file"),
		"up.zip":    zipped("../file"),
		"up.tar.gz": tarball(tar.Header{Name: "../file"}),
		"link.tar.gz": tarball(
			tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: ".."}, tar.Header{Name: "link/file"}),
	} {
		dir := t.TempDir()
		_ = os.WriteFile(filepath.Join(dir, name), archive, 0o644)
		err := unpack(filepath.Join(dir, name), filepath.Join(dir, "out"))
		_, outside := os.Stat(filepath.Join(dir, "file"))
		_, inside := os.Stat(filepath.Join(dir, "out", "bin", "file"))
		if good := name == "good.zip"; outside == nil || good != (err == nil) || good != (inside == nil) {
			t.Errorf("%s: unpack = %v; outside: %v; inside: %v", name, err, outside, inside)
		}
	}
}
