package liquid

import (
	"fmt"
	"maps"
	"slices"

	"github.com/osteele/liquid/render"
)

// The translated template passes a link's arguments in these variables.
const (
	linkName  = "__link_name"
	linkAgent = "__link_agent"
)

// A Link is the tag {% link "NAME" | from_agent: "AGENT" %}. Agent may be empty.
type Link struct {
	Name, Agent string
	Line        int
}

// CompileLinked is [Compile] with BotSharp's tags link and render_graph.
func CompileLinked(text string, firstLine int) (*Template, error) {
	return compile(text, firstLine, translator{linked: true})
}

// Links lists the links whose targets are written out, and not in variables.
func (t *Template) Links() []Link { return t.links }

// link assigns the tag's arguments, so that the tag itself has none.
func (e *expression) link(line int) string {
	nameToken, agentToken := e.token, `""`
	name, agent := e.value(), "nil"
	if e.accept("|") {
		e.expect("from_agent")
		e.expect(":")
		agentToken = e.token
		agent = e.value()
	}
	if e.err == nil && isString(nameToken) && isString(agentToken) {
		e.links = append(e.links, Link{unquote(nameToken), unquote(agentToken), line})
	}
	fmt.Fprintf(&e.out, "{%% assign %s = %s %%}{%% assign %s = %s %%}", linkName, name, linkAgent, agent)
	return ""
}

// renderLink renders another template with the variables, and the budget, of this one.
func renderLink(ctx render.Context) (string, error) {
	r := ctx.Get(renderingName).(*rendering)
	if r.find == nil {
		return "", nil
	}
	line := r.line
	linked := r.find(Link{text(ctx.Get(linkName)), text(ctx.Get(linkAgent)), line})
	switch {
	case linked == nil, slices.Contains(r.open, linked):
		return "", nil
	case len(r.open) > maxDepth:
		return "", r.fail(fmt.Errorf("links nest more than %d deep; flatten them", maxDepth))
	case linked.IsText():
		return linked.constants[0], r.print(linked.constants[0])
	}
	r.open = append(r.open, linked)
	defer func() { r.open, r.line = r.open[:len(r.open)-1], line }()
	bindings := maps.Clone(ctx.Bindings())
	bindings[constantsName] = linked.constants
	out, err := linked.compiled.RenderString(bindings)
	if err != nil {
		return "", r.fail(rootCause(err))
	}
	return out, nil
}
