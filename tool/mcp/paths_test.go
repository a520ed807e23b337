package mcp

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/protect"
)

func TestALocalServerIsNotAimedAtTroupesFiles(t *testing.T) {
	config := script("plain")
	config.Dir = t.TempDir()
	protect.Workspace(config.Dir)
	server := start(t, config)
	reader, other := toolOf(t, server, "s_files_read"), toolOf(t, server, "s_pid")
	for _, c := range []struct {
		tool               *troupe.Tool
		arguments, refusal string
	}{
		{reader, `{"path": "troupe.yaml"}`, "store, settings"},
		{reader, fmt.Sprintf(`{"all": [{"of": %q}]}`, filepath.Join(config.Dir, ".env")), "store, settings"},
		{other, `{"filePath": "agents/a.md"}`, "defines the workspace"},
		{reader, `{"path": "agents/a.md", "query": "troupe.yaml"}`, ""},
		{other, `{"path": "notes.txt"}`, ""},
	} {
		_, err := c.tool.Run(t.Context(), &troupe.Invocation{Call: troupe.Call{Arguments: []byte(c.arguments)}})
		if c.refusal != "" {
			wantError(t, troupe.Result{Text: fmt.Sprint(err), Error: protect.Refused(err)}, c.refusal)
		} else if err != nil {
			t.Errorf("%s: %v", c.arguments, err)
		}
	}
}

func TestACallThatKillsTheServerHasAnUnknownOutcome(t *testing.T) {
	server := start(t, script("plain"))
	for name, want := range map[string]bool{"s_refuse": false, "s_exit": true} {
		if _, err := toolOf(t, server, name).Run(t.Context(), &troupe.Invocation{}); err == nil || errors.Is(err, troupe.ErrUnknownOutcome) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}
