package local

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/troupe/troupe/internal/userdir"
	"github.com/troupe/troupe/model/local/internal/gguf"
	"github.com/troupe/troupe/model/local/internal/hub/download"
)

// Check describes, for people, each download that [Model.Start] would make, and
// returns any fault that is sure to stop it. It uses no network and changes nothing.
func (m *Model) Check() (downloads []string, err error) {
	program, serverErr := chosenServer(m.settings.server)
	weights, weightsErr := missingWeights(m.ref)
	if err := cmp.Or(m.settings.check(), serverErr, weightsErr); err != nil {
		return nil, m.fail(err)
	}
	if weights != "" {
		downloads = append(downloads, weights)
	}
	if program == "" && !hasServer() {
		downloads = append(downloads, "llama.cpp, since no llama-server is on PATH")
	}
	return downloads, nil
}

// missingWeights returns "" if they are on disk.
func missingWeights(ref string) (string, error) {
	if found, ok := onDisk(ref); ok {
		_, err := gguf.ReadInfo(found.path)
		return "", err
	}
	if _, _, ok := parseRepo(ref); !ok && ref != "" {
		return "", badRef(ref)
	}
	switch l, err := openLibrary(io.Discard); {
	case err != nil:
		return "", err
	case l.hub.Offline && !l.canConvert(ref):
		return "", fmt.Errorf("it is not in %s, and HF_HUB_OFFLINE is set; unset that, or name a GGUF file", l.hub.Cache)
	case ref == "":
		return fmt.Sprintf("%s or another default model (up to 3.4 GB) into %s", defaultRepos()[0], l.hub.Cache), nil
	default:
		return fmt.Sprintf("%s (its page on the hub has the size) into %s", ref, l.hub.Cache), nil
	}
}

// canConvert reports whether another program has left the model's safetensors in the cache.
func (l library) canConvert(ref string) bool {
	repo, _, _ := parseRepo(cmp.Or(ref, defaultRepos()[0]))
	cached := l.hub.Cached(repo)
	return len(cached) > 0 && len(filter(cached[0].Files, gguf.IsWeights)) > 0
}

func hasServer() bool {
	if _, err := exec.LookPath("llama-server"); err == nil {
		return true
	}
	cache, err := userdir.Cache()
	if err != nil {
		return false
	}
	receipts, _ := filepath.Glob(filepath.Join(cache, "llama.cpp-b*", "installed"))
	for _, receipt := range receipts {
		if program, err := os.ReadFile(receipt); err == nil && download.Exists(filepath.Join(filepath.Dir(receipt), string(program))) {
			return true
		}
	}
	return false
}
