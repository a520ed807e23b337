package botsharp

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace/internal/botsharp/convention"
	"github.com/troupe/troupe/workspace/internal/overlay"
	"github.com/troupe/troupe/workspace/internal/prompt"
	"github.com/troupe/troupe/workspace/internal/source"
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

func (f *botFolder) isEmpty() bool {
	return len(f.instructions)+len(f.templates)+len(f.functions)+len(f.responses)+len(f.samples) == 0
}

func (f *botFolder) holdsUtilities() bool {
	return strings.EqualFold(f.name, convention.UtilityAssistant) || f.name == convention.OldUtilityAssistant
}

// A folderParser reads the parts of a folder, none of which refers to another.
type folderParser struct {
	tree      *source.Tree
	protected prompt.Protected
}

func (p folderParser) read(entry *overlay.Entry) *botFolder {
	folder := &botFolder{name: entry.Name, instructions: map[string]*botTemplate{}, responses: map[string][]*botTemplate{}}
	p.tree.Entries(entry)
	p.readInstructions(entry, folder)
	p.readFunctions(entry, folder)
	p.readResponses(entry.Child("responses"), folder)
	for _, parent := range []*overlay.Entry{entry.Child("templates"), entry.Child("links")} {
		for _, child := range p.tree.Entries(parent) {
			if !child.IsFolder() {
				folder.templates = append(folder.templates, p.readTemplate(child))
			}
		}
		for _, child := range parent.Dotted() {
			if strings.EqualFold(filepath.Ext(child.Name), ".liquid") {
				folder.templates = append(folder.templates, p.readTemplate(child))
			}
		}
	}
	if samples := entry.Child("samples.txt"); samples != nil {
		f := p.tree.Open(samples)
		var skipped []int
		folder.samples, skipped = convention.Samples(f.Read())
		for _, line := range skipped {
			f.Warnf(line, `the line is ignored; write "user: TEXT" or "assistant: TEXT"`)
		}
	}
	p.reportUnusedParts(entry, folder)
	return folder
}

func (p folderParser) reportUnusedParts(entry *overlay.Entry, folder *botFolder) {
	for _, name := range []string{"translation_prompt", "conversation.summary", "json_repair"} {
		if template := findTemplate(folder.templates, name); template != nil {
			template.file.Warnf(1, "troupe does this job in its own way, so the template is used only where a link or execute_template names it")
		}
	}
	if tasks := entry.Child("tasks"); len(tasks.Entries()) > 0 {
		p.tree.Open(tasks).Warnf(1, "stored tasks are not supported; give the text to troupe run")
	}
	if codes := entry.Child("codes"); len(codes.Entries()) > 0 {
		p.tree.Open(codes).Warnf(1, "code scripts are not supported; run them from a manifest in tools/custom")
	}
	if configs := cmp.Or(entry.Child("template-configs.json"), entry.Child("template_configs.json")); configs != nil {
		if f := p.tree.Open(configs); len(f.JSON().List()) > 0 {
			f.Warnf(1, "a model for each template is not supported; the agent's model is used")
		}
	}
}

func (p folderParser) readInstructions(entry *overlay.Entry, folder *botFolder) {
	candidates := append(p.tree.Entries(entry.Child("instructions")), entry.Child("instruction.liquid"), entry.Child("instruction.txt"))
	for _, child := range candidates {
		if child == nil {
			continue
		}
		parts := strings.Split(strings.ToLower(child.Name), ".")
		channel := strings.Join(parts[1:max(len(parts)-1, 1)], ".")
		switch extension := parts[len(parts)-1]; {
		case parts[0] != "instruction" || len(parts) > 3 || extension != "liquid" && extension != "txt":
			p.tree.Open(child).Warnf(1, "the file is ignored; name it instruction.liquid or instruction.CHANNEL.liquid")
		case folder.instructions[channel] != nil:
			p.tree.Open(child).Warnf(1, "the file is ignored because of %s; keep one of them", folder.instructions[channel].file.Entry.Path)
		default:
			template := p.readTemplate(child)
			if template.reportFault(catalog.SeverityError); template.fault != nil || strings.TrimSpace(template.file.Text) != "" {
				folder.instructions[channel] = template
			}
		}
	}
}

// readResponses reads func.FUNCTION.N.liquid, and also a name without the number.
func (p folderParser) readResponses(responses *overlay.Entry, folder *botFolder) {
	for _, child := range p.tree.Entries(responses) {
		parts := strings.Split(child.Name, ".")
		if len(parts) < 3 || !strings.EqualFold(parts[0], "func") {
			p.tree.Open(child).Warnf(1, "the file is ignored: only replies to functions are supported, as func.FUNCTION.N.liquid")
			continue
		}
		template, function := p.readTemplate(child), strings.ToLower(parts[1])
		if template.reportFault(catalog.SeverityError); template.fault == nil {
			folder.responses[function] = append(folder.responses[function], template)
		}
	}
}
