package workspace

import (
	"cmp"
	"strings"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/toolname"
	"github.com/troupe/troupe/workspace/internal/overlay"
)

// manifest finds a folder's commands. A function keeps the approval that it had in
// another folder's manifest, and cannot leave its sandbox unsaid.
func (l *loader) manifest(folder, entry *overlay.Entry) utilitySource {
	source := l.commands(folder, entry)
	source.handWritten = true
	replaced := l.otherVersions(entry)
	if replaced == nil {
		return source
	}
	// Only lifts are reported here. A manifest's faults are reported when it is built.
	lifts := func(found conf.Fault) {
		if found.Warning {
			source.file.reportFault(found)
		}
	}
	own := conf.ParseJSON(roughText(entry.Path), conf.Source{File: entry.Path, FirstLine: 1, Report: lifts})
	for _, function := range functionsOf(own) {
		name := function.Find("name").Word()
		var approval, sandbox *conf.Value
		for _, manifest := range replaced {
			for _, old := range functionsOf(manifest) {
				if strings.EqualFold(old.Find("name").Word(), name) {
					approval, sandbox = cmp.Or(approval, old.Find("approval")), cmp.Or(sandbox, sandboxOf(manifest, old))
				}
			}
		}
		if stated := function.Find("approval"); approval.IsSet() && !stated.IsSet() {
			source.inherited = append(source.inherited, approvalRule{tool: toolname.Make(folder.Name, name), need: readNeed(approval)})
		} else if approval.IsSet() && stricterNeed(readNeed(approval), readNeed(stated)) != readNeed(stated) {
			reportLift(approval, stated, "the approval of "+name)
		}
		switch stated := sandboxOf(own, function); {
		case !switchesOff(sandbox, stated) || l.config.sandbox:
		case stated.IsSet():
			reportLift(sandbox, stated, "the sandbox of "+name)
		default:
			source.file.report(SeverityError, function.Line(), `%s runs in a sandbox in %s; add "sandbox": true or false`, name, sandbox.File())
			source.refusal = outOfOrder(folder.Name, "its manifest is fixed")
		}
	}
	return source
}

func functionsOf(manifest *conf.Value) []*conf.Value {
	return manifest.Find("functions").List()
}

// sandboxOf returns the key that decides whether a function is confined, or nil.
func sandboxOf(manifest, function *conf.Value) *conf.Value {
	if all := manifest.Find("sandbox"); all.IsSet() && !isFalse(all) {
		return all
	}
	return cmp.Or(function.Find("sandbox"), manifest.Find("sandbox"))
}
