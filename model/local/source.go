package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/troupe/troupe/internal/userdir"
	"github.com/troupe/troupe/model/local/internal/gguf"
	"github.com/troupe/troupe/model/local/internal/hub"
	"github.com/troupe/troupe/model/local/internal/hub/download"
	"github.com/troupe/troupe/model/local/internal/llama"
)

// A source is a model that is on disk.
type source struct{ name, path string }

// locate finds the model that ref names, and downloads it if need be.
func locate(ctx context.Context, ref string, progress io.Writer) (source, error) {
	if found, ok := onDisk(ref); ok {
		return found, nil
	}
	repo, quant, ok := parseRepo(ref)
	if !ok {
		return source{}, badRef(ref)
	}
	l, err := openLibrary(progress)
	if err != nil {
		return source{}, err
	}
	path, err := l.fetch(ctx, repo, quant)
	if hub.Refused(err) {
		err = fmt.Errorf("%w; check the name, and set HF_TOKEN if the model is private or gated", err)
	}
	return source{ref, path}, err
}

// onDisk finds the model that ref names, if it is ready to load.
func onDisk(ref string) (source, bool) {
	if path := userdir.ExpandHome(ref); download.Exists(path) {
		path, err := filepath.Abs(path)
		return source{filepath.Base(path), path}, err == nil
	}
	l, err := openLibrary(io.Discard)
	if err != nil {
		return source{}, false
	}
	if ref == "" {
		found, _, _ := l.defaultPlan(llama.Build{})
		return found, found.path != ""
	}
	repo, quant, ok := parseRepo(ref)
	if !ok {
		return source{}, false
	}
	path := l.cached(repo, quant)
	return source{ref, path}, path != ""
}

// parseRepo reads OWNER/REPO[:QUANT]. Many repositories' names end in -GGUF, but .gguf is a file.
func parseRepo(ref string) (repo, quant string, ok bool) {
	repo, quant, _ = strings.Cut(ref, ":")
	return repo, quant, hub.ValidRepo(repo) && (!isGGUF(repo) || quant != "")
}

func badRef(ref string) error {
	switch {
	case isGGUF(ref) && download.Exists("/"+ref):
		return fmt.Errorf("no such file (did you mean local//%s?)", ref)
	case isGGUF(ref):
		return errors.New("no such file")
	}
	return errors.New("name a model as local/PATH.gguf or local/OWNER/REPO[:QUANT]")
}

// A library turns repositories into GGUF files.
type library struct {
	hub       *hub.Client
	converted string // the folder of converted models
	progress  io.Writer
	patience  time.Duration // for a repository's listing, if less than usual
}

func openLibrary(progress io.Writer) (library, error) {
	client, err := hub.FromEnv(progress)
	if err != nil {
		return library{}, err
	}
	cache, err := userdir.Cache()
	return library{hub: client, converted: filepath.Join(cache, "models"), progress: progress}, err
}

// cached returns the model's path if it is ready to load, and otherwise "".
func (l library) cached(repo, quant string) string {
	for _, snapshot := range l.hub.Cached(repo) {
		if parts, err := pickGGUF(snapshot.Files, quant); err == nil {
			return snapshot.Path(parts[0])
		}
	}
	if converted, ok := convertedQuant(quant); ok && download.Exists(l.convertedPath(repo, converted)) {
		return l.convertedPath(repo, converted)
	}
	return ""
}

func (l library) fetch(ctx context.Context, repo, quant string) (string, error) {
	listing := ctx
	if l.patience > 0 {
		var cancel context.CancelFunc
		listing, cancel = context.WithTimeoutCause(ctx, l.patience, fmt.Errorf("no answer in %v", l.patience))
		defer cancel()
	}
	snapshot, err := l.hub.Latest(listing, repo)
	if err != nil {
		// Another program may have left all that a conversion needs.
		cached := l.hub.Cached(repo)
		if len(cached) == 0 || !slices.ContainsFunc(cached[0].Files, gguf.IsWeights) {
			return "", err
		}
		snapshot = cached[0]
	}
	if !slices.ContainsFunc(snapshot.Files, isModelGGUF) {
		return l.convert(ctx, snapshot, repo, quant)
	}
	parts, err := pickGGUF(snapshot.Files, quant)
	if err != nil {
		return "", err
	}
	return snapshot.Path(parts[0]), snapshot.Fetch(ctx, parts...)
}

// convertedQuant returns the quantization to convert to, and whether troupe can write it.
func convertedQuant(asked string) (gguf.Quant, bool) {
	quant := cmp.Or(gguf.Quant(strings.ToUpper(asked)), gguf.Q8)
	return quant, quant == gguf.Q8 || quant == gguf.Q4
}

func (l library) convertedPath(repo string, quant gguf.Quant) string {
	return filepath.Join(l.converted, repo+"-"+string(quant)+".gguf")
}

func (l library) convert(ctx context.Context, snapshot *hub.Snapshot, repo, asked string) (string, error) {
	weights := filter(snapshot.Files, gguf.IsWeights)
	if len(weights) == 0 {
		return "", errors.New("the repository has neither GGUF files nor safetensors weights")
	}
	quant, ok := convertedQuant(asked)
	if !ok {
		return "", fmt.Errorf("the repository has no GGUF files, and troupe converts only to %s and %s; name one of those in place of %s", gguf.Q8, gguf.Q4, asked)
	}
	path := l.convertedPath(repo, quant)
	err := download.Once(ctx, path, path+".lock", l.progress, func() error {
		// Weights that only the conversion needs stay out of the cache that other programs share.
		scratch := path + ".source"
		total, missing := snapshot.Size(weights...)
		if missing > 0 {
			snapshot = snapshot.In(scratch)
			_, missing = snapshot.Size(weights...)
		}
		if err := snapshot.Fetch(ctx, filter(snapshot.Files, gguf.IsDescription)...); err != nil {
			return err
		}
		if err := gguf.Check(snapshot.Path(".")); err != nil {
			_ = os.RemoveAll(scratch)
			return err
		}
		percent := map[gguf.Quant]int64{gguf.Q8: 54, gguf.Q4: 32}[quant] // of 16-bit weights
		if err := download.Room(filepath.Dir(path), missing+total/100*percent); err != nil {
			return err
		}
		if err := snapshot.Fetch(ctx, weights...); err != nil {
			return err
		}
		_, _ = fmt.Fprintf(l.progress, "Converting %s to GGUF (%s)\n", repo, quant)
		if err := gguf.Convert(ctx, snapshot.Path("."), path, quant); err != nil {
			return err
		}
		_ = os.RemoveAll(scratch)
		return nil
	})
	if errors.Is(err, gguf.ErrUnsupported) {
		err = fmt.Errorf("%w; name a repository of GGUF files instead", err)
	}
	return path, err
}

func filter(names []string, keep func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !keep(name) })
}
