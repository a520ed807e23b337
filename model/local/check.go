package local

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"slices"

	"github.com/troupe/troupe/internal/userdir"
	"github.com/troupe/troupe/model/local/internal/gguf"
	"github.com/troupe/troupe/model/local/internal/hub/download"
	"github.com/troupe/troupe/model/local/internal/llama"
)

// Check describes, for people, each download that [Model.Start] would make, and
// returns any fault that is sure to stop it. It uses no network and changes nothing.
func (m *Model) Check() (downloads []string, err error) {
	program, serverErr := chosenServer(m.settings.server)
	program = cmp.Or(program, serverAtHand())
	weights, weightsErr := missingWeights(m.ref, program)
	if err := cmp.Or(m.settings.check(), serverErr, weightsErr); err != nil {
		return nil, m.fail(err)
	}
	if weights != "" {
		downloads = append(downloads, weights)
	}
	if program == "" {
		downloads = append(downloads, "llama.cpp, since no llama-server is on PATH")
	}
	return downloads, nil
}

// missingWeights returns "" if they are on disk.
func missingWeights(ref, program string) (string, error) {
	found, ok := onDisk(ref)
	if _, _, valid := parseRepo(ref); !ok && !valid && ref != "" {
		return "", badRef(ref)
	}
	l, err := openLibrary(io.Discard)
	var wanted []string
	switch {
	case err != nil && !ok:
		return "", err
	case ref == "":
		if found, wanted, err = l.defaultPlan(llama.Inspect(context.Background(), program)); err != nil {
			return "", err
		}
	case !ok:
		wanted = []string{ref}
	}
	switch {
	case len(wanted) == 0:
		_, err := gguf.ReadInfo(found.path)
		return "", err
	case l.hub.Offline && !slices.ContainsFunc(wanted, l.canConvert):
		return "", fmt.Errorf("it is not in %s, and HF_HUB_OFFLINE is set; unset that, or name a GGUF file", l.hub.Cache)
	case ref == "":
		return fmt.Sprintf("%s or another default model (up to 6.2 GB) into %s", wanted[0], l.hub.Cache), nil
	default:
		return fmt.Sprintf("%s (its page on the hub has the size) into %s", ref, l.hub.Cache), nil
	}
}

// canConvert reports whether another program has left the model's safetensors in the cache.
func (l library) canConvert(ref string) bool {
	repo, _, _ := parseRepo(ref)
	cached := l.hub.Cached(repo)
	return len(cached) > 0 && len(filter(cached[0].Files, gguf.IsWeights)) > 0
}

// serverAtHand returns the llama-server on PATH or in the cache, or "".
func serverAtHand() string {
	if program, err := exec.LookPath("llama-server"); err == nil {
		return program
	}
	if cache, err := userdir.Cache(); err == nil {
		if program, err := (llama.Finder{Cache: cache}).Installed(); err == nil && download.Exists(program) {
			return program
		}
	}
	return ""
}
