package workspace

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace/internal/overlay"
	"github.com/troupe/troupe/workspace/internal/save"
	"github.com/troupe/troupe/workspace/internal/splice"
)

// ErrExists is a name that an agent already has, as its name or its id.
var ErrExists = catalog.ErrExists

var (
	// agentName is a file name on every system, and one item in a list such as "a, b".
	agentName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN](?:[\pL\pM\pN _.-]{0,58}[\pL\pM\pN_-])?$`) })
	// reservedName is a device on Windows, a file that is no agent, or a group's person.
	reservedName = regexp.MustCompile(`(?i)^(?:(?:con|prn|aux|nul|(?:com|lpt)[0-9¹²³]) *(?:\..*)?|readme|human|user)$`)
)

// Create writes agents/NAME.md in the last of the folders. A name is up to 60 letters,
// digits, spaces, dots, "-" and "_". The error may be [ErrExists], or that of an
// invalid [Edit].
//
// The default agent stays the same. If that is the built-in assistant, it gets a
// file too, unless the new agent takes its name and so its place. If it is one that
// the new agent would unseat, it is named in troupe.yaml.
func (w *Workspace) Create(name, description, instruction string) (Definition, error) {
	w.editing.Lock()
	defer w.editing.Unlock()
	s := w.current()
	l, err := w.rehearse(s, nil)
	if err != nil {
		return Definition{}, err
	}
	name = norm.NFC.String(strings.TrimSpace(name))
	if err := l.checkNewName(name); err != nil {
		return Definition{}, err
	}
	created, err := l.newAgentFile(name, Edit{Description: &description, Instruction: &instruction})
	if err != nil {
		return Definition{}, err
	}
	kept, err := l.keepDefault(s.defaultAgent.info, name)
	if err != nil {
		return Definition{}, err
	}
	if err := save.Write(append(kept, created)...); err != nil {
		return Definition{}, err
	}
	return w.Definition(name)
}

func (l *loader) checkNewName(name string) error {
	isTaken := func(spec *agentSpec) bool {
		info := AgentInfo{ID: norm.NFC.String(spec.info.ID), Name: norm.NFC.String(spec.info.Name)}
		return spec.info.File != "" && info.Is(name)
	}
	switch {
	case slices.ContainsFunc(l.specs, isTaken), l.root.Child("agents").Child(name+".md") != nil:
		return fmt.Errorf("%w: %.80q; choose another name", ErrExists, name)
	case !agentName().MatchString(name):
		return invalid(`the name %.80q must be 1 to 60 letters, digits, spaces, dots, "-" and "_", start with a letter or digit, and not end with a dot`, name)
	case reservedName.MatchString(name):
		return invalid("the name %q is reserved; choose another", name)
	case len(l.specs) >= maxAgents:
		return invalid("the workspace already has %d agents; split it up", maxAgents)
	}
	return nil
}

// newAgentFile is the edit of an empty file.
func (l *loader) newAgentFile(name string, change Edit) (save.File, error) {
	dirs := l.workspace.dirs
	empty := save.Read(filepath.Join(subfolder(dirs[len(dirs)-1], "agents"), name+".md"), maxFileSize)
	if empty.Data != nil {
		return empty, fmt.Errorf("%w: %q; choose another name", ErrExists, name)
	}
	draftOf := func(f save.File) *draft {
		spec := l.readMarkdownAgent(&file{entry: &overlay.Entry{Path: f.Path}, text: f.Text, isDraft: true}, name)
		return l.draft(spec, []save.File{f})
	}
	before := draftOf(empty)
	change, err := before.admit(change)
	if err != nil {
		return empty, err
	}
	created := empty.With(cmp.Or(before.editMarkdown(change), "---\n---\n"))
	return created, before.verify(draftOf(created), change)
}

// keepDefault returns the files that keep an agent the default beside a new one.
func (l *loader) keepDefault(old AgentInfo, added string) ([]save.File, error) {
	isAssistant := strings.EqualFold(added, assistantName)
	switch {
	case len(l.specs) == 1 && l.specs[0].info.File == "" && !isAssistant:
		f, err := l.newAgentFile(assistantName, Edit{
			Description: new(assistantDescription), Instruction: new(assistantInstruction),
			Utilities: map[string]string{assistantUtility: useOn},
		})
		return []save.File{f}, err
	case old.File == "", old.Is(assistantName), l.config.agent.Word() != "", len(l.specs) > 1 && !isAssistant:
		return nil, nil
	}
	path := filepath.Join(l.workspace.dirs[len(l.workspace.dirs)-1], "troupe.yaml")
	if l.config.file != nil {
		path = l.config.file.entry.Path
	}
	f := save.Read(path, maxFileSize)
	doc := splice.YAML(f.Text)
	doc.SetText(old.ID, "agent")
	sound := f.Err == nil
	source := conf.Source{Report: func(conf.Fault) { sound = false }}
	if conf.Parse(f.Text, source); conf.Parse(doc.String(), source).Section().Get("agent").Word() != old.ID || !sound {
		return nil, invalid(`%s would no longer be the default agent; mend %s, and set "agent" in it`, old.Name, path)
	}
	return []save.File{f.With(doc.String())}, nil
}
