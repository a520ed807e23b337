package botsharp

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace/internal/botsharp/convention"
	"github.com/troupe/troupe/workspace/internal/liquid"
	"github.com/troupe/troupe/workspace/internal/overlay"
	"github.com/troupe/troupe/workspace/internal/prompt"
	"github.com/troupe/troupe/workspace/internal/source"
)

// A botTemplate is Liquid from a BotSharp folder. It has either compiled or fault.
type botTemplate struct {
	name     string
	file     *source.File
	compiled *liquid.Template
	fault    error
	reported bool
}

func (p folderParser) readTemplate(entry *overlay.Entry) *botTemplate {
	f := p.tree.Open(entry)
	template := &botTemplate{name: strings.TrimSuffix(entry.Name, filepath.Ext(entry.Name)), file: f}
	if template.fault = f.ErrorIn(func() { f.Read() }); template.fault != nil {
		template.reported = true
		return template
	}
	if before, _, found := strings.Cut(f.Text, "endrender_graph"); found {
		f.Warnf(1+strings.Count(before, "\n"), "graph queries are not supported, so the body of render_graph is printed as text; remove the block")
	}
	if strings.EqualFold(template.name, welcomeName) && !strings.Contains(f.Text, "{%") && !strings.Contains(f.Text, "{{") && convention.IsBrokenJSON(f.Text) {
		f.Warnf(1, "the welcome is not valid JSON, so the user sees it as it is written; correct it")
	}
	// BotSharp's own template for this function misnames it.
	template.compile(source.Passage{Text: strings.ReplaceAll(f.Text, "util-routing-execute_template", "util-instruct-execute_template"), Line: 1})
	return template
}

func (t *botTemplate) compile(text source.Passage) {
	var err error
	if t.compiled, err = liquid.CompileLinked(text.Text, text.Line); err != nil {
		t.fault = prompt.Problem(t.file.Entry.Path, err)
	}
}

// reportFault reports a template's fault once: as an error if an agent needs it.
func (t *botTemplate) reportFault(severity catalog.Severity) {
	if problem, ok := t.fault.(catalog.Problem); ok && !t.reported { //nolint:errorlint // compile stores it unwrapped
		problem.Severity, t.reported = severity, true
		t.file.Problems = append(t.file.Problems, problem)
	}
}

func findTemplate(templates []*botTemplate, name string) *botTemplate {
	if i := slices.IndexFunc(templates, func(t *botTemplate) bool { return strings.EqualFold(t.name, name) }); i >= 0 {
		return templates[i]
	}
	return nil
}

func templateNames(templates []*botTemplate) []string {
	var names []string
	for _, template := range templates {
		names = append(names, template.name)
	}
	return names
}

// CheckTemplate returns the fault that a template at path would have with this text, or nil.
func CheckTemplate(path string, text source.Passage) error {
	template := &botTemplate{file: &source.File{Entry: &overlay.Entry{Path: path}}}
	template.compile(text)
	return template.fault
}
