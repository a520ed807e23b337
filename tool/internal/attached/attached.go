// Package attached finds a conversation's files for the tools that read them,
// and keeps those files out of the agent's own requests.
//
//	images := attached.Kind{Noun: "image", Tool: "read_image", Is: troupe.Part.IsImage}
//	utility.Opens = images.Is
//	utility.ModelMiddleware = []troupe.ModelMiddleware{images.Mention}
//	...
//	file, err := images.Find(images.In(call.Turn), "cat.png")
package attached

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/tool/internal/fetch"
)

const (
	maxNameBytes = 120
	maxListed    = 20
)

// A Kind is the files that one tool reads.
type Kind struct {
	Noun, Tool string
	Is         func(troupe.Part) bool
}

// In returns the files that the turn's agent was given, oldest first, also those
// from turns that were summarised. Each has a name of its own that never changes.
func (k Kind) In(turn *troupe.Turn) []troupe.Part {
	files, _ := k.index(turn)
	return files
}

func (k Kind) index(turn *troupe.Turn) (files []troupe.Part, names map[identity]string) {
	if turn == nil {
		return nil, nil
	}
	names = map[identity]string{}
	uses := map[string]int{}
	for _, message := range turn.View(withoutSummaries).History() {
		for _, part := range message.Parts {
			if !k.Is(part) {
				continue
			}
			id := identify(part)
			name, known := names[id]
			if known {
				// Attached again, it is the newest again.
				files = slices.DeleteFunc(files, func(file troupe.Part) bool { return file.Name == name })
			} else {
				name = unique(k.name(part), uses)
				names[id] = name
			}
			part.Name = name
			files = append(files, part)
		}
	}
	return files, names
}

func withoutSummaries(log []troupe.Event) []troupe.Event {
	isSummary := func(e troupe.Event) bool { return e.Type == troupe.EventSummary }
	if !slices.ContainsFunc(log, isSummary) {
		return log
	}
	return slices.DeleteFunc(slices.Clone(log), isSummary)
}

// An identity is the same for a stored part and for its copy in a request.
type identity struct {
	name, source string
	content      [sha256.Size]byte
}

func identify(part troupe.Part) identity {
	id := identity{name: part.Name, source: cmp.Or(part.Blob, part.URL)}
	if id.source == "" {
		id.content = sha256.Sum256(part.Data)
	}
	return id
}

func (k Kind) name(part troupe.Part) string {
	return cmp.Or(fetch.Line(strings.ReplaceAll(part.Name, `"`, "'"), maxNameBytes), k.Noun)
}

// unique makes the second "scan.pdf" into "scan (2).pdf".
func unique(name string, uses map[string]int) string {
	for {
		key := strings.ToLower(name)
		if uses[key]++; uses[key] == 1 {
			return name
		}
		extension := path.Ext(name)
		name = fmt.Sprintf("%s (%d)%s", strings.TrimSuffix(name, extension), uses[key], extension)
	}
}

// Find returns the file with this name. Letter case, a folder before the name
// and a missing extension do not matter.
func (k Kind) Find(files []troupe.Part, name string) (troupe.Part, error) {
	name = strings.TrimSpace(name)
	for _, wanted := range []string{name, name[strings.LastIndexAny(name, `/\`)+1:]} {
		for _, extension := range []func(string) string{func(string) string { return "" }, path.Ext} {
			for _, file := range slices.Backward(files) {
				if strings.EqualFold(strings.TrimSuffix(file.Name, extension(file.Name)), wanted) {
					return file, nil
				}
			}
		}
	}
	if len(files) == 0 {
		return troupe.Part{}, k.None()
	}
	return troupe.Part{}, fmt.Errorf("no attached %s is named %.200q; there is %s", k.Noun, name, Names(files))
}

// None is the error for a conversation with no file of this kind.
func (k Kind) None() error {
	return fmt.Errorf("no %s is attached to this conversation; ask the user for one", k.Noun)
}

// Names lists the latest files.
func Names(files []troupe.Part) string {
	var names []string
	for _, file := range files[max(0, len(files)-maxListed):] {
		names = append(names, `"`+file.Name+`"`)
	}
	if len(files) > maxListed {
		names = append(names, fmt.Sprintf("and %d earlier", len(files)-maxListed))
	}
	return strings.Join(names, ", ")
}

// Mention is model middleware that puts a line with its name in the place of each file.
func (k Kind) Mention(next troupe.Model) troupe.Model {
	return troupe.ModelFunc(func(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
		var names map[identity]string
		return next.Generate(ctx, Replace(request, func(_ *troupe.Message, part troupe.Part) string {
			if !k.Is(part) {
				return ""
			}
			if names == nil {
				_, names = k.index(request.Turn)
			}
			name := cmp.Or(names[identify(part)], k.name(part))
			return fmt.Sprintf(`[Attached %s "%s". Call %s to see what is in it.]`, k.Noun, name, k.Tool)
		}))
	})
}

// Replace returns the request with each part for which mention has a text
// replaced by that text. It does not change the original.
func Replace(request *troupe.Request, mention func(*troupe.Message, troupe.Part) string) *troupe.Request {
	changed := request
	for i := range request.Messages {
		message := &request.Messages[i]
		var parts []troupe.Part
		for j, part := range message.Parts {
			if text := mention(message, part); text != "" {
				if parts == nil {
					parts = slices.Clone(message.Parts)
				}
				parts[j] = troupe.Part{Text: text}
			}
		}
		if parts == nil {
			continue
		}
		if changed == request {
			changed = new(*request)
			changed.Messages = slices.Clone(request.Messages)
		}
		changed.Messages[i].Parts = parts
	}
	return changed
}
