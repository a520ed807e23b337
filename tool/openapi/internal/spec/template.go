package spec

import (
	"slices"
	"strings"

	"github.com/troupe/troupe/tool/openapi/internal/style"
)

// A Piece is text of a path, or the name of the input that goes there.
type Piece struct {
	Text    string
	IsInput bool
	// Segments lets the input hold slashes, as {+name}, {name+} and {name=a/*} do.
	Segments bool
}

// readTemplate splits a path, and makes the request's path inputs agree with it.
func (a *API) readTemplate(r *Request, path string) {
	path, _, _ = strings.Cut(strings.TrimSpace(path), "#") // tells apart operations that share a path
	rest, inQuery := "/"+strings.TrimPrefix(path, "/"), false
	used := map[*Input]bool{}
	for rest != "" {
		text, after, _ := strings.Cut(rest, "{")
		variable, after, closed := strings.Cut(after, "}")
		if !closed {
			r.Template = append(r.Template, Piece{Text: rest})
			break
		}
		rest, inQuery = after, inQuery || strings.Contains(text, "?")
		r.Template = append(r.Template, Piece{Text: text})
		if strings.HasPrefix(variable, "?") || strings.HasPrefix(variable, "&") {
			continue // {?page,size} lists query parameters, which are declared as well
		}
		name, pattern, _ := strings.Cut(variable, "=")
		name, _, _ = strings.Cut(name, ":") // a router's constraint, as in {id:int}
		bare := strings.Trim(name, "+*")
		input := a.pathInput(r, inQuery, variable, name, bare)
		used[input] = true
		segments := bare != name || strings.Contains(pattern, "/") || pattern == "**"
		r.Template = append(r.Template, Piece{Text: input.Name, IsInput: true, Segments: segments})
	}
	r.Inputs = slices.DeleteFunc(r.Inputs, func(input *Input) bool {
		unused := input.In == InPath && !used[input]
		if unused {
			a.note("the parameter %.60q is not in the path, and is ignored", input.Name)
		}
		return unused
	})
}

// pathInput finds the input by any of its spellings, or adds one under the last.
func (a *API) pathInput(r *Request, inQuery bool, spellings ...string) *Input {
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		for _, input := range r.Inputs {
			if (input.In == InPath || inQuery && input.In == InQuery) && slices.ContainsFunc(spellings, func(s string) bool { return same(s, input.Name) }) {
				if input.In == InQuery {
					input.In, input.Style, input.Explode, input.Required = InPath, style.Simple, false, true
				}
				return input
			}
		}
	}
	name := spellings[len(spellings)-1]
	a.note("{%.60s} is not among the parameters, so it is asked for as text", name)
	input := &Input{Encoding: Encoding{Format: style.Format{Name: name, Style: style.Simple}, In: InPath}, Required: true, schema: typed("string")}
	r.Inputs = append(r.Inputs, input)
	return input
}
