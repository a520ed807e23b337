// Package local runs a model on this machine, with no account and no cgo.
//
//	model := local.New("", local.WithProgress(os.Stderr)) // or "PATH.gguf", or "OWNER/REPO[:QUANT]"
//	defer model.Close()
//	agent := &troupe.Assistant{Name: "helper", Model: model}
//
// The model runs in llama.cpp's server, as a child that only this process can
// reach and that never outlives it. Whatever is missing, be it the weights or
// llama.cpp, is downloaded on first use. The model calls tools in the format of its
// chat template, held to their schemas by a grammar. See docs/local-models.md.
package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/transcript"
	"github.com/troupe/troupe/model/local/internal/gguf"
)

// ErrClosed is the error of a [Model] that was closed.
var ErrClosed = errors.New("the model is closed")

// largeFile is in bytes: about 16 billion parameters at the usual quantization.
const largeFile = 10e9

// A Model is a [troupe.Model] on llama.cpp. It is safe for concurrent use, and
// is meant to be shared: each Model loads its own copy of the weights.
type Model struct {
	ref      string
	settings settings
	window   atomic.Int64 // zero until the model's file has been read
	large    atomic.Bool

	mu     sync.Mutex
	latest *launch
	closed bool
}

// New returns the model that ref names: a GGUF file, a Hugging Face repository
// as OWNER/REPO or OWNER/REPO:QUANT, or if ref is empty a small default. It does
// no work; a wrong ref or option is reported by [Model.Start] or [Model.Generate].
func New(ref string, options ...Option) *Model {
	m := &Model{ref: ref, settings: settings{progress: io.Discard, contextSize: defaultContextSize, parallel: 1}}
	for _, option := range options {
		option(&m.settings)
	}
	return m
}

// Start downloads what is missing and loads the model, unless it is loaded.
// Calling it is optional. The context bounds the wait, not the model's life.
func (m *Model) Start(ctx context.Context) error {
	_, err := m.ready(ctx)
	return err
}

// Generate streams one reply, starting the model first if need be. If the
// server dies the reply fails with a temporary [troupe.ModelError], and the
// next call starts a new one.
func (m *Model) Generate(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
	return func(yield func(troupe.Chunk, error) bool) {
		running, err := m.ready(ctx)
		if err != nil {
			yield(troupe.Chunk{}, err)
			return
		}
		adapted, notice := running.adapt(request)
		if !transcript.ReportLosses(request, func(troupe.Part) bool { return false }, yield) || notice != "" && !yield(troupe.Chunk{Notice: notice}, nil) {
			return
		}
		for chunk, err := range running.client.Generate(ctx, adapted) {
			if err != nil {
				yield(troupe.Chunk{}, m.diagnose(ctx, running, err))
				return
			}
			if !yield(chunk, nil) {
				return
			}
		}
	}
}

// Describe returns the model's name and its context window. It counts as small unless its file has 10 GB or more.
func (m *Model) Describe() troupe.ModelInfo {
	window := m.ContextWindow()
	return troupe.ModelInfo{Provider: "local", Name: m.ref, ContextWindow: window, Small: !m.large.Load(), Images: troupe.Unsupported, PDFs: troupe.Unsupported}
}

// ContextWindow returns how many tokens a conversation can hold. It neither
// downloads nor starts anything, so until the model is on disk it is the size
// that was asked for, which may be more than the model was trained for.
func (m *Model) ContextWindow() int {
	if window := m.window.Load(); window > 0 {
		return int(window)
	}
	found, _ := onDisk(m.ref)
	info, err := gguf.ReadInfo(found.path)
	window := m.settings.window(info)
	if err == nil {
		m.large.Store(info.Size >= largeFile)
		m.window.CompareAndSwap(0, int64(window))
	}
	return window
}

// Close stops the server, or the download, and waits until it has. Replies
// under way and later calls fail with [ErrClosed].
func (m *Model) Close() error {
	m.mu.Lock()
	m.closed = true
	latest := m.latest
	m.mu.Unlock()
	if latest != nil {
		latest.cancel(ErrClosed)
		<-latest.done
		latest.release()
	}
	return nil
}

// fail names the model in an error.
func (m *Model) fail(err error) *troupe.ModelError {
	name := "the default local model"
	if m.ref != "" {
		name = "local/" + m.ref
	}
	return &troupe.ModelError{Message: fmt.Sprintf("%s: %v", name, err), Err: err}
}
