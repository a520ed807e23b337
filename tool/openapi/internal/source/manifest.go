package source

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/fault"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/tool/internal/fetch"
	"github.com/troupe/troupe/tool/openapi/internal/spec"
	"github.com/troupe/troupe/tool/openapi/internal/tree"
)

// A Manifest is a ChatGPT plugin's ai-plugin.json.
type Manifest struct {
	Name, Description, Prompt string
	// Auth is none, service_http, user_http or oauth, in lower case.
	Auth string
	// Basic says that the token goes in a Basic header, and not a Bearer one.
	Basic  bool
	Token  spec.Address
	Scopes []string

	document *tree.Document
}

// field finds a key in any letter case, with or without its underscores.
func field(object jsonx.Value, key string) (found jsonx.Member) {
	for _, m := range object.Members {
		if strings.EqualFold(strings.NewReplacer("_", "", "-", "").Replace(m.Name), strings.ReplaceAll(key, "_", "")) {
			found = m
		}
	}
	return found
}

func textOf(object jsonx.Value, key string) string {
	return strings.TrimSpace(field(object, key).Value.Text)
}

func isManifest(root jsonx.Value) bool {
	return field(root, "api").Name != "" || field(root, "name_for_model").Name != ""
}

func readManifest(d *tree.Document) *Manifest {
	auth := field(d.Root, "auth").Value
	return &Manifest{
		Name:        textOf(d.Root, "name_for_model"),
		Description: cmp.Or(textOf(d.Root, "description_for_human"), textOf(d.Root, "name_for_human")),
		Prompt:      textOf(d.Root, "description_for_model"),
		Auth:        strings.ToLower(cmp.Or(textOf(auth, "type"), auth.Text, "none")),
		Basic:       strings.EqualFold(textOf(auth, "authorization_type"), "basic"),
		Token:       spec.Address{Text: textOf(auth, "authorization_url"), From: d}, // despite its name
		Scopes:      strings.Fields(textOf(auth, "scope")),
		document:    d,
	}
}

// Fault returns an error at a key of one of the manifest's sections.
func (m *Manifest) Fault(section, key, format string, args ...any) *fault.Error {
	outer := field(m.document.Root, section)
	return m.document.Fault([]string{outer.Name, field(outer.Value, key).Name}, format, args...)
}

func (l *Loader) documentOf(ctx context.Context, m *Manifest) (*tree.Document, error) {
	api := field(m.document.Root, "api").Value
	written := cmp.Or(textOf(api, "url"), strings.TrimSpace(api.Text))
	if kind := textOf(api, "type"); kind != "" && !strings.EqualFold(kind, "openapi") {
		return nil, m.Fault("api", "type", `the API's type is %.40q; only "openapi" can be used`, kind)
	}
	if written == "" {
		return nil, m.Fault("api", "url", `the manifest names no document; add "api": {"type": "openapi", "url": "..."}`)
	}
	document, err := l.find(ctx, m.document, written)
	if err == nil {
		err = isDocument(document)
	}
	if placed, ok := errors.AsType[*fault.Error](err); err != nil && (!ok || placed.Line == 0 || IsAddress(placed.File)) {
		err = m.Fault("api", "url", "%v", err)
	}
	return document, err
}

func isDocument(d *tree.Document) error {
	if spec.IsDocument(d.Root) {
		return nil
	}
	return d.Fault(nil, `it is not an OpenAPI document, which has "openapi" or "swagger"`)
}

// find reads a manifest's api.url. A saved manifest often still has the address or
// the path that it had on its server, with the document saved beside it.
func (l *Loader) find(ctx context.Context, manifest *tree.Document, written string) (*tree.Document, error) {
	if manifest.Address != nil || IsAddress(written) {
		address, err := l.Hosts.Resolve(spec.Address{Text: written, From: manifest}, nil)
		if err != nil {
			return nil, err
		}
		if saved := l.savedBeside(manifest, address); saved != nil {
			return saved, nil
		}
		return l.download(ctx, address, isDocument)
	}
	named := localPath(manifest.Name, written)
	for _, path := range []string{named, filepath.Join(filepath.Dir(manifest.Name), filepath.Base(named))} {
		if l.exists(path) && path != filepath.Clean(manifest.Name) {
			return l.file(path)
		}
	}
	if full := WithScheme(written); full != written {
		return l.find(ctx, manifest, full)
	}
	if l.Base != nil && strings.HasPrefix(written, "/") {
		return l.find(ctx, manifest, l.Base.Scheme+"://"+l.Base.Host+written)
	}
	return l.file(named)
}

func (l *Loader) exists(path string) bool {
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		l.OnFile(path)
	}
	return err == nil
}

// savedBeside returns a file that has the address's name and describes an API on its
// host. By the name alone, openapi.yaml could be any plugin's.
func (l *Loader) savedBeside(manifest *tree.Document, address *url.URL) *tree.Document {
	name := path.Base(address.Path)
	saved := filepath.Join(filepath.Dir(manifest.Name), name)
	if manifest.Address != nil || !filepath.IsLocal(name) || name == "." || !l.exists(saved) {
		return nil
	}
	document, err := l.file(saved)
	if err != nil || !spec.IsDocument(document.Root) {
		return nil
	}
	api, err := spec.Read(document, func(*tree.Document, string) (*tree.Document, error) { return nil, errors.ErrUnsupported })
	if err != nil || !slices.ContainsFunc(api.Servers(nil, nil), func(server spec.Address) bool {
		u, err := url.Parse(server.Text)
		return err == nil && fetch.IsWeb(u) && strings.EqualFold(u.Host, address.Host)
	}) {
		return nil
	}
	return document
}
