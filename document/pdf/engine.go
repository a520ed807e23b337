package pdf

import (
	"context"
	"io"
	"path/filepath"
	"sync"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/troupe/troupe/internal/userdir"
)

const (
	maxOpen       = 4
	maxMemory     = 256 << 20
	wasmPageBytes = 64 << 10
)

// An engine holds what belongs to the process and outlives any one utility:
// PDFium's machine code, which takes seconds to compile, and the bound on memory.
type engine struct {
	slots  chan struct{}
	memory uint32 // of one sandbox
	// starting guards cache, and makes the first callers share one compilation.
	starting chan struct{}
	cache    wazero.CompilationCache
	onDisk   bool
}

var sharedEngine = sync.OnceValue(func() *engine { return newEngine(cacheDir()) })

// newEngine keeps the machine code in dir, if it can.
func newEngine(dir string) *engine {
	e := &engine{memory: maxMemory, slots: make(chan struct{}, maxOpen), starting: make(chan struct{}, 1), cache: wazero.NewCompilationCache()}
	if dir != "" {
		if cache, err := wazero.NewCompilationCacheWithDir(dir); err == nil {
			e.cache, e.onDisk = cache, true
		}
	}
	return e
}

func cacheDir() string {
	dir, err := userdir.Cache()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "pdfium")
}

// start returns a new sandbox with no files and no network, which stops when ctx ends.
func (e *engine) start(ctx context.Context) (pdfium.Pool, error) {
	if err := acquire(ctx, e.starting); err != nil {
		return nil, err
	}
	defer func() { <-e.starting }()
	pool, err := e.sandbox(ctx)
	if err != nil && e.onDisk && ctx.Err() == nil {
		// A cache that is full, read-only or damaged only costs time.
		e.cache, e.onDisk = wazero.NewCompilationCache(), false
		return e.sandbox(ctx)
	}
	return pool, err
}

func (e *engine) sandbox(ctx context.Context) (pdfium.Pool, error) {
	return webassembly.Init(webassembly.Config{
		Context: experimental.WithMemoryAllocator(ctx, experimental.MemoryAllocatorFunc(newMemory)),
		MaxIdle: 1, MaxTotal: 1,
		FSConfig: wazero.NewFSConfig(), // the default mounts the whole disk
		Stdout:   io.Discard, Stderr: io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(e.memory / wasmPageBytes).
			WithCloseOnContextDone(true).
			WithCompilationCache(e.cache),
	})
}

func acquire(ctx context.Context, places chan struct{}) error {
	select {
	case places <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// A memory is a sandbox's. It grows in few steps: wazero's own takes many, and
// leaves several times the limit behind as garbage.
type memory struct {
	bytes []byte
	limit uint64
}

func newMemory(_, limit uint64) experimental.LinearMemory { return &memory{limit: limit} }

func (m *memory) Reallocate(size uint64) []byte {
	if size > uint64(cap(m.bytes)) {
		capacity := max(size, min(4*uint64(cap(m.bytes)), m.limit))
		m.bytes = append(make([]byte, 0, capacity), m.bytes...)
	}
	m.bytes = m.bytes[:size]
	return m.bytes
}

// Free leaves the bytes to the collector, as a stopped sandbox may not have returned yet.
func (*memory) Free() {}
