package workspace

import (
	"strings"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/workspace/internal/overlay"
)

// This file names the parts of the workspace format that troupe does not run, so
// that none of them is skipped in silence.

// refuseType reports whether the agent is of a type whose other keys are unknown.
func refuseType(keys *conf.Section) bool {
	value := keys.Get("type")
	switch kind := strings.ToLower(value.Word()); kind {
	case "", taskType:
		return false
	case "router", "group", "guide":
		value.Errorf("type: %s is not supported yet; remove it to get a plain agent", kind)
	default:
		value.Errorf("unknown type %.40q; remove it to get a plain agent", kind)
	}
	return true
}

func refuseAgentKeys(keys *conf.Section) {
	for _, key := range strings.Fields("inherit requires agents mode members order maxRounds until transitions artifact rules budget") {
		if value := keys.Get(key); value.IsSet() {
			value.Errorf("%s is not supported yet; remove it", key)
		}
	}
}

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
