// Package skill gives an agent an Agent Skill: a folder with a SKILL.md.
//
//	haiku, err := skill.Load("skills/haiku", skill.Config{})
//	...
//	agent := &troupe.Assistant{Model: model, Utilities: []*troupe.Utility{haiku}}
//
// The prompt holds only the skill's name and description. The model gets the
// instructions, and the other files in the folder, with load_skill{name, file?,
// offset?}. Nothing outside the folder can be read, and nothing is run.
//
// All skills share that one tool, so do not replace it with a copy. It finds the
// skills that are on through their utilities' ToolMiddleware.
package skill

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/fault"
	"github.com/troupe/troupe/internal/textfile"
)

// Limits. docs/tools/skills.md lists them.
const (
	maxSkillBytes  = 1 << 20
	maxFileBytes   = 16 << 20
	maxDescription = 2048 // characters
	pageBytes      = 64 << 10
	maxListed      = 100
)

// Config holds the settings of [Load].
type Config struct {
	// Warn, if set, hears of what is odd in a skill that loads all the same.
	Warn func(error)
}

type skill struct {
	name, dir string
	// manifest is SKILL.md, as it is spelled in the folder.
	manifest string
	// alias is the name in the front matter, which the instructions may use.
	alias       string
	description string
	body        string
}

// Load reads dir/SKILL.md and returns a utility that is named after the folder.
// An error names the file and the line.
func Load(dir string, config Config) (*troupe.Utility, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, fault.At(dir, 0, "%v", err)
	}
	s := &skill{name: filepath.Base(absolute), dir: absolute}
	s.manifest, err = s.findManifest()
	path := filepath.Join(dir, s.manifest)
	var text string
	if err == nil {
		text, err = s.readManifest()
	}
	switch encoding, inDoubt := errors.AsType[*textfile.EncodingError](err); {
	case inDoubt && !encoding.Guessed:
		return nil, fault.At(path, encoding.Line, "%v", err)
	case inDoubt && config.Warn != nil:
		config.Warn(fault.At(path, encoding.Line, "%v", err))
	case !inDoubt && err != nil:
		return nil, fault.At(path, 0, "%v", err)
	}
	if err := s.parse(path, text, config.Warn); err != nil {
		return nil, err
	}
	return &troupe.Utility{
		Name:           s.name,
		Description:    s.description,
		Prompt:         troupe.Text(fmt.Sprintf("Skill %q, for %s: %s", s.name, toolName, s.description)),
		Tools:          []*troupe.Tool{loadTool()},
		ToolMiddleware: []troupe.ToolMiddleware{s.offer},
	}, nil
}

func (s *skill) findManifest() (string, error) {
	const manifest = "SKILL.md"
	entries, err := os.ReadDir(s.dir) // sorted, so capitals come first
	if err != nil {
		return manifest, fmt.Errorf("cannot read the folder: %w", withoutPath(err))
	}
	for _, name := range []string{manifest, manifest + ".txt", manifest + ".md"} { // as editors that hide extensions save it
		if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), name) }); i >= 0 {
			return entries[i].Name(), nil
		}
	}
	return manifest, errors.New("the file is missing; a skill's folder needs one")
}

func (s *skill) readManifest() (string, error) {
	data, err := s.read(s.manifest, maxSkillBytes)
	if err != nil {
		return "", err
	}
	text := textfile.Decode(data, "")
	return text.String(), text.Err()
}

type skillsKey struct{}

// offer tells the shared tool of this skill. It runs only while the skill is on.
func (s *skill) offer(next troupe.ToolFunc) troupe.ToolFunc {
	return func(ctx context.Context, call *troupe.Invocation) (troupe.Result, error) {
		if call.Name == toolName {
			ctx = context.WithValue(ctx, skillsKey{}, append([]*skill{s}, skillsOn(ctx)...))
		}
		return next(ctx, call)
	}
}

func skillsOn(ctx context.Context) []*skill {
	skills, _ := ctx.Value(skillsKey{}).([]*skill)
	return skills
}
