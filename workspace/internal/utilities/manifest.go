package utilities

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/toolname"
	"github.com/troupe/troupe/tool/command"
	"github.com/troupe/troupe/workspace/internal/config"
	"github.com/troupe/troupe/workspace/internal/control"
	"github.com/troupe/troupe/workspace/internal/overlay"
	"github.com/troupe/troupe/workspace/internal/prompt"
	"github.com/troupe/troupe/workspace/internal/source"
)

// manifest finds a folder's commands. A function keeps the approval that it had in
// another folder's manifest, and if it had a sandbox there, it must say whether it still has one.
func (l *loader) manifest(folder, entry *overlay.Entry) definition {
	def := l.commands(folder, entry)
	def.handWritten = true
	replaced := l.Tree.OtherVersions(entry)
	if replaced == nil {
		return def
	}
	// Only lifts are reported here. A manifest's faults are reported when it is built.
	lifts := func(found conf.Fault) {
		if found.Warning {
			def.file.ReportFault(found)
		}
	}
	own := conf.ParseJSON(source.RoughText(entry.Path), conf.Source{File: entry.Path, FirstLine: 1, Report: lifts})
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
			def.inherited = append(def.inherited, control.Rule{Tool: toolname.Make(folder.Name, name), Need: control.ReadNeed(approval)})
		} else if approval.IsSet() && control.StricterNeed(control.ReadNeed(approval), control.ReadNeed(stated)) != control.ReadNeed(stated) {
			source.ReportLift(approval, stated, "the approval of "+name)
		}
		switch stated := sandboxOf(own, function); {
		case !config.SwitchesOff(sandbox, stated) || l.Config.Sandbox:
		case stated.IsSet():
			source.ReportLift(sandbox, stated, "the sandbox of "+name)
		default:
			def.file.Errorf(function.Line(), `%s runs in a sandbox in %s; add "sandbox": true or false`, name, sandbox.File())
			def.refusal = control.OutOfOrder(folder.Name, "its manifest is fixed")
		}
	}
	return def
}

func functionsOf(manifest *conf.Value) []*conf.Value {
	return manifest.Find("functions").List()
}

// sandboxOf returns the key that decides whether a function is confined, or nil.
func sandboxOf(manifest, function *conf.Value) *conf.Value {
	if all := manifest.Find("sandbox"); all.IsSet() && !conf.IsFalse(all) {
		return all
	}
	return cmp.Or(function.Find("sandbox"), manifest.Find("sandbox"))
}

func (l *loader) commands(folder, manifest *overlay.Entry) definition {
	def := definition{name: folder.Name, file: l.Tree.Open(manifest), version: strconv.FormatBool(l.Config.Sandbox)}
	if entry := folder.Child("prompt.liquid"); entry != nil {
		f := l.Tree.Open(entry)
		def.prompt = prompt.Compile(f, source.Passage{Text: f.Read(), Line: 1})
	}
	def.configure = func(keys *conf.Section) builder {
		options := command.Config{
			Name:           folder.Name,
			Sandbox:        keys.Get("sandbox").Bool() || l.Config.Sandbox,
			ReadPaths:      conf.Words(keys.Get("readPaths")),
			Env:            conf.Texts(keys.Get("env")),
			MaxOutputBytes: keys.Get("maxOutputBytes").Count(1),
		}
		return func(_ context.Context, b *Build) (*troupe.Utility, error) {
			options.Warn, options.OnConfinement = b.warn, func(kind string) { b.confinement = kind }
			b.Commands = &options
			b.reads(manifest.Path)
			return command.Load(manifest.Path, options)
		}
	}
	return def
}
