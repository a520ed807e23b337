// Package source finds an API's document behind a file, a shortcut, a plugin's
// manifest or an address, and knows which hosts the workspace's author named.
//
//	loader := &source.Loader{Hosts: hosts, CacheDir: dir, Timeout: timeout, Warn: warn, OnFile: watch}
//	document, manifest, err := loader.Load(ctx, "tools/openai/todo.url")
package source

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/troupe/troupe/internal/fault"
	"github.com/troupe/troupe/internal/textfile"
	"github.com/troupe/troupe/tool/internal/fetch"
	"github.com/troupe/troupe/tool/openapi/internal/spec"
	"github.com/troupe/troupe/tool/openapi/internal/tree"
)

// Limits of one load, over all of its documents.
const (
	maxBytes     = 64 << 20
	maxDocuments = 5000
)

var errTooLarge = fmt.Errorf("the API's documents are larger than the limit of %d MiB; cut them down", maxBytes>>20)

// A Loader serves one load. It is not safe for concurrent use.
type Loader struct {
	Hosts *Hosts
	// Base may be nil. Header goes with downloads from its origin.
	Base   *url.URL
	Header http.Header
	// CacheDir may be empty.
	CacheDir string
	// Timeout limits the time spent on downloads.
	Timeout time.Duration
	Warn    func(error)
	OnFile  func(path string)

	opened map[string]outcome
	bytes  int
	// waited is the time spent on all downloads, and rechecked on those that had a copy.
	waited, rechecked time.Duration
	warnedStale       bool
}

type outcome struct {
	document *tree.Document
	err      error
}

// IsAddress reports whether source is to be downloaded.
func IsAddress(source string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(strings.TrimSpace(source)), "://")
	return found && (scheme == "http" || scheme == "https")
}

// Load returns the OpenAPI document, and the manifest that led to it, if one did.
func (l *Loader) Load(ctx context.Context, source string) (*tree.Document, *Manifest, error) {
	l.opened = map[string]outcome{}
	document, err := l.first(ctx, source)
	if err == nil {
		err = isAPI(document)
	}
	if err != nil || spec.IsDocument(document.Root) {
		return document, nil, err
	}
	manifest := readManifest(document)
	document, err = l.documentOf(ctx, manifest)
	return document, manifest, err
}

func (l *Loader) first(ctx context.Context, source string) (*tree.Document, error) {
	if IsAddress(source) {
		address, err := url.Parse(strings.TrimSpace(source))
		if err != nil || !fetch.IsWeb(address) {
			return nil, errors.New("the address is not valid; write it like https://example.com/openapi.json")
		}
		return l.site(ctx, address)
	}
	if !strings.EqualFold(filepath.Ext(source), ".url") {
		return l.file(source)
	}
	text, _, err := l.readText(source)
	if err != nil {
		return nil, err
	}
	address, line, err := readShortcut(text)
	if err != nil {
		return nil, fault.At(source, line, "%v", err)
	}
	var document *tree.Document
	if address.Scheme == "file" {
		document, err = l.file(localPath(source, address.String()))
	} else {
		document, err = l.site(ctx, address)
	}
	if err != nil {
		return nil, fault.At(source, line, "%v", err)
	}
	return document, nil
}

// site downloads an address that the author wrote. A bare host stands for its plugin,
// as it did in ChatGPT, unless it serves a document itself.
func (l *Loader) site(ctx context.Context, address *url.URL) (*tree.Document, error) {
	l.Hosts.Name(address)
	if strings.Trim(address.Path, "/") == "" && address.RawQuery == "" && !l.hasCopy(address) {
		if document, err := l.download(ctx, address.JoinPath(".well-known/ai-plugin.json"), isAPI); err == nil {
			return document, nil
		}
	}
	return l.download(ctx, address, isAPI)
}

func isAPI(d *tree.Document) error {
	if spec.IsDocument(d.Root) || isManifest(d.Root) {
		return nil
	}
	return d.Fault(nil, `it is neither an OpenAPI document (with "openapi" or "swagger") nor a plugin manifest (with "api")`)
}

// Open returns the document that a $ref in another names. A download never leads to a file.
func (l *Loader) Open(ctx context.Context, from *tree.Document, reference string) (*tree.Document, error) {
	if from.Address == nil && !IsAddress(reference) {
		return l.file(localPath(from.Name, reference))
	}
	address, err := l.Hosts.Resolve(spec.Address{Text: reference, From: from}, nil)
	if err != nil {
		return nil, err
	}
	return l.download(ctx, address, nil)
}

// once reads each document one time, also one that fails.
func (l *Loader) once(key string, read func() (*tree.Document, error)) (*tree.Document, error) {
	o, ok := l.opened[key]
	switch {
	case ok:
	case len(l.opened) == maxDocuments:
		return nil, fmt.Errorf("the API is split over more than %d documents; bundle them", maxDocuments)
	default:
		o.document, o.err = read()
		l.opened[key] = o
	}
	return o.document, o.err
}

func (l *Loader) file(path string) (*tree.Document, error) {
	return l.once(filepath.Clean(path), func() (*tree.Document, error) {
		text, doubt, err := l.readText(path)
		if err != nil {
			return nil, err
		}
		document, err := tree.Parse(path, text)
		if doubt != nil && err == nil {
			l.Warn(doubt)
		}
		return document, err
	})
}

// readText also returns a warning if the text may not have been read rightly.
func (l *Loader) readText(path string) (text string, doubt, err error) {
	l.OnFile(path)
	if info, err := os.Stat(path); err == nil && info.Size() > int64(maxBytes-l.bytes) {
		return "", nil, fault.At(path, 0, "%v", errTooLarge)
	}
	text, err = textfile.Read(path, maxBytes)
	if encoding, ok := errors.AsType[*textfile.EncodingError](err); ok {
		doubt = fault.At(path, encoding.Line, "%v", err)
	} else if err != nil {
		return "", nil, fault.At(path, 0, "%v", err)
	}
	l.bytes += len(text)
	return text, doubt, nil
}

// localPath reads a path or a file: address that stands in the file from.
func localPath(from, reference string) string {
	path := strings.ReplaceAll(reference, `\`, "/")
	if len(path) > len("file:") && strings.EqualFold(path[:len("file:")], "file:") {
		path = strings.TrimPrefix(strings.TrimPrefix(path[len("file:"):], "//localhost"), "//")
		if rest := strings.TrimPrefix(path, "/"); strings.HasPrefix(rest, "./") || strings.HasPrefix(rest, "../") || filepath.VolumeName(rest) != "" {
			path = rest
		}
	}
	if decoded, err := url.PathUnescape(path); err == nil {
		path = decoded
	}
	if path = filepath.FromSlash(path); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(from), path)
}
