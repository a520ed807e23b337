package llama

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/troupe/troupe/model/local/internal/hub/download"
)

const releasesAPI = "https://api.github.com/repos/ggml-org/llama.cpp/releases"

// patience is how long GitHub may take to answer, if there is another build to use.
const patience = 2 * time.Second

// assetName is the release's archive for a platform, or "" if it has none.
func assetName(system, arch string) string {
	platform := map[string]string{"linux": "ubuntu-%s.tar.gz", "darwin": "macos-%s.tar.gz", "windows": "win-cpu-%s.zip"}[system]
	processor := map[string]string{"amd64": "x64", "arm64": "arm64"}[arch]
	if platform == "" || processor == "" {
		return ""
	}
	return "llama-b" + build + "-bin-" + fmt.Sprintf(platform, processor)
}

// installRelease unpacks the pinned release into the cache, having checked it against
// the digest that is published with it.
func (f Finder) installRelease(ctx context.Context) (string, error) {
	dir := filepath.Join(f.root(), "release")
	// A whole copy that did not start is not fetched again: what it lacks is the system's.
	unpacked := filepath.Join(dir, ".unpacked")
	if program, err := programIn(dir); err == nil && download.Exists(unpacked) {
		return program, nil
	}
	archive, err := f.releaseArchive(ctx, filepath.Dir(dir))
	if err != nil {
		return "", err
	}
	if err := archive.Fetch(ctx, f.Progress); err != nil {
		return "", err
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := unpack(archive.Path, dir); err != nil {
		return "", fmt.Errorf("unpack %s: %w", archive.Name, err)
	}
	_ = os.Remove(archive.Path)
	if err := os.WriteFile(unpacked, nil, 0o644); err != nil {
		return "", err
	}
	return programIn(dir)
}

func (f Finder) releaseArchive(ctx context.Context, dir string) (download.File, error) {
	name := assetName(runtime.GOOS, runtime.GOARCH)
	if name == "" {
		return download.File{}, fmt.Errorf("it has no release for %s/%s", runtime.GOOS, runtime.GOARCH)
	}
	var release struct {
		Assets []struct {
			Name, Digest string
			Size         int64
			URL          string `json:"browser_download_url"`
		}
	}
	if f.impatient {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, patience, fmt.Errorf("no answer in %v", patience))
		defer cancel()
	}
	if _, err := download.JSON(ctx, cmp.Or(f.releases, releasesAPI)+"/tags/b"+build, "", &release); err != nil {
		return download.File{}, err
	}
	for _, asset := range release.Assets {
		if sum, ok := strings.CutPrefix(asset.Digest, "sha256:"); ok && sum != "" && asset.Name == name {
			return download.File{Name: name, URL: asset.URL, Path: filepath.Join(dir, name), Size: asset.Size, SHA256: sum}, nil
		}
	}
	return download.File{}, fmt.Errorf("release b%s lists no %s with a SHA-256 digest", build, name)
}
