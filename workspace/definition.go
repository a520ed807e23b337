package workspace

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace/internal/botsharp"
)

// A Definition is what an agent's files say now.
type Definition = catalog.Definition

// A UtilityUse is a utility that an agent lists or inherits.
type UtilityUse = catalog.UtilityUse

// Definition describes an agent for an editor, also one that cannot run. It takes
// the names that [Workspace.Agent] does.
func (w *Workspace) Definition(nameOrID string) (Definition, error) {
	d, err := w.openDraft(nameOrID)
	if err != nil {
		return Definition{}, err
	}
	return d.definition(), nil
}

func (d *draft) definition() Definition {
	def := Definition{
		AgentInfo:       d.spec.loaded.info,
		Instruction:     d.body.text,
		InstructionLine: max(d.body.line, 1),
		OwnModel:        d.ownModel(),
		Version:         d.version(),
		MergeUtilities:  d.spec.mergeUtilities,
		Editable:        len(d.files) > 0,
		Utilities:       d.uses(),
		Problems:        d.problems(),
	}
	def.Functions = append([]string{}, def.Functions...)
	return def
}

func (d *draft) ownModel() string {
	if !d.isBot() {
		return d.get("model").Word()
	}
	keys := d.get("llmConfig").Section()
	if prefix, model := keys.Get("provider").Word(), keys.Get("model").Word(); prefix != "" && model != "" {
		return prefix + "/" + model
	}
	return ""
}

func (d *draft) version() string {
	hash := sha256.New()
	for _, f := range d.files {
		fmt.Fprintf(hash, "%q %q\n", f.Path, f.Data)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// problems are those of the agent's file, or of all in its folder.
func (d *draft) problems() []Problem {
	problems := append([]Problem{}, d.spec.file.problems...)
	for _, f := range d.loader.files {
		if f != d.spec.file && d.isBot() && d.isInFolder(f) {
			problems = append(problems, f.problems...)
		}
	}
	slices.SortStableFunc(problems, compareProblems)
	return slices.Compact(problems)
}

func (d *draft) isInFolder(f *file) bool {
	path, _ := filepath.Rel(f.dir, f.entry.Path)
	parts := strings.Split(path, string(filepath.Separator))
	return len(parts) > 2 && strings.EqualFold(parts[0], "agents") && strings.EqualFold(parts[1], filepath.Base(filepath.Dir(d.spec.info.File)))
}

func (d *draft) uses() []UtilityUse {
	uses := []UtilityUse{}
	add := func(u *troupe.Utility, from string) {
		use := UtilityUse{Name: u.Name, Description: u.Description, Inherited: from, Conditional: u.When != nil}
		if known, err := d.loader.utility(u.Name); err == nil {
			use.Description = known.Description
		}
		if use.On = !slices.ContainsFunc(d.spec.disabled, d.means(u.Name)); d.indexOf(uses, u.Name) < 0 {
			uses = append(uses, use)
		}
	}
	for i, utility := range d.spec.utilities {
		add(utility, d.spec.sourceOf(i))
	}
	if d.spec.mergeUtilities {
		utilities, lenders := d.lent()
		for _, utility := range utilities {
			add(utility, strings.Join(lenders[utility.Name], ", "))
		}
	}
	for _, name := range slices.Concat(d.written("utilities"), d.written("disabled")) {
		if _, err := d.loader.utility(name); err != nil && name != "*" && d.indexOf(uses, name) < 0 {
			uses = append(uses, UtilityUse{Name: name, Unknown: true})
		}
	}
	return uses
}

// lent returns the utilities of the routers and groups that the agent is a member
// of, and by name the agents that have each.
func (d *draft) lent() (utilities []*troupe.Utility, lenders map[string][]string) {
	lenders = map[string][]string{}
	for _, other := range d.loader.agents {
		if other.err == nil && slices.Contains(other.info.Members, d.spec.info.Name) {
			for _, utility := range other.assistant.Describe().Utilities {
				utilities, lenders[utility.Name] = append(utilities, utility), append(lenders[utility.Name], other.info.Name)
			}
		}
	}
	return utilities, lenders
}

// written returns the names in a list of utilities, as the file has them.
func (d *draft) written(key string) (names []string) {
	items := itemsOf(d.get(key))
	if d.isBot() {
		if items = d.get(key).List(); key == "disabled" { // there it is about the agent
			return nil
		}
	}
	for _, item := range items {
		if name := nameOf(item); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func nameOf(item *conf.Value) string {
	if item.IsMapping() {
		item = item.Section().Get("name")
	}
	return item.Word()
}

// means returns a test for the spellings of a utility's name.
func (d *draft) means(name string) func(string) bool {
	usual := func(name string) string {
		if utility, err := d.loader.utility(name); err == nil {
			return utility.Name
		}
		return botsharp.UtilityName(name)
	}
	name = usual(name)
	return func(other string) bool {
		return strings.EqualFold(other, name) || botsharp.UtilityName(other) != other && strings.EqualFold(usual(other), name)
	}
}

func (d *draft) indexOf(uses []UtilityUse, name string) int {
	means := d.means(name)
	return slices.IndexFunc(uses, func(use UtilityUse) bool { return means(use.Name) })
}
