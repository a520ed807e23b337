package llama

import (
	"os"
	"slices"
	"strings"
)

// tuning lists the settings that change only the server's speed or use of memory, each
// without its prefix LLAMA_ARG_. Any other could move or widen it, as a later release's may.
var tuning = strings.Fields(`THREADS THREADS_HTTP BATCH UBATCH CONT_BATCHING FLASH_ATTN SWA_FULL NUMA
	CACHE_RAM CACHE_REUSE CACHE_PROMPT CACHE_TYPE_K CACHE_TYPE_V CTX_CHECKPOINTS KV_OFFLOAD
	MMAP MLOCK DIO LOAD_MODE LAZY_MODE REPACK NO_HOST
	DEVICE N_GPU_LAYERS MAIN_GPU SPLIT_MODE TENSOR_SPLIT OVERRIDE_TENSOR CPU_MOE N_CPU_MOE N_CPU_FFN MOE_CACHE_MIB FIT FIT_TARGET FIT_CTX
	ROPE_SCALING_TYPE ROPE_SCALE ROPE_FREQ_BASE ROPE_FREQ_SCALE YARN_ORIG_CTX YARN_EXT_FACTOR YARN_ATTN_FACTOR YARN_BETA_SLOW YARN_BETA_FAST`)

// environment is this process's, without credentials and the settings meant for the user's own server.
func environment() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		if setting, ok := strings.CutPrefix(name, "LLAMA_ARG_"); ok {
			return !slices.Contains(tuning, setting) && !slices.Contains(tuning, strings.TrimPrefix(setting, "NO_"))
		}
		return strings.HasPrefix(name, "LLAMA_") ||
			slices.ContainsFunc([]string{"_KEY", "_TOKEN", "SECRET", "PASSWORD"}, func(word string) bool { return strings.Contains(name, word) })
	})
}
