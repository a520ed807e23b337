package llama

import (
	"context"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/troupe/troupe/internal/proc"
)

// A Build is what a llama-server says of itself on this machine. Of one that says
// nothing, as of one that has a GPU, all is zero, and its own defaults are left alone.
type Build struct {
	// OnCPU says that it has no GPU to use.
	OnCPU bool
	// Plain says that it is for x86 and has no vector instructions. It then runs
	// Q8_0 four times as fast as any smaller quantization.
	Plain bool
	// Memory is how many bytes it can have.
	Memory int64

	blas     bool
	threads  int
	features string
}

// Inspect asks a program about itself.
func Inspect(ctx context.Context, program string) Build {
	// A GPU's driver can take seconds to start, so it is not started twice.
	resolved, _ := filepath.EvalSymlinks(program)
	for _, dir := range []string{"..", "../../lib"} {
		files, _ := os.ReadDir(filepath.Join(resolved, dir))
		for _, file := range files {
			if name := file.Name(); strings.Contains(name, "ggml-cuda") || strings.Contains(name, "ggml-hip") || strings.Contains(name, "ggml-metal") {
				return Build{}
			}
		}
	}
	b := parseBuild(report(ctx, program))
	limit, _ := os.ReadFile("/sys/fs/cgroup/memory.max") // a container's
	if bytes, err := strconv.ParseInt(strings.TrimSpace(string(limit)), 10, 64); err == nil {
		b.Memory = min(b.Memory, bytes)
	}
	return b
}

// logLag is how long after it listens a server may take to print what it has logged.
const logLag = 500 * time.Millisecond

// report returns what the server logs before it loads a model, which no option prints. A server
// that exits may lose its log, so this one is given a model that it waits for in vain.
func report(ctx context.Context, program string) string {
	dir, err := os.MkdirTemp("", "troupe-llama-")
	if err != nil {
		return ""
	}
	defer func() { _ = os.RemoveAll(dir) }()
	s, model := &Server{dir: dir}, filepath.Join(dir, "none.gguf")
	makeFIFO(model)
	args, err := s.chooseEndpoint()
	if err != nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, append(args, "--model", model)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(environment(), "LLAMA_API_KEY="+rand.Text()), &s.output, &s.output
	if s.process, err = proc.Start(cmd); err != nil {
		return ""
	}
	giveUp := sync.OnceFunc(func() { time.AfterFunc(logLag, cancel) })
	for {
		select {
		case <-s.Done():
			return s.output.String()
		case <-time.After(pollInterval / 5):
		}
		if _, rest, _ := strings.Cut(s.output.String(), "system_info:"); strings.Contains(rest, "\n") {
			cancel()
		} else if conn, err := s.dial(ctx, "", ""); err == nil {
			_ = conn.Close()
			giveUp()
		}
	}
}

func parseBuild(report string) Build {
	system := regexp.MustCompile(`system_info: n_threads = (\d+)[^|]*(.*)`).FindStringSubmatch(report)
	if system == nil {
		return Build{}
	}
	var b Build
	for _, device := range regexp.MustCompile(` - (\S+) *: .*\((\d+) MiB, \d+ MiB free\)`).FindAllStringSubmatch(report, -1) {
		switch device[1] {
		case "BLAS":
			b.blas = true
		case "CPU":
			mebibytes, _ := strconv.ParseInt(device[2], 10, 32)
			b.OnCPU, b.Memory = true, mebibytes<<20
		default:
			return Build{}
		}
	}
	if !b.OnCPU {
		return Build{}
	}
	b.threads, _ = strconv.Atoi(system[1])
	b.features = system[2]
	b.Plain = strings.Contains(b.features, " SSE3 = 1") && !strings.Contains(b.features, " SSSE3 = 1")
	return b
}

// defaults are troupe's settings for the server, as variables, so that the user's own replace them.
func (c Config) defaults() []string {
	// This bounds, in MiB, the KV state kept for conversations that are not
	// in a slot. The server's own 8 GiB is all that many laptops have.
	settings := []string{"LLAMA_ARG_CACHE_RAM=2048"}
	b := c.Build
	// The server counts the machine's physical cores. Go also knows a container's quota.
	if allowed := runtime.GOMAXPROCS(0); allowed < b.threads {
		settings = append(settings, "LLAMA_ARG_THREADS="+strconv.Itoa(allowed))
	}
	if !b.OnCPU {
		return settings
	}
	// Fitting the model to GPUs reads it a second time.
	settings = append(settings, "LLAMA_ARG_FIT=off")
	switch {
	case c.Embedding:
		return settings
	case b.Plain: // BLAS is its only fast path, and converts all the weights for each batch.
		return append(settings, "LLAMA_ARG_BATCH=512")
	case b.blas && !c.Repacked && strings.Contains(b.features, " AVX2 = 1"):
		// Batches of 32 or more go to BLAS, which is slower than the vector instructions.
		settings = append(settings, "LLAMA_ARG_UBATCH=16")
	}
	// Progress is reported, and a cancellation seen, between batches.
	if os.Getenv("LLAMA_ARG_UBATCH") == "" {
		settings = append(settings, "LLAMA_ARG_BATCH=128")
	}
	return settings
}
