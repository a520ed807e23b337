package agents

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/suggest"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace/internal/config"
	"github.com/troupe/troupe/workspace/internal/liquid"
	"github.com/troupe/troupe/workspace/internal/prompt"
	"github.com/troupe/troupe/workspace/internal/source"
)

// ReadMarkdown reads agents/NAME.md. Any error in it breaks that agent alone.
func (l *Loader) ReadMarkdown(f *source.File, name string) *Spec {
	spec := &Spec{File: f, Info: catalog.AgentInfo{ID: name, Name: name, Type: TaskType, File: f.Entry.Path}}
	spec.longName = strings.TrimSuffix(filepath.Base(f.Entry.Path), filepath.Ext(f.Entry.Path))
	spec.Check(func() {
		front, body := source.SplitFrontMatter(f, l.Tree.ReadAgent(f))
		settings := source.ParseFrontMatter(front.Text, conf.Source{File: f.Entry.Path, FirstLine: front.Line, Report: f.ReportFault})
		spec.author = authorOf(f.Entry.Path, settings)
		keys := settings.Section()
		l.readFrontMatter(keys, spec)
		l.KeepRestrictions(spec, keys)
		spec.Instruction = compile(spec, keys, body)
	})
	applyLimits(spec)
	return spec
}

// compile reads an instruction as the key "liquid" says, or else as its braces suggest.
func compile(spec *Spec, keys *conf.Section, text source.Passage) troupe.Prompt {
	switch value := keys.Get("liquid"); {
	case !value.IsSet():
		if spec.author == liquid.Unknown {
			spec.placeholders = append(spec.placeholders, placeholdersIn(text)...)
		}
		return prompt.CompileMarkdown(spec.File, text, spec.author)
	case value.Bool():
		return prompt.Compile(spec.File, text)
	}
	return prompt.Verbatim(text)
}

// An agentType reads the keys that only agents of that type have.
type agentType struct {
	name, keys string
	read       func(l *Loader, keys *conf.Section, spec *Spec)
}

func agentTypes() []agentType {
	return []agentType{
		{name: TaskType, read: func(*Loader, *conf.Section, *Spec) {}},
		{RouterType, "agents mode alwaysRoute", (*Loader).readRouter},
		{groupType, "members order maxRounds until transitions introductions", (*Loader).readGroup},
		{guideType, "artifact rules budget steps", (*Loader).readGuide},
	}
}

func (l *Loader) readFrontMatter(keys *conf.Section, spec *Spec) {
	if name := keys.Get("name"); wordOf(name) != "" {
		spec.statedName = name.Word()
	}
	spec.Info.Description = readDescription(keys.Get("description"))
	spec.Info.Access = ReadAccess(keys.Get("access"))
	spec.Model = l.readModel(spec, keys)
	spec.toolFormat = l.Config.Models.ReadFormat(keys.Get("toolFormat"))
	spec.MaxSteps = keys.Get("maxSteps").Count(1)
	spec.MergeUtilities = keys.Get("mergeUtility").Bool()
	spec.Utilities = l.Utilities.ReadList(spec.File, keys.Get("utilities"), l.Protected)
	for _, utility := range l.Utilities.ReadList(spec.File, unlessTruth(keys.Get("disabled")), l.Protected) {
		spec.Disabled = append(spec.Disabled, utility.Name)
	}
	parent := keys.Get("inherit")
	if spec.parent = referenceTo(unlessTruth(parent)); parent != unlessTruth(parent) {
		spec.ignored = append(spec.ignored, parent)
	}
	for _, name := range keys.Get("consults").Names() {
		spec.Consults = append(spec.Consults, referenceTo(name))
	}
	spec.Channels = map[string]troupe.Prompt{}
	var channels []*conf.Value
	spec.forgive(func() {
		spec.Settings = config.ReadSettings(keys, l.Config.Defaults)
		channels = keys.Get("channels").Pairs()
	})
	for _, channel := range channels {
		spec.Channels[strings.ToLower(channel.Key())] = compile(spec, keys, source.Passage{Text: channel.Text(), Line: channel.Line()})
	}
	if requires := keys.Get("requires"); spec.author == liquid.Other && requires.IsMapping() && requires.Find("field") == nil {
		spec.ignored = append(spec.ignored, requires)
	} else {
		spec.Requires = readRequirements(requires)
	}
	readExamples(spec, keys.Get("examples"))
	keys.Get("liquid")
	readLimits(keys, spec)
	if l.readType(keys, spec) {
		reportIgnored(spec, keys)
	}
}

// unlessTruth drops the true or false that other runtimes give to a key that holds names here.
func unlessTruth(value *conf.Value) *conf.Value {
	if _, isTruth := value.Truth(); isTruth {
		return nil
	}
	return value
}

// readType returns false for an unknown type, whose keys nobody can judge.
func (l *Loader) readType(keys *conf.Section, spec *Spec) bool {
	var names []string
	for _, kind := range agentTypes() {
		names = append(names, kind.name)
	}
	switch value := keys.Get("type"); {
	case !value.IsSet(), value == spec.limits.closed:
	case spec.author == liquid.Other && wordOf(value) != TaskType, slices.Contains(othersModes, wordOf(value)),
		!suggest.Mistypes(wordOf(value), names...) && keys.Peek("agents") == nil && keys.Peek("members") == nil && keys.Peek("artifact") == nil:
		spec.ignored = append(spec.ignored, value)
	default:
		if spec.Info.Type = value.OneOf(names...); spec.Info.Type == "" {
			return false
		}
	}
	for _, kind := range agentTypes() {
		if kind.name == spec.Info.Type {
			kind.read(l, keys, spec)
			continue
		}
		for key := range strings.FieldsSeq(kind.keys) {
			switch value := keys.Get(key); {
			case !value.IsSet(), value == spec.limits.closed, key == "mode" && isReadOnlyMode(wordOf(value)):
			case spec.author == liquid.Other, key == "mode" && slices.Contains(othersModes, wordOf(value)):
				spec.ignored = append(spec.ignored, value)
			default:
				value.Errorf("%s is for a %s; add \"type: %s\", or remove it", key, kind.name, kind.name)
			}
		}
	}
	return true
}

func referenceTo(value *conf.Value) Reference { return Reference{value.Word(), value.Line()} }
