package edit

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace/internal/overlay"
	"github.com/troupe/troupe/workspace/internal/save"
	"github.com/troupe/troupe/workspace/internal/source"
	"github.com/troupe/troupe/workspace/internal/splice"
)

// readBotInstruction returns the file that a load takes for the default
// channel, else a blank one, else a new one in the folder of agent.json.
func (e *Editor) readBotInstruction(dir string) save.File {
	root, _ := overlay.Root(e.Dirs) // The load that follows reports it.
	folder := root.Child("agents").Child(filepath.Base(dir))
	var blank []save.File
	for _, parent := range []*overlay.Entry{folder.Child("instructions"), folder} {
		for _, name := range []string{"instruction.liquid", "instruction.txt"} {
			if entry := parent.Child(name); entry != nil {
				f := save.Read(entry.Path, source.MaxFileSize)
				if f.Err != nil || strings.TrimSpace(f.Text) != "" {
					return f
				}
				blank = append(blank, f)
			}
		}
	}
	if len(blank) > 0 {
		return blank[0]
	}
	return save.Read(filepath.Join(subfolder(dir, "instructions"), "instruction.liquid"), source.MaxFileSize)
}

// subfolder returns the path of a folder in dir, in the letter case that it has if it exists.
func subfolder(dir, name string) string {
	root, _ := overlay.Root([]string{dir}) // The write that follows reports it.
	if entry := root.Child(name); entry != nil {
		return entry.Path
	}
	return filepath.Join(dir, name)
}

// editBot gives files, which are agent.json and the instruction, their new texts.
func (d *draft) editBot(change catalog.Edit, files []save.File) {
	if change.Instruction != nil {
		files[1] = files[1].With(*change.Instruction)
	}
	doc := splice.JSON(files[0].Text)
	setOrDelete(doc, change.Description, "description")
	if change.Model != nil {
		prefix, model, _ := strings.Cut(*change.Model, "/")
		setOrDelete(doc, &prefix, "llmConfig", "provider")
		setOrDelete(doc, &model, "llmConfig", "model")
	}
	if change.MergeUtilities != nil {
		doc.SetBool(*change.MergeUtilities, "mergeUtility")
	}
	for _, c := range d.utilityChanges(change) {
		c.editEntries(doc, slices.ContainsFunc(d.written("skills"), c.matches))
	}
	files[0] = files[0].With(doc.String())
}

// editEntries changes the list "utilities", where each entry has its own "disabled".
// An entry of "skills" has none, so it moves there to be switched off.
func (c utilityChange) editEntries(doc *splice.Doc, isSkill bool) {
	if c.state != useOn {
		doc.RemoveNames("skills", c.matches)
	}
	if c.state == useRemoved && !c.given {
		doc.RemoveNames("utilities", c.matches)
		return
	}
	isOff := c.state != useOn
	if !c.listed && !isOff && (c.given || isSkill) {
		return
	}
	doc.MakeList("utilities")
	entries := func() []*conf.Value {
		return conf.ParseJSON(doc.String(), conf.Source{Report: func(conf.Fault) {}}).Section().Get("utilities").List()
	}
	if !c.listed {
		others := entries()
		doc.AddName("utilities", c.name)
		if len(others) == 0 || others[0].IsMapping() { // the only shape that BotSharp itself reads
			doc.MakeMapping("utilities", strconv.Itoa(len(others)))
		}
	}
	for i, entry := range entries() {
		if c.matches(nameOf(entry)) && isOff != (entry.IsMapping() && entry.Section().Get("disabled").Bool()) {
			doc.MakeMapping("utilities", strconv.Itoa(i))
			doc.SetBool(isOff, "utilities", strconv.Itoa(i), "disabled")
		}
	}
}
