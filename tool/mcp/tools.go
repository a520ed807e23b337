package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/schema"
	"github.com/troupe/troupe/internal/suggest"
	"github.com/troupe/troupe/internal/toolname"
)

// A listing is a tool as the server wrote it. Any JSON is one, so that a bad tool
// does not sink the list.
type listing struct {
	jsonx.Value
	rejected bool
}

func (l listing) name() string { return l.Get("name").Text }

// markRejected marks the tools that the SDK has left out of a page.
func markRejected(page []listing, decoded *sdk.ListToolsResult) {
	if decoded == nil || len(decoded.Tools) == len(page) {
		return
	}
	for i := range page {
		page[i].rejected = !slices.ContainsFunc(decoded.Tools, func(t *sdk.Tool) bool { return t.Name == page[i].name() })
	}
}

// toolsOf returns the tools that can be offered, and says what was left out. They
// are sorted, as a server's order may vary and would spoil the provider's cache.
func (s *Server) toolsOf(list []listing) ([]*troupe.Tool, error) {
	var problems []string
	if len(list) > maxTools {
		list, problems = list[:maxTools], append(problems, fmt.Sprintf("only the first %d tools are read", maxTools))
	}
	slices.SortStableFunc(list, func(a, b listing) int { return cmp.Compare(a.name(), b.name()) })
	list = slices.CompactFunc(list, func(a, b listing) bool {
		if a.name() == b.name() && !jsonx.Equal(a.Value, b.Value) {
			problems = append(problems, fmt.Sprintf("several tools are named %.80q, so only the first is read", a.name()))
		}
		return a.name() == b.name()
	})
	own := make([]string, len(list))
	for i := range list {
		own[i] = list[i].name()
	}
	names := toolname.Unique(s.config.Name, own)
	for _, name := range s.config.Include {
		if name != "*" && !slices.Contains(own, name) && !slices.Contains(names, name) {
			problems = append(problems, fmt.Sprintf("include: there is no tool %q%s", name, suggest.Hint(name, own)))
		}
	}
	for _, name := range s.config.Exclude {
		// Each credential has its own list, which may well lack a tool.
		mayLack := s.config.ForwardAuthorization && !suggest.Mistypes(name, own...)
		if name != "*" && len(list) > 0 && !mayLack && !slices.Contains(own, name) && !slices.Contains(names, name) {
			return nil, fmt.Errorf("exclude: there is no tool %q%s, so all are left out; correct or remove it", name, suggest.Hint(name, own))
		}
	}

	var tools []*troupe.Tool
	for i, listed := range list {
		among := func(chosen []string) bool {
			return slices.ContainsFunc(chosen, func(name string) bool { return name == "*" || name == own[i] || name == names[i] })
		}
		if among(s.config.Exclude) || len(s.config.Include) > 0 && !among(s.config.Include) {
			continue
		}
		if tool, err := s.toolOf(names[i], listed); err != nil {
			problems = append(problems, fmt.Sprintf("the tool %.80q is left out: %v", own[i], err))
		} else {
			tools = append(tools, tool)
		}
	}
	if len(problems) > 0 {
		return slices.Clip(tools), errors.New(cut(strings.Join(problems, "; "), 2000))
	}
	return slices.Clip(tools), nil
}

func (s *Server) toolOf(name string, listed listing) (*troupe.Tool, error) {
	own, input := listed.name(), member(listed.Value, "inputSchema", "input_schema")
	if encoded, err := jsonx.Parse([]byte(input.Text)); err == nil && input.Kind == jsonx.String {
		input = encoded
	}
	switch {
	case own == "":
		return nil, errors.New("it has no name")
	case listed.rejected:
		return nil, errors.New("its x-mcp-header is not valid")
	case !slices.Contains([]string{"null", "true", "[]"}, input.String()) && input.Kind != jsonx.Object:
		return nil, errors.New("its inputSchema is not an object")
	}
	input = jsonx.NewObject(input.Members...)
	input.Set("type", jsonx.NewString("object")) // Some servers leave it out, and providers insist.
	parameters, err := troupe.ParseSchema(schema.Repair(input).Append(nil))
	if err != nil {
		return nil, fmt.Errorf("its inputSchema: %w", err)
	}
	hints := listed.Get("annotations")
	title := cmp.Or(listed.Get("title").Text, hints.Get("title").Text)
	return &troupe.Tool{
		Name:            name,
		Description:     toolname.Describe(name, own, title, listed.Get("description").Text),
		Parameters:      parameters.Foreign(),
		Parallel:        hints.Get("readOnlyHint").IsTrue(),
		Timeout:         s.config.Timeout,
		MaxTimeout:      timeoutsWithProgress * s.config.Timeout,
		NeedsCredential: s.config.ForwardAuthorization,
		Indication:      cut(strings.Join(strings.Fields(title), " "), 80),
		Run: func(ctx context.Context, call *troupe.Invocation) (troupe.Result, error) {
			if s.config.Command != "" {
				arguments, _ := jsonx.Parse(call.Arguments) // They fit the schema.
				if err := s.config.checkPaths("", arguments, useOf(listed)); err != nil {
					return troupe.Result{}, err
				}
			}
			return s.call(ctx, own, call)
		},
	}, nil
}
