package hub

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/troupe/troupe/model/local/internal/hub/download"
)

// A Snapshot is a repository at one commit.
type Snapshot struct {
	Files []string // slash-separated

	client       *Client
	repo, commit string
	entries      map[string]entry // nil if it was read from the cache
}

func folderName(repo string) string { return "models--" + strings.ReplaceAll(repo, "/", "--") }

// Cached lists what the cache holds of a repository, without the network: a
// snapshot for each commit, with the main branch's first.
func (c *Client) Cached(repo string) []*Snapshot {
	root := filepath.Join(c.Cache, folderName(repo))
	main, _ := os.ReadFile(filepath.Join(root, "refs", "main"))
	commits, _ := os.ReadDir(filepath.Join(root, "snapshots"))
	var snapshots []*Snapshot
	for _, commit := range commits {
		s := &Snapshot{client: c, repo: repo, commit: commit.Name()}
		_ = fs.WalkDir(os.DirFS(s.Path(".")), ".", func(name string, _ fs.DirEntry, _ error) error {
			if download.Exists(s.Path(name)) {
				s.Files = append(s.Files, name)
			}
			return nil
		})
		snapshots = append(snapshots, s)
		if s.commit == strings.TrimSpace(string(main)) {
			snapshots[0], snapshots[len(snapshots)-1] = s, snapshots[0]
		}
	}
	return snapshots
}

func (s *Snapshot) root() string { return filepath.Join(s.client.Cache, folderName(s.repo)) }

// Path is where the named file is once fetched. Path(".") is the folder.
func (s *Snapshot) Path(name string) string {
	return filepath.Join(s.root(), "snapshots", s.commit, filepath.FromSlash(name))
}

// In returns the snapshot as it would be in another cache.
func (s *Snapshot) In(cache string) *Snapshot {
	moved, client := *s, *s.client
	moved.client, client.Cache = &client, cache
	return &moved
}

// Size returns how many bytes the named files have, and how many of those are still to be fetched.
func (s *Snapshot) Size(names ...string) (total, missing int64) {
	for _, name := range names {
		e := s.entries[name]
		have := int64(0)
		for _, path := range []string{s.Path(name), filepath.Join(s.root(), "blobs", e.LFS.OID+".incomplete")} {
			if stat, err := os.Stat(path); err == nil {
				have = max(have, stat.Size())
			}
		}
		total, missing = total+max(e.Size, have), missing+max(e.Size-have, 0)
	}
	return total, missing
}

// Fetch downloads those of the named files that the cache lacks.
func (s *Snapshot) Fetch(ctx context.Context, names ...string) error {
	for _, name := range names {
		if err := s.fetch(ctx, name); err != nil {
			return err
		}
	}
	if s.entries == nil {
		return nil
	}
	refs := filepath.Join(s.root(), "refs")
	if err := os.MkdirAll(refs, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(refs, "main"), []byte(s.commit), 0o644)
}

func (s *Snapshot) fetch(ctx context.Context, name string) error {
	if !fs.ValidPath(name) || !filepath.IsLocal(name) {
		return fmt.Errorf("the hub lists a file with the unsafe name %q", name)
	}
	path, e := s.Path(name), s.entries[name]
	if download.Exists(path) {
		return nil
	}
	id := cmp.Or(e.LFS.OID, e.OID)
	if !isHex(id, 64) && !isHex(id, 40) {
		if strings.HasPrefix(id, "*") { // masked until the licence is accepted
			return &download.StatusError{Host: "the hub", Code: 403}
		}
		return fmt.Errorf("the hub gives no checksum for %s", name)
	}
	blob := filepath.Join(s.root(), "blobs", id)
	err := download.File{
		Name:    s.repo + "/" + name,
		URL:     s.client.Endpoint + (&url.URL{Path: "/" + s.repo + "/resolve/" + s.commit + "/" + name}).EscapedPath(),
		Token:   s.client.Token,
		Path:    blob,
		Lock:    filepath.Join(s.client.Cache, ".locks", folderName(s.repo), id+".lock"),
		Size:    e.Size,
		SHA256:  e.LFS.OID,
		GitSHA1: e.OID,
	}.Fetch(ctx, s.client.Progress)
	if err != nil {
		return err
	}
	return link(blob, path)
}

// link makes blob appear at path, whatever the file system allows.
func link(blob, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	relative, err := filepath.Rel(filepath.Dir(path), blob)
	if err != nil {
		return err
	}
	if os.Symlink(relative, path) == nil || download.Exists(path) || os.Link(blob, path) == nil || download.Exists(path) {
		return nil
	}
	return os.Rename(blob, path)
}
