package agents

import (
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/suggest"
)

// builtIns has the names of other runtimes' own tools, by the kind of work that they do.
var builtIns = map[string][]string{
	anyChange: strings.Fields(`write edit multiedit notebookedit patch applypatch editfiles editfile writefile writetofile replace create delete
		createfile deletefile searchreplace strreplace strreplaceeditor applydiff insertcontent replacestringinfile fswrite`),
	"bash": strings.Fields(`bash shell powershell execute exec terminal command runcommand runcommands runinterminal runshellcommand
		runterminalcmd runterminalcommand executecommand executebash execcommand localshell runtasks`),
	"read": strings.Fields(`read readfile readmanyfiles grep glob list ls externaldirectory view search codebase codebasesearch grepsearch
		filesearch searchfiles searchfilecontent listdir listdirectory listfiles notebookread fsread`),
	"web":   strings.Fields("web fetch webfetch websearch googlewebsearch fetchwebpage browser browseraction network internet"),
	"task":  strings.Fields("task agent subagent runsubagent newtask"),
	"skill": {"skill"},
	// No tool of troupe's does the work of these.
	"none": strings.Fields(`todowrite todoread todo todos askuserquestion question enterplanmode exitplanmode killshell killbash bashoutput
		slashcommand lsp doomloop savememory`),
}

// builtInKind returns "" for a folded name that is none of the builtIns.
func builtInKind(name string) string {
	for kind, names := range builtIns {
		if slices.Contains(names, strings.ReplaceAll(name, "_", "")) {
			return kind
		}
	}
	return ""
}

// withoutPlugin drops what Claude Code puts before the name of a plugin's or a connector's server.
func withoutPlugin(name, utility string) string {
	if at := strings.Index(name+"_", "_"+utility+"_"); at >= 0 && (strings.HasPrefix(name, "plugin_") || strings.HasPrefix(name, "claude_ai_")) {
		return name[at+1:]
	}
	return name
}

// reportIdleBans warns of banned names that fit none of the candidates. A server's tools
// are not known yet, so its name counts for them.
func reportIdleBans(spec *Spec, candidates []candidate, servers []string) {
	for _, rule := range spec.limits.tools {
		var idle []string
		for _, name := range rule.names {
			name, _, _ = strings.Cut(name, "(")
			fits := func(c candidate) bool { return c.isNamed(name) || c.isLike(name) }
			onServer := func(server string) bool { return strings.HasPrefix(withoutPlugin(name, server)+"_", server+"_") }
			if name != "*" && name != anyMCP && builtInKind(name) == "" && !slices.ContainsFunc(candidates, fits) && !slices.ContainsFunc(servers, onServer) {
				idle = append(idle, name)
			}
		}
		if len(idle) > 0 {
			spec.warnOf(rule.from, "%s names %.300s, which troupe does not know, so that may restrict nothing; check the spelling, and write a server's tool as SERVER_TOOL",
				rule.from.Key(), suggest.SomeOf(idle))
		}
	}
}
