package edit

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
	"github.com/troupe/troupe/workspace/internal/agents"
	"github.com/troupe/troupe/workspace/internal/overlay"
	"github.com/troupe/troupe/workspace/internal/save"
	"github.com/troupe/troupe/workspace/internal/source"
	"github.com/troupe/troupe/workspace/internal/splice"
)

var (
	// agentName is a file name on every system, and one item in a list such as "a, b".
	agentName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN](?:[\pL\pM\pN _.-]{0,58}[\pL\pM\pN_-])?$`) })
	// reservedName is a device on Windows, a file that is no agent, or a group's person.
	reservedName = regexp.MustCompile(`(?i)^(?:(?:con|prn|aux|nul|(?:com|lpt)[0-9¹²³]) *(?:\..*)?|readme|human|user)$`)
)

// Create writes a new Markdown agent, and keeps the default agent the same.
func (e *Editor) Create(name, description, instruction string) (catalog.Definition, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	s := e.Current()
	loader, err := s.Try(nil)
	if err != nil {
		return catalog.Definition{}, err
	}
	c := creator{loader}
	name = norm.NFC.String(strings.TrimSpace(name))
	if err := c.checkNewName(name); err != nil {
		return catalog.Definition{}, err
	}
	created, err := c.newAgentFile(name, catalog.Edit{Description: &description, Instruction: &instruction})
	if err != nil {
		return catalog.Definition{}, err
	}
	old, _ := s.Find("") // There is always one, though it may only hold an error.
	kept, err := c.keepDefault(old.Info, name)
	if err != nil {
		return catalog.Definition{}, err
	}
	if err := save.Write(append(kept, created)...); err != nil {
		return catalog.Definition{}, err
	}
	return e.Definition(name)
}

// A creator makes the files of a new agent beside those that a loader has read.
type creator struct{ *agents.Loader }

func (c creator) checkNewName(name string) error {
	isTaken := func(spec *agents.Spec) bool {
		info := catalog.AgentInfo{ID: norm.NFC.String(spec.Info.ID), Name: norm.NFC.String(spec.Info.Name)}
		return spec.Info.File != "" && info.Is(name)
	}
	switch {
	case slices.ContainsFunc(c.Specs, isTaken), c.Tree.Root.Child("agents").Child(name+".md") != nil:
		return fmt.Errorf("%w: %.80q; choose another name", catalog.ErrExists, name)
	case !agentName().MatchString(name):
		return invalid(`the name %.80q must be 1 to 60 letters, digits, spaces, dots, "-" and "_", start with a letter or digit, and not end with a dot`, name)
	case reservedName.MatchString(name):
		return invalid("the name %q is reserved; choose another", name)
	case len(c.Specs) >= agents.MaxAgents:
		return invalid("the workspace already has %d agents; split it up", agents.MaxAgents)
	}
	return nil
}

// newAgentFile is the edit of an empty file.
func (c creator) newAgentFile(name string, change catalog.Edit) (save.File, error) {
	dirs := c.Tree.Dirs
	empty := save.Read(filepath.Join(subfolder(dirs[len(dirs)-1], "agents"), name+".md"), source.MaxFileSize)
	if empty.Data != nil {
		return empty, fmt.Errorf("%w: %q; choose another name", catalog.ErrExists, name)
	}
	draftFor := func(f save.File) *draft {
		spec := c.ReadMarkdown(&source.File{Entry: &overlay.Entry{Path: f.Path}, Text: f.Text, IsDraft: true}, name)
		return draftOf(c.Loader, spec, []save.File{f})
	}
	before := draftFor(empty)
	change, err := before.normalize(change)
	if err != nil {
		return empty, err
	}
	created := empty.With(cmp.Or(before.editMarkdown(change), "---\n---\n"))
	return created, before.verify(draftFor(created), change)
}

// keepDefault returns the files that keep an agent the default beside a new one.
func (c creator) keepDefault(old catalog.AgentInfo, added string) ([]save.File, error) {
	isAssistant := strings.EqualFold(added, agents.AssistantName)
	switch {
	case len(c.Specs) == 1 && c.Specs[0].Info.File == "" && !isAssistant:
		f, err := c.newAgentFile(agents.AssistantName, catalog.Edit{
			Description: new(agents.AssistantDescription), Instruction: new(agents.AssistantInstruction),
			Utilities: map[string]string{agents.AssistantUtility: useOn},
		})
		return []save.File{f}, err
	case old.File == "", old.Is(agents.AssistantName), c.Config.Agent.Word() != "", len(c.Specs) > 1 && !isAssistant:
		return nil, nil
	}
	path := filepath.Join(c.Tree.Dirs[len(c.Tree.Dirs)-1], "troupe.yaml")
	if c.Config.File != nil {
		path = c.Config.File.Entry.Path
	}
	f := save.Read(path, source.MaxFileSize)
	doc := splice.YAML(f.Text)
	doc.SetText(old.ID, "agent")
	sound := f.Err == nil
	quiet := conf.Source{Report: func(conf.Fault) { sound = false }}
	if conf.Parse(f.Text, quiet); conf.Parse(doc.String(), quiet).Section().Get("agent").Word() != old.ID || !sound {
		return nil, invalid(`%s would no longer be the default agent; mend %s, and set "agent" in it`, old.Name, path)
	}
	return []save.File{f.With(doc.String())}, nil
}
