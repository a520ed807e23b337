package edit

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
	"github.com/troupe/troupe/workspace/internal/botsharp/convention"
	"github.com/troupe/troupe/workspace/internal/source"
)

// Definition describes an agent as its files are now.
func (e *Editor) Definition(nameOrID string) (catalog.Definition, error) {
	d, err := e.openDraft(e.Current(), nameOrID)
	if err != nil {
		return catalog.Definition{}, err
	}
	return d.definition(), nil
}

func (d *draft) definition() catalog.Definition {
	def := catalog.Definition{
		AgentInfo:       d.spec.Loaded.Info,
		Instruction:     d.body.Text,
		InstructionLine: max(d.body.Line, 1),
		OwnModel:        d.ownModel(),
		Version:         d.version(),
		MergeUtilities:  d.spec.MergeUtilities,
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
func (d *draft) problems() []catalog.Problem {
	problems := append([]catalog.Problem{}, d.spec.File.Problems...)
	for _, f := range d.loader.Tree.Files {
		if f != d.spec.File && d.isBot() && d.isInFolder(f) {
			problems = append(problems, f.Problems...)
		}
	}
	slices.SortStableFunc(problems, source.CompareProblems)
	return slices.Compact(problems)
}

func (d *draft) isInFolder(f *source.File) bool {
	path, _ := filepath.Rel(f.Dir, f.Entry.Path)
	parts := strings.Split(path, string(filepath.Separator))
	return len(parts) > 2 && strings.EqualFold(parts[0], "agents") && strings.EqualFold(parts[1], filepath.Base(filepath.Dir(d.spec.Info.File)))
}

func (d *draft) uses() []catalog.UtilityUse {
	uses := []catalog.UtilityUse{}
	add := func(u *troupe.Utility, from string) {
		use := catalog.UtilityUse{Name: u.Name, Description: u.Description, Inherited: from, Conditional: u.When != nil}
		if known, err := d.loader.Utilities.Find(u.Name); err == nil {
			use.Description = known.Description
		}
		if use.On = !slices.ContainsFunc(d.spec.Disabled, d.means(u.Name)); d.indexOf(uses, u.Name) < 0 {
			uses = append(uses, use)
		}
	}
	for i, utility := range d.spec.Utilities {
		add(utility, d.spec.SourceOf(i))
	}
	if d.spec.MergeUtilities {
		utilities, lenders := d.lent()
		for _, utility := range utilities {
			add(utility, strings.Join(lenders[utility.Name], ", "))
		}
	}
	for _, name := range slices.Concat(d.written("utilities"), d.written("disabled")) {
		if _, err := d.loader.Utilities.Find(name); err != nil && name != "*" && d.indexOf(uses, name) < 0 {
			uses = append(uses, catalog.UtilityUse{Name: name, Unknown: true})
		}
	}
	return uses
}

// lent returns the utilities of the routers and groups that the agent is a member
// of, and by name the agents that have each.
func (d *draft) lent() (utilities []*troupe.Utility, lenders map[string][]string) {
	lenders = map[string][]string{}
	for _, other := range d.loader.Roster.Agents {
		if other.Err == nil && slices.Contains(other.Info.Members, d.spec.Info.Name) {
			for _, utility := range other.Assistant.Describe().Utilities {
				utilities, lenders[utility.Name] = append(utilities, utility), append(lenders[utility.Name], other.Info.Name)
			}
		}
	}
	return utilities, lenders
}

// written returns the names in a list of utilities, as the file has them.
func (d *draft) written(key string) (names []string) {
	items := source.Items(d.get(key))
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
		if utility, err := d.loader.Utilities.Find(name); err == nil {
			return utility.Name
		}
		return convention.UtilityName(name)
	}
	name = usual(name)
	return func(other string) bool {
		return strings.EqualFold(other, name) || convention.UtilityName(other) != other && strings.EqualFold(usual(other), name)
	}
}

func (d *draft) indexOf(uses []catalog.UtilityUse, name string) int {
	means := d.means(name)
	return slices.IndexFunc(uses, func(use catalog.UtilityUse) bool { return means(use.Name) })
}
