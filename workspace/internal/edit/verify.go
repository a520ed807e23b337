package edit

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace/internal/botsharp"
	"github.com/troupe/troupe/workspace/internal/save"
	"github.com/troupe/troupe/workspace/internal/source"
)

// verify refuses edited files that have a new error, or another meaning than was asked.
func (d *draft) verify(after *draft, change catalog.Edit) error {
	if err := checkSizes(after.files...); err != nil {
		return err
	}
	known := d.problems()
	if change.Instruction != nil {
		if err := after.checkInstruction(); err != nil {
			return invalid("%w", err)
		}
	}
	if after.unreadable == nil || d.unreadable != nil {
		for _, problem := range after.problems() {
			if problem.Severity == catalog.SeverityError && !slices.ContainsFunc(known, func(p catalog.Problem) bool { return p.Message == problem.Message }) {
				return invalid("%w", problem)
			}
		}
	}
	if key := cmp.Or(d.missedKey(after, change), d.missedUtility(after, change), d.strayKey(after)); key != "" {
		return d.refuse(key, "%s is written in a way that cannot be changed safely, such as with an alias; edit the file by hand", key)
	}
	return nil
}

func checkSizes(files ...save.File) error {
	for _, f := range files {
		if len(save.Encode(f.Text, f.Data)) > source.MaxFileSize {
			return invalid("%s would be larger than the limit of %d KiB; shorten it", f.Path, source.MaxFileSize>>10)
		}
	}
	return nil
}

// checkInstruction checks a BotSharp template itself, since a load misses a file that is not there yet.
func (d *draft) checkInstruction() error {
	if d.isBot() {
		return botsharp.CheckTemplate(d.files[1].Path, d.body)
	}
	for _, problem := range d.spec.File.Problems {
		if problem.Severity == catalog.SeverityError && problem.Line >= d.body.Line {
			return problem
		}
	}
	return nil
}

func (d *draft) missedKey(after *draft, change catalog.Edit) string {
	switch {
	case after.unreadable != nil && d.unreadable == nil:
		return "the file"
	case after.body.Text != *cmp.Or(change.Instruction, &d.body.Text):
		return "the instruction"
	case after.spec.Info.Description != *cmp.Or(change.Description, &d.spec.Info.Description):
		return "description"
	case strings.ReplaceAll(after.ownModel(), " ", "") != strings.ReplaceAll(*cmp.Or(change.Model, new(d.ownModel())), " ", ""):
		return "model"
	case after.spec.MergeUtilities != *cmp.Or(change.MergeUtilities, &d.spec.MergeUtilities):
		return "mergeUtility"
	}
	return ""
}

func (d *draft) missedUtility(after *draft, change catalog.Edit) string {
	uses, changes := after.uses(), d.utilityChanges(change)
	for _, c := range changes {
		at := after.indexOf(uses, c.name)
		isOn := at >= 0 && uses[at].On
		if isOn != (c.state == useOn) || c.state == useOff && at < 0 || c.state == useRemoved && at >= 0 && !c.given && d.spec.Err == nil {
			return "utilities"
		}
	}
	for _, old := range d.uses() {
		asked := slices.ContainsFunc(changes, func(c utilityChange) bool { return c.matches(old.Name) })
		if !asked && old.Inherited == "" && !slices.Contains(uses, old) {
			return "utilities"
		}
	}
	return ""
}

// strayKey returns a key that no edit is about, and that has changed all the same.
func (d *draft) strayKey(after *draft) string {
	editable := []string{"description", "mergeUtility", "utilities", "model", "disabled"}
	if d.isBot() {
		editable = append(editable[:3], "llmConfig", "skills")
	}
	for _, value := range slices.Concat(d.settings.Pairs(), after.settings.Pairs()) {
		key := value.Key()
		isEditable := slices.ContainsFunc(editable, func(own string) bool { return value == d.get(own) || value == after.get(own) })
		if !isEditable && !bytes.Equal(d.get(key).JSON(), after.get(key).JSON()) {
			return key
		}
	}
	return ""
}
