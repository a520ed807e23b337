package skill

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/secret"
	"github.com/troupe/troupe/internal/suggest"
	"github.com/troupe/troupe/internal/textfile"
)

const toolName = "load_skill"

// loadTool has no state. There is one because the runtime offers the very same
// tool once, however many utilities hold it.
var loadTool = sync.OnceValue(func() *troupe.Tool {
	tool := troupe.Func(toolName, "Load a skill's instructions, or one of its files. "+
		"When a skill fits the task, load it first and follow it.", load)
	tool.ReadOnly, tool.Indication = true, "Reading a skill"
	return tool
})

type arguments struct {
	Name   string `json:"name" jsonschema:"the skill's name"`
	File   string `json:"file,omitempty" jsonschema:"a path in the skill's folder; leave it out for the instructions"`
	Offset int    `json:"offset,omitempty" jsonschema:"where to go on in a long text"`
}

func load(ctx context.Context, in arguments) (troupe.Result, error) {
	s, err := find(skillsOn(ctx), strings.TrimSpace(in.Name))
	if err != nil {
		return troupe.Result{}, err
	}
	file := path.Clean(strings.ReplaceAll(strings.TrimSpace(in.File), `\`, "/"))
	if file == "." || strings.EqualFold(file, "SKILL.md") {
		return page(s.body+s.listing(), in.Offset)
	}
	data, err := s.read(file, maxFileBytes)
	if err != nil {
		return troupe.Result{}, fmt.Errorf("%.200q: %w%s", in.File, err, s.listing())
	}
	if part := troupe.File("", data); part.IsImage() || part.MediaType == "application/pdf" {
		part.Name = path.Base(file)
		return troupe.Result{Text: file + " is attached.", Parts: []troupe.Part{part}}, nil
	}
	text := textfile.Decode(data, "")
	if text.Binary() {
		return troupe.Result{}, fmt.Errorf("%s is not text, an image or a PDF", file)
	}
	result, err := page(text.String(), in.Offset)
	result.Text += text.Remark(file)
	return result, err
}

func find(skills []*skill, name string) (*skill, error) {
	var names []string
	for _, s := range skills {
		if strings.EqualFold(s.name, name) {
			return s, nil
		}
		names = append(names, s.name)
	}
	if i := slices.IndexFunc(skills, func(s *skill) bool { return s.alias != "" && strings.EqualFold(s.alias, name) }); i >= 0 {
		return skills[i], nil
	}
	if len(names) == 0 {
		return nil, errors.New("no skill is on")
	}
	slices.Sort(names)
	return nil, fmt.Errorf("there is no skill %.80q%s; the skills are: %s", name, suggest.Hint(fmt.Sprintf("%.80s", name), names), strings.Join(names, ", "))
}

// page returns the part of text that starts at offset, ending at a line's end if it can.
func page(text string, offset int) (troupe.Result, error) {
	switch {
	case text == "":
		return troupe.Result{Text: "It is empty."}, nil
	case offset < 0 || offset >= len(text):
		return troupe.Result{}, fmt.Errorf("offset must be from 0 to %d", len(text)-1)
	}
	for !utf8.RuneStart(text[offset]) {
		offset--
	}
	rest := text[offset:]
	if len(rest) <= pageBytes {
		return troupe.Result{Text: secret.Cut(text, offset, len(text))}, nil
	}
	end := strings.LastIndexByte(rest[:pageBytes], '\n') + 1
	if end < pageBytes/2 {
		for end = pageBytes; !utf8.RuneStart(rest[end]); {
			end--
		}
	}
	return troupe.Result{Text: fmt.Sprintf("%s\n[%d more bytes; call again with offset %d]", secret.Cut(text, offset, offset+end), len(rest)-end, offset+end)}, nil
}
