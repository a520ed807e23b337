package workspace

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
	"github.com/troupe/troupe/workspace/internal/botsharp"
	"github.com/troupe/troupe/workspace/internal/save"
)

// ErrChanged is an edit of a version that is no longer the one on disk.
var ErrChanged = catalog.ErrChanged

// The states that an [Edit] can give a utility.
const (
	useOn      = "on"
	useOff     = "off"
	useRemoved = "removed"
)

// An Edit is a change to an agent's files.
type Edit = catalog.Edit

// Edit writes a change to an agent's own files, and keeps the rest of them as it is,
// comments included. The change is in force on return, unless the files still have
// an error that they had before.
//
// Nothing is written if the error is [ErrChanged], or [troupe.ErrInvalid] for a change
// that would add an error. That one also wraps a [Problem], where a file is at fault.
func (w *Workspace) Edit(nameOrID string, change Edit) (Definition, error) {
	w.editing.Lock()
	defer w.editing.Unlock()
	before, err := w.openDraft(nameOrID)
	switch {
	case err != nil:
		return Definition{}, err
	case len(before.files) == 0:
		return Definition{}, invalid("the built-in assistant has no file; create an agent named %s to replace it", assistantName)
	case change.Version != before.version():
		return Definition{}, fmt.Errorf("%s: %w; load it again, and repeat the change", before.spec.info.File, ErrChanged)
	}
	if change, err = before.admit(change); err != nil {
		return Definition{}, err
	}
	files := slices.Clone(before.files)
	if before.isBot() {
		before.editBot(change, files)
	} else {
		files[0] = files[0].With(before.editMarkdown(change))
	}
	after, err := w.newDraft(w.snapshot.Load(), before.spec.info.File, files)
	if err != nil {
		return Definition{}, err
	}
	if err := before.verify(after, change); err != nil {
		return Definition{}, err
	}
	if err := save.Write(files...); err != nil {
		return Definition{}, err
	}
	if after, err = w.readDraft(w.current(), before.spec.info.File); err != nil {
		return Definition{}, err
	}
	return after.definition(), nil
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %w", troupe.ErrInvalid, fmt.Errorf(format, args...))
}

// refuse blames the line of a key, or the first if the file lacks it.
func (d *draft) refuse(key, format string, args ...any) error {
	return invalid("%w", Problem{Severity: SeverityError, File: d.spec.info.File, Line: max(d.get(key).Line(), 1), Message: fmt.Sprintf(format, args...)})
}

// admit returns a change in the words that will be written, without the texts and the
// truth that the files already have.
func (d *draft) admit(change Edit) (_ Edit, err error) {
	for _, f := range d.files {
		if f.Err != nil {
			return change, invalid("%w", Problem{Severity: SeverityError, File: f.Path, Line: 1, Message: f.Err.Error()})
		}
	}
	news := func(field string, text *string, old string, tidy func(string) string) *string {
		if text == nil {
			return nil
		}
		if !utf8.ValidString(*text) || strings.Contains(*text, "\x00") || len(*text) > maxFileSize {
			err = invalid("the %s must be UTF-8 text without NUL, of at most %d KiB", field, maxFileSize>>10)
		}
		clean, _ := textfile.Decode([]byte(*text))
		if *text == old || tidy(clean) == old {
			return nil
		}
		return new(tidy(clean))
	}
	change.Description = news("description", change.Description, d.spec.info.Description, strings.TrimSpace)
	change.Model = news("model", change.Model, d.ownModel(), strings.TrimSpace)
	change.Instruction = news("instruction", change.Instruction, d.body.text, func(text string) string {
		if text != "" && !strings.HasSuffix(text, "\n") && (d.body.text == "" || strings.HasSuffix(d.body.text, "\n")) {
			return text + "\n"
		}
		return text
	})
	if change.MergeUtilities != nil && *change.MergeUtilities == d.spec.mergeUtilities {
		change.MergeUtilities = nil
	}
	// Without a whole front matter, nobody can tell where the instruction starts.
	fenced := d.isBot() || d.body.line > 1
	if d.unreadable != nil && (!fenced || hasSettings(change)) {
		return change, invalid("%w (mend that in the file first)", d.unreadable)
	}
	return change, cmp.Or(err, d.admitModel(change.Model), d.admitUtilities(change.Utilities))
}

func hasSettings(e Edit) bool {
	return e.Description != nil || e.Model != nil || e.MergeUtilities != nil || len(e.Utilities) > 0
}

// admitModel is stricter than a load, which only warns of a model that is not used.
func (d *draft) admitModel(model *string) error {
	if model == nil || *model == "" {
		return nil
	}
	key, text, providers := "model", *model, d.loader.models.providers
	if d.isBot() {
		prefix, name, _ := strings.Cut(text, "/")
		if key = "llmConfig"; name == "" {
			return d.refuse(key, "agent.json needs both a provider and a model; write PROVIDER/MODEL")
		}
		if providers.Find(prefix) == nil {
			text = botsharp.ProviderName(prefix) + "/" + name
		}
	}
	if _, err := providers.Parse(text); err != nil {
		return d.refuse(key, "%v", err)
	}
	return nil
}

func (d *draft) admitUtilities(states map[string]string) error {
	uses, names := d.uses(), slices.Sorted(maps.Keys(states))
	for i, name := range names {
		state := states[name]
		_, unknown := d.loader.utility(name)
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

func (d *draft) utilityChanges(change Edit) (changes []utilityChange) {
	given := slices.Collect(maps.Keys(d.spec.heritage))
	if *cmp.Or(change.MergeUtilities, &d.spec.mergeUtilities) {
		_, lenders := d.lent()
		given = slices.AppendSeq(given, maps.Keys(lenders))
	}
	listed := d.written("utilities")
	for _, name := range slices.Sorted(maps.Keys(change.Utilities)) {
		c := utilityChange{name: name, state: change.Utilities[name], matches: d.means(name)}
		c.listed, c.given = slices.ContainsFunc(listed, c.matches), slices.ContainsFunc(given, c.matches)
		if utility, err := d.loader.utility(name); err == nil {
			c.name, c.given = utility.Name, c.given || !d.isBot() && slices.Contains(listed, "*")
		}
		changes = append(changes, c)
	}
	return changes
}
