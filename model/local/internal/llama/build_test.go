package llama

import (
	"runtime"
	"strings"
	"testing"
)

// These are as build 9222 prints them.
const (
	plainReport = `0.00.052.146 I device_info:
0.00.052.150 I   - BLAS    : MKL (0 MiB, 0 MiB free)
0.00.052.160 I   - CPU     : AMD EPYC (24102 MiB, 24102 MiB free)
0.00.052.219 I system_info: n_threads = 2 (n_threads_batch = 2) / 2 | CPU : SSE3 = 1 | LLAMAFILE = 1 | OPENMP = 1 | REPACK = 1 |`
	vectorReport = plainReport + " SSSE3 = 1 | AVX2 = 1 |"
	gpuReport    = "0.00.052.150 I   - Vulkan0 : Intel(R) Graphics (RPL-P) (8000 MiB, 7000 MiB free)\n" + plainReport
)

func TestSettingsSuitTheBuild(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	t.Setenv("LLAMA_ARG_UBATCH", "")
	for _, c := range []struct {
		report   string
		repacked bool
		want     string
	}{
		{"", false, ""},
		{gpuReport, false, ""},
		{plainReport, false, " FIT=off BATCH=512"},
		{vectorReport, false, " FIT=off UBATCH=16 BATCH=128"},
		{vectorReport, true, " FIT=off BATCH=128"},
		{strings.Replace(vectorReport, "- BLAS", "", 1), false, " FIT=off BATCH=128"},
		{strings.Replace(plainReport, "n_threads = 2", "n_threads = 64", 1), false, " THREADS=2 FIT=off BATCH=512"},
	} {
		settings := Config{Build: parseBuild(c.report), Repacked: c.repacked}.defaults()
		if got := strings.ReplaceAll(strings.Join(settings, " "), "LLAMA_ARG_", ""); got != "CACHE_RAM=2048"+c.want {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}

func FuzzParseBuild(f *testing.F) {
	f.Add(gpuReport)
	f.Add(vectorReport)
	f.Fuzz(func(t *testing.T, report string) {
		if b := parseBuild(report); b.Memory < 0 || !b.OnCPU && b != (Build{}) {
			t.Errorf("got %+v", b)
		}
	})
}
