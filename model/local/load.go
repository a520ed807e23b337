package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/userdir"
	"github.com/troupe/troupe/model/internal/embedding"
	"github.com/troupe/troupe/model/local/internal/gguf"
	"github.com/troupe/troupe/model/local/internal/llama"
	"github.com/troupe/troupe/model/openai"
	"github.com/troupe/troupe/toolcall"
)

// idleTimeout is long because a request waits in silence while others are
// answered, and while a CPU reads its prompt.
const idleTimeout = 30 * time.Minute

// A loaded is a model in a running server.
type loaded struct {
	server *llama.Server
	client troupe.Model
	embed  embedding.Sender // in place of client, for an Embedder
	window int
	size   int64
	dialect
}

// load goes from a name to a running server. What can fail at once is tried
// before anything is downloaded.
func load(ctx context.Context, ref string, s settings) (*loaded, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	program, err := chosenServer(s.server)
	if err != nil {
		return nil, err
	}
	findServer := sync.OnceValues(func() (build llama.Build, err error) {
		if program == "" {
			if program, err = FindServer(ctx, s.progress); err != nil {
				return build, err
			}
		}
		return llama.Inspect(ctx, program), nil
	})
	var model source
	if ref == "" {
		model, err = locateDefault(ctx, findServer, s.progress)
	} else {
		model, err = locate(ctx, ref, s.progress)
	}
	if err != nil {
		return nil, err
	}
	info, err := gguf.ReadInfo(model.path)
	if err != nil {
		return nil, err
	}
	if info.Architecture == "bert" && !s.embedding {
		return nil, errors.New("it is an embedding model, which cannot write; name a chat model")
	}
	build, err := findServer()
	if err != nil {
		return nil, err
	}
	l := &loaded{window: s.window(info), size: info.Size}
	l.server, err = llama.Start(ctx, llama.Config{
		Program: program, Model: model.path,
		ContextSize: l.window, Slots: s.parallel, GPULayers: s.gpuLayers, Embedding: s.embedding,
		Build: build, Repacked: info.Quant == gguf.Q4, PrefixCache: prefixCache(build, s), Status: s.status,
	})
	if err != nil {
		return nil, err
	}
	if s.embedding {
		l.embed = l.embedderOf(model.name, info)
		return l, nil
	}
	l.dialect = dialectOf(ctx, l.server.Connect(model.name, idleTimeout), info, s)
	if err := ctx.Err(); err != nil { // the template's abilities would stay unknown
		l.server.Close()
		return nil, err
	}
	if l.format == nil {
		l.client = toolcall.Recover(connect(model.name, l.server), model.name)
	} else {
		l.client = l.inFormat(info)
	}
	return l, nil
}

// prefixCache returns no folder for a GPU, which reads a prompt about as fast as a disk does.
func prefixCache(build llama.Build, s settings) string {
	cache, err := userdir.Cache()
	if err != nil || !build.OnCPU || s.embedding {
		return ""
	}
	return filepath.Join(cache, "prompts")
}

// chosenServer returns the program that the user named, or "" if they named none.
func chosenServer(setting string) (string, error) {
	name := cmp.Or(setting, os.Getenv("TROUPE_LLAMA_SERVER"))
	if name == "" {
		return "", nil
	}
	program, err := exec.LookPath(userdir.ExpandHome(name))
	if err != nil {
		return "", fmt.Errorf("the llama-server that was named cannot run (%w); correct it, or name none to have one installed", err)
	}
	return program, nil
}

// FindServer returns the llama-server program that a [Model] uses if none is named:
// the one on PATH, or else one in the cache, which it installs if need be.
// It reports an installation to progress, as lines for people.
func FindServer(ctx context.Context, progress io.Writer) (program string, err error) {
	cache, err := userdir.Cache()
	if err != nil {
		return "", err
	}
	return llama.Finder{Cache: cache, Progress: cmp.Or(progress, io.Discard)}.Find(ctx)
}

func connect(name string, server *llama.Server) troupe.Model {
	client := openai.New(name, openai.WithBaseURL(server.URL+"/v1"), openai.WithAPIKey(server.Key),
		openai.WithHTTPClient(server.Client), openai.WithIdleTimeout(idleTimeout))
	return troupe.ModelFunc(func(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
		return endLoops(request, client.Generate(ctx, request))
	})
}
