package workspace

import (
	"strings"

	"github.com/troupe/troupe/workspace/internal/overlay"
)

// This file names the parts of the workspace format that troupe does not run, so
// that none of them is skipped in silence.

func (l *loader) reportAgentFolder(folder *overlay.Entry) {
	if manifest := folder.Child("agent.json"); manifest != nil {
		l.open(manifest).report(SeverityWarning, 1, "BotSharp's agent folders are not supported yet; write agents/NAME.md")
		return
	}
	for _, entry := range folder.Entries() {
		if name := strings.ToLower(entry.Name); strings.HasSuffix(name, ".md") && name != "readme.md" {
			l.open(entry).report(SeverityWarning, 1, "the file is ignored; to make it an agent, move it up into agents/")
		}
	}
}
