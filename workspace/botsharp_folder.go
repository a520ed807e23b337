package workspace

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/workspace/internal/botsharp"
	"github.com/troupe/troupe/workspace/internal/liquid"
	"github.com/troupe/troupe/workspace/internal/overlay"
)

// A botFolder is what agents/ID/ holds beside agent.json, over all the workspaces.
type botFolder struct {
	name string
	// instructions are by lower-case channel, with the default under "".
	instructions map[string]*botTemplate
	templates    []*botTemplate
	functions    []*botFunction
	// responses holds the canned replies of each function.
	responses map[string][]*botTemplate
	samples   []troupe.Message
}

// A botTemplate is Liquid from a BotSharp folder. It has either compiled or fault.
type botTemplate struct {
	name     string
	file     *file
	compiled *liquid.Template
	fault    error
	reported bool
}

func (f *botFolder) isEmpty() bool {
	return len(f.instructions)+len(f.templates)+len(f.functions)+len(f.responses)+len(f.samples) == 0
}

func (f *botFolder) holdsUtilities() bool {
	return strings.EqualFold(f.name, botsharp.UtilityAssistant) || f.name == botsharp.OldUtilityAssistant
}

func (l *loader) readBotFolder(entry *overlay.Entry) *botFolder {
	folder := &botFolder{name: entry.Name, instructions: map[string]*botTemplate{}, responses: map[string][]*botTemplate{}}
	l.entries(entry)
	l.readInstructions(entry, folder)
	l.readFunctions(entry, folder)
	l.readResponses(entry.Child("responses"), folder)
	for _, parent := range []*overlay.Entry{entry.Child("templates"), entry.Child("links")} {
		for _, child := range l.entries(parent) {
			if !child.IsFolder() {
				folder.templates = append(folder.templates, l.readTemplate(child))
			}
		}
		for _, child := range parent.Dotted() {
			if strings.EqualFold(filepath.Ext(child.Name), ".liquid") {
				folder.templates = append(folder.templates, l.readTemplate(child))
			}
		}
	}
	if samples := entry.Child("samples.txt"); samples != nil {
		f := l.open(samples)
		var skipped []int
		folder.samples, skipped = botsharp.Samples(f.read())
		for _, line := range skipped {
			f.report(SeverityWarning, line, `the line is ignored; write "user: TEXT" or "assistant: TEXT"`)
		}
	}
	l.reportUnusedParts(entry, folder)
	return folder
}

func (l *loader) reportUnusedParts(entry *overlay.Entry, folder *botFolder) {
	if welcome := findTemplate(folder.templates, ".welcome"); welcome != nil {
		welcome.file.report(SeverityWarning, 1, "welcome messages are not supported; the user speaks first")
	}
	if tasks := entry.Child("tasks"); len(tasks.Entries()) > 0 {
		l.open(tasks).report(SeverityWarning, 1, "stored tasks are not supported; give the text to troupe run")
	}
	if codes := entry.Child("codes"); len(codes.Entries()) > 0 {
		l.open(codes).report(SeverityWarning, 1, "code scripts are not supported; run them from a manifest in tools/custom")
	}
	if configs := cmp.Or(entry.Child("template-configs.json"), entry.Child("template_configs.json")); configs != nil {
		if f := l.open(configs); len(f.json().List()) > 0 {
			f.report(SeverityWarning, 1, "a model for each template is not supported; the agent's model is used")
		}
	}
}

func (l *loader) readInstructions(entry *overlay.Entry, folder *botFolder) {
	candidates := append(l.entries(entry.Child("instructions")), entry.Child("instruction.liquid"), entry.Child("instruction.txt"))
	for _, child := range candidates {
		if child == nil {
			continue
		}
		parts := strings.Split(strings.ToLower(child.Name), ".")
		channel := strings.Join(parts[1:max(len(parts)-1, 1)], ".")
		switch extension := parts[len(parts)-1]; {
		case parts[0] != "instruction" || len(parts) > 3 || extension != "liquid" && extension != "txt":
			l.open(child).report(SeverityWarning, 1, "the file is ignored; name it instruction.liquid or instruction.CHANNEL.liquid")
		case folder.instructions[channel] != nil:
			l.open(child).report(SeverityWarning, 1, "the file is ignored because of %s; keep one of them", folder.instructions[channel].file.entry.Path)
		default:
			template := l.readTemplate(child)
			if template.reportFault(SeverityError); template.fault != nil || strings.TrimSpace(template.file.text) != "" {
				folder.instructions[channel] = template
			}
		}
	}
}

// readResponses reads func.FUNCTION.N.liquid, and also a name without the number.
func (l *loader) readResponses(responses *overlay.Entry, folder *botFolder) {
	for _, child := range l.entries(responses) {
		parts := strings.Split(child.Name, ".")
		if len(parts) < 3 || !strings.EqualFold(parts[0], "func") {
			l.open(child).report(SeverityWarning, 1, "the file is ignored: only replies to functions are supported, as func.FUNCTION.N.liquid")
			continue
		}
		template, function := l.readTemplate(child), strings.ToLower(parts[1])
		if template.reportFault(SeverityError); template.fault == nil {
			folder.responses[function] = append(folder.responses[function], template)
		}
	}
}

func (l *loader) readTemplate(entry *overlay.Entry) *botTemplate {
	f := l.open(entry)
	template := &botTemplate{name: strings.TrimSuffix(entry.Name, filepath.Ext(entry.Name)), file: f}
	if template.fault = f.errorIn(func() { f.read() }); template.fault != nil {
		template.reported = true
		return template
	}
	// BotSharp's own template for this function misnames it.
	template.compile(passage{strings.ReplaceAll(f.text, "util-routing-execute_template", "util-instruct-execute_template"), 1})
	return template
}

func (t *botTemplate) compile(source passage) {
	var err error
	if t.compiled, err = liquid.CompileLinked(source.text, source.line); err != nil {
		t.fault = liquidProblem(t.file.entry.Path, err)
	}
}

// reportFault reports a template's fault once: as an error if an agent needs it.
func (t *botTemplate) reportFault(severity Severity) {
	if problem, ok := t.fault.(Problem); ok && !t.reported { //nolint:errorlint // compile stores it unwrapped
		problem.Severity, t.reported = severity, true
		t.file.problems = append(t.file.problems, problem)
	}
}

func findTemplate(templates []*botTemplate, name string) *botTemplate {
	if i := slices.IndexFunc(templates, func(t *botTemplate) bool { return strings.EqualFold(t.name, name) }); i >= 0 {
		return templates[i]
	}
	return nil
}

// json returns nil for a file that is broken, or that holds only comments.
func (f *file) json() *conf.Value {
	return conf.ParseJSON(f.read(), conf.Source{File: f.entry.Path, FirstLine: 1, Report: f.reportFault})
}
