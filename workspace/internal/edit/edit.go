package edit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/textfile"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace/internal/agents"
	"github.com/troupe/troupe/workspace/internal/botsharp/convention"
	"github.com/troupe/troupe/workspace/internal/save"
	"github.com/troupe/troupe/workspace/internal/source"
)

// The states that an [Edit] can give a utility.
const (
	useOn      = "on"
	useOff     = "off"
	useRemoved = "removed"
)

// Edit checks a change to an agent, and writes it to its files.
func (e *Editor) Edit(nameOrID string, change catalog.Edit) (catalog.Definition, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	s := e.Current()
	before, err := e.openDraft(s, nameOrID)
	switch {
	case err != nil:
		return catalog.Definition{}, err
	case len(before.files) == 0:
		return catalog.Definition{}, invalid("the built-in assistant has no file; create an agent named %s to replace it", agents.AssistantName)
	case change.Version != before.version():
		return catalog.Definition{}, fmt.Errorf("%s: %w; load it again, and repeat the change", before.spec.Info.File, catalog.ErrChanged)
	}
	if change, err = before.normalize(change); err != nil {
		return catalog.Definition{}, err
	}
	files := slices.Clone(before.files)
	if before.isBot() {
		before.editBot(change, files)
	} else {
		files[0] = files[0].With(before.editMarkdown(change))
	}
	after, err := newDraft(s, before.spec.Info.File, files)
	if err != nil {
		return catalog.Definition{}, err
	}
	if err := before.verify(after, change); err != nil {
		return catalog.Definition{}, err
	}
	if err := save.Write(files...); err != nil {
		return catalog.Definition{}, err
	}
	if after, err = e.readDraft(e.Current(), before.spec.Info.File); err != nil {
		return catalog.Definition{}, err
	}
	return after.definition(), nil
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %w", troupe.ErrInvalid, fmt.Errorf(format, args...))
}

// refuse blames the line of a key, or the first if the file lacks it.
func (d *draft) refuse(key, format string, args ...any) error {
	return invalid("%w", catalog.Problem{Severity: catalog.SeverityError, File: d.spec.Info.File, Line: max(d.get(key).Line(), 1), Message: fmt.Sprintf(format, args...)})
}

// normalize returns a change in the words that will be written, without the texts and the
// truth that the files already have.
func (d *draft) normalize(change catalog.Edit) (_ catalog.Edit, err error) {
	for _, f := range d.files {
		if f.Err != nil {
			return change, invalid("%w", catalog.Problem{Severity: catalog.SeverityError, File: f.Path, Line: 1, Message: f.Err.Error()})
		}
	}
	news := func(field string, text *string, old string, tidy func(string) string) *string {
		if text == nil {
			return nil
		}
		if !utf8.ValidString(*text) || strings.Contains(*text, "\x00") || len(*text) > source.MaxFileSize {
			err = invalid("the %s must be UTF-8 text without NUL, of at most %d KiB", field, source.MaxFileSize>>10)
		}
		clean := textfile.Decode([]byte(*text), "").String()
		if *text == old || tidy(clean) == old {
			return nil
		}
		return new(tidy(clean))
	}
	change.Description = news("description", change.Description, d.spec.Info.Description, strings.TrimSpace)
	change.Model = news("model", change.Model, d.ownModel(), strings.TrimSpace)
	change.Instruction = news("instruction", change.Instruction, d.body.Text, func(text string) string {
		if text != "" && !strings.HasSuffix(text, "\n") && (d.body.Text == "" || strings.HasSuffix(d.body.Text, "\n")) {
			return text + "\n"
		}
		return text
	})
	if change.MergeUtilities != nil && *change.MergeUtilities == d.spec.MergeUtilities {
		change.MergeUtilities = nil
	}
	// Without a whole front matter, nobody can tell where the instruction starts.
	fenced := d.isBot() || d.body.Line > 1
	if d.unreadable != nil && (!fenced || hasSettings(change)) {
		return change, invalid("%w (mend that in the file first)", d.unreadable)
	}
	return change, cmp.Or(err, d.checkModel(change.Model), d.checkUtilities(change.Utilities))
}

func hasSettings(e catalog.Edit) bool {
	return e.Description != nil || e.Model != nil || e.MergeUtilities != nil || len(e.Utilities) > 0
}

// checkModel is stricter than a load, which only warns of a model that is not used.
func (d *draft) checkModel(model *string) error {
	if model == nil || *model == "" {
		return nil
	}
	key, text, providers := "model", *model, d.loader.Config.Models.Providers
	if d.isBot() {
		prefix, name, _ := strings.Cut(text, "/")
		if key = "llmConfig"; name == "" {
			return d.refuse(key, "agent.json needs both a provider and a model; write PROVIDER/MODEL")
		}
		if providers.Find(prefix) == nil {
			text = convention.ProviderName(prefix) + "/" + name
		}
	}
	if _, err := providers.Parse(text); err != nil {
		return d.refuse(key, "%v", err)
	}
	return nil
}

func (d *draft) checkUtilities(states map[string]string) error {
	uses, names := d.uses(), slices.Sorted(maps.Keys(states))
	for i, name := range names {
		state := states[name]
		_, unknown := d.loader.Utilities.Find(name)
		switch at := d.indexOf(uses, name); {
		case state != useOn && state != useOff && state != useRemoved:
			return invalid("the utility %.80q must be %s, %s or %s, not %.40q", name, useOn, useOff, useRemoved, state)
		case unknown != nil && (at < 0 || uses[at].Unknown && state != useRemoved):
			return d.refuse("utilities", "%v", unknown)
		case slices.ContainsFunc(names[:i], d.means(name)):
			return invalid("the utility %.80q is given twice; keep one spelling", name)
		}
	}
	return nil
}

// A utilityChange is a state to give a utility, and how the agent has it now.
type utilityChange struct {
	name, state string
	matches     func(name string) bool
	// given is set if the agent has it even without naming it, once edited.
	listed, given bool
}

func (d *draft) utilityChanges(change catalog.Edit) (changes []utilityChange) {
	given := slices.Collect(maps.Keys(d.spec.InheritedFrom))
	if *cmp.Or(change.MergeUtilities, &d.spec.MergeUtilities) {
		_, lenders := d.lent()
		given = slices.AppendSeq(given, maps.Keys(lenders))
	}
	listed := d.written("utilities")
	for _, name := range slices.Sorted(maps.Keys(change.Utilities)) {
		c := utilityChange{name: name, state: change.Utilities[name], matches: d.means(name)}
		c.listed, c.given = slices.ContainsFunc(listed, c.matches), slices.ContainsFunc(given, c.matches)
		if utility, err := d.loader.Utilities.Find(name); err == nil {
			c.name, c.given = utility.Name, c.given || !d.isBot() && slices.Contains(listed, "*")
		}
		changes = append(changes, c)
	}
	return changes
}
