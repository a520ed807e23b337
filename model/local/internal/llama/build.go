package llama

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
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
	// No option prints the report. It comes just before the server finds that it cannot listen.
	nowhere := filepath.Join(os.DevNull, "none.sock")
	output, _ := runBriefly(ctx, program, "--host", nowhere, "--model", nowhere)
	b := parseBuild(output.String())
	limit, _ := os.ReadFile("/sys/fs/cgroup/memory.max") // a container's
	if bytes, err := strconv.ParseInt(strings.TrimSpace(string(limit)), 10, 64); err == nil {
		b.Memory = min(b.Memory, bytes)
	}
	return b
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
