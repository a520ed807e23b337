package local

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/troupe/troupe/model/local/internal/gguf"
	"github.com/troupe/troupe/model/local/internal/llama"
	"github.com/troupe/troupe/toolcall"
)

const (
	defaultContextSize = 8192 // keeps the memory for the KV cache modest
	minContextSize     = 256  // llama.cpp allots in blocks of this size
	maxContextSize     = 1 << 24
	maxParallel        = 64
)

// An Option configures a [Model].
type Option func(*settings)

type settings struct {
	progress    io.Writer
	status      *llama.Status
	contextSize int
	parallel    int
	gpuLayers   *int
	server      string
	native      bool
	embedding   bool
	format      *toolcall.Format
}

func (s settings) check() error {
	switch {
	case s.contextSize < minContextSize || s.contextSize > maxContextSize:
		return fmt.Errorf("the context size is %d; it must be from %d to %d tokens", s.contextSize, minContextSize, maxContextSize)
	case s.parallel < 1 || s.parallel > maxParallel:
		return fmt.Errorf("parallel is %d; it must be from 1 to %d", s.parallel, maxParallel)
	}
	return nil
}

// window is the context size that a model gets.
func (s settings) window(model gguf.Info) int {
	return min(s.contextSize, cmp.Or(model.ContextLength, s.contextSize))
}

// WithProgress reports downloads, installations and conversions to w, as lines
// for people. If w is a terminal, it also shows a passing line while the model loads
// and while it reads a prompt. Any other w is told of such waits until the first reply.
func WithProgress(w io.Writer) Option {
	return func(s *settings) {
		file, isFile := w.(*os.File)
		s.progress = cmp.Or(w, io.Discard)
		s.status = &llama.Status{Writer: s.progress, Terminal: isFile && term.IsTerminal(int(file.Fd()))}
	}
}

// WithContextSize sets the context window, in tokens. Zero means the default,
// 8,192. The window is never larger than the model was trained for.
func WithContextSize(tokens int) Option {
	return func(s *settings) { s.contextSize = cmp.Or(tokens, defaultContextSize) }
}

// WithParallel sets how many replies are written at once; others wait their
// turn. Each costs the memory of a context window. Zero means the default, 1.
func WithParallel(replies int) Option {
	return func(s *settings) { s.parallel = cmp.Or(replies, 1) }
}

// WithGPULayers puts this many layers on the GPU. Zero keeps all on the CPU. A
// negative number means the default: as many as fit.
func WithGPULayers(layers int) Option {
	return func(s *settings) {
		if s.gpuLayers = nil; layers >= 0 {
			s.gpuLayers = &layers
		}
	}
}

// WithServer names the llama-server program. If it is empty, the program is
// $TROUPE_LLAMA_SERVER, else the one on PATH, else one that is installed into the cache.
func WithServer(path string) Option {
	return func(s *settings) { s.server = path }
}

// WithFormat sets the format in which the model calls tools. The default is the
// one that its chat template writes. Use this rather than [toolcall.Wrap], whose
// markers would be taken for a user's text.
func WithFormat(format toolcall.Format) Option {
	return func(s *settings) { s.format, s.native = &format, false }
}

// WithNativeTools leaves tools to llama-server and the model's own chat template.
// If that template has no place for tools, the model never hears of them.
func WithNativeTools() Option {
	return func(s *settings) { s.format, s.native = nil, true }
}
