package command

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"

	"github.com/troupe/troupe/internal/protect"
	"github.com/troupe/troupe/tool/command/internal/sandbox"
	"github.com/troupe/troupe/tool/command/internal/shell"
)

func (f *function) watched() bool { return f.engine.watches && (!f.privileged || f.config.Sandbox) }

func (f *function) site() shell.Site {
	home, _ := os.UserHomeDir() // Without one, no path starts there.
	variables := map[string]string{"HOME": home, "PWD": f.dir, "TROUPE_TOOL_DIR": f.folder}
	maps.Copy(variables, f.config.Env)
	return shell.Site{Dir: f.dir, Variables: variables, Watched: f.watched()}
}

func (f *function) gainsRights(program string) bool {
	path, err := interp.LookPathDir(f.dir, expand.ListEnviron("PATH="+cmp.Or(f.config.Env["PATH"], os.Getenv("PATH"))), program)
	return err == nil && sandbox.GainsRights(path)
}

func (f *function) confinement() string {
	switch {
	case f.config.Sandbox:
		return "sandbox"
	case f.watched():
		return "kept from troupe's files by the kernel"
	}
	return "kept from troupe's files by checks of values"
}

// protect keeps every command from the manifest and from the scripts that it runs, apart
// from those that it makes itself.
func (m *manifest) protect(functions []*function) {
	var scripts, outputs, kinds []string
	names := map[string][]string{}
	for _, f := range functions {
		run, written := f.script.Files(f.site())
		scripts, outputs = append(scripts, run...), append(outputs, written...)
		names[f.confinement()] = append(names[f.confinement()], f.name)
	}
	rules := []protect.Rule{protect.Fixed(m.path)}
	for _, script := range scripts {
		if info, err := os.Stat(script); err != nil || !info.Mode().IsRegular() || slices.Contains(outputs, script) {
			continue
		}
		if slices.ContainsFunc(outputs, func(output string) bool { return filepath.Ext(output) == filepath.Ext(script) }) {
			rules = append(rules, protect.Fixed(script))
		} else {
			rules = append(rules, protect.Script(script)...)
		}
	}
	if len(m.faults) == 0 {
		protect.Set(m.path, rules...)
	} else { // The last good version may still be in use.
		protect.Set(m.path+"~", rules...)
	}

	for _, kind := range slices.Sorted(maps.Keys(names)) {
		if len(names) > 1 {
			kind += " (" + strings.Join(names[kind], ", ") + ")"
		}
		kinds = append(kinds, kind)
	}
	if m.config.OnConfinement != nil {
		m.config.OnConfinement(strings.Join(kinds, "; "))
	}
}
