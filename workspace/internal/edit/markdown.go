package edit

import (
	"slices"
	"strings"

	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace/internal/overlay"
	"github.com/troupe/troupe/workspace/internal/source"
	"github.com/troupe/troupe/workspace/internal/splice"
)

func (d *draft) editMarkdown(change catalog.Edit) string {
	return rewriteMarkdown(d.files[0].Text, change.Instruction, func(doc *splice.Doc) {
		setOrDelete(doc, change.Description, "description")
		setOrDelete(doc, change.Model, "model")
		if change.MergeUtilities != nil {
			doc.SetBool(*change.MergeUtilities, "mergeUtility")
		}
		d.editLists(doc, d.utilityChanges(change))
	})
}

// rewriteMarkdown edits a file's front matter, and replaces its body unless that is nil.
func rewriteMarkdown(text string, instruction *string, edit func(*splice.Doc)) string {
	f := &source.File{Entry: &overlay.Entry{}}
	front, body := source.SplitFrontMatter(f, text)
	if instruction == nil {
		instruction = &body.Text
	}
	doc := splice.YAML(front.Text)
	edit(doc)
	opening, closing := "---\n", "---\n"
	if front.Line > 0 {
		lines := strings.SplitAfter(text, "\n")
		opening, closing = strings.Join(lines[:front.Line-1], ""), lines[body.Line-2]
	} else if _, read := source.SplitFrontMatter(f, *instruction); doc.String() == "" && read.Line == 1 && !f.Broken() {
		return *instruction
	}
	if *instruction != "" && !strings.HasSuffix(closing, "\n") {
		closing += "\n"
	}
	return opening + doc.String() + closing + *instruction
}

func setOrDelete(doc *splice.Doc, text *string, path ...string) {
	switch {
	case text == nil:
	case *text == "":
		doc.Delete(path...)
	default:
		doc.SetText(*text, path...)
	}
}

// editLists changes the lists "utilities" and "disabled".
func (d *draft) editLists(doc *splice.Doc, changes []utilityChange) {
	disabled := d.written("disabled")
	hadDisabled := len(disabled) > 0
	disable := func(name string) {
		if !slices.Contains(disabled, "*") && !slices.ContainsFunc(disabled, d.means(name)) {
			doc.AddName("disabled", name)
			disabled = append(disabled, name)
		}
	}
	enable := func(matches func(string) bool) {
		doc.RemoveNames("disabled", matches)
		disabled = slices.DeleteFunc(disabled, matches)
	}
	for _, c := range changes {
		if c.state == useRemoved {
			doc.RemoveNames("utilities", c.matches)
		} else if !c.listed && !c.given {
			doc.AddName("utilities", c.name)
		}
		if c.state == useOn && slices.Contains(disabled, "*") {
			enable(d.means("*"))
			for _, utility := range d.loader.Utilities.All {
				disable(utility.Name)
			}
		}
		if c.state == useOff || c.state == useRemoved && c.given {
			disable(c.name)
		} else {
			enable(c.matches)
		}
	}
	if hadDisabled && len(disabled) == 0 {
		doc.Delete("disabled")
	}
}
