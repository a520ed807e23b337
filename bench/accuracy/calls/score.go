package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/troupe/troupe"
)

type testCase struct {
	ID, Kind string
	Messages []struct {
		Role    troupe.Role
		Content string
	}
	Offered []struct {
		Name, Description string
		Parameters        *troupe.Schema
	} `json:"tools"`
	// Calls are the right ones, in any order.
	Calls []rightCall
}

// A rightCall lists the accepted values of each argument, where "" allows leaving it out.
type rightCall struct {
	Name      string
	Arguments map[string]any
}

func (c testCase) Tools() (tools []*troupe.Tool) {
	for _, t := range c.Offered {
		tools = append(tools, &troupe.Tool{Name: t.Name, Description: t.Description, Parameters: t.Parameters})
	}
	return tools
}

// A score has, for each kind of case and for the validity of calls, how many were good of how many.
type score map[string][2]int

func (s score) count(what string, good bool) {
	counts := s[what]
	if counts[1]++; good {
		counts[0]++
	}
	s[what] = counts
}

func (s score) add(c testCase, reply troupe.Message) (right bool) {
	for _, call := range reply.Calls {
		s.count("valid calls", isValid(call, c.Tools()))
	}
	right = pairsUp(reply.Calls, c.Calls)
	s.count("right", right)
	s.count("right, "+c.Kind, right)
	return right
}

func (s score) String() string {
	var text strings.Builder
	for _, what := range slices.Sorted(maps.Keys(s)) {
		fmt.Fprintf(&text, "%s: %d of %d\n", what, s[what][0], s[what][1])
	}
	return text.String()
}

func isValid(call troupe.Call, tools []*troupe.Tool) bool {
	return call.Problem == "" && slices.ContainsFunc(tools, func(tool *troupe.Tool) bool {
		_, err := tool.Parameters.Check(string(call.Arguments))
		return tool.Name == call.Name && err == nil
	})
}

func pairsUp(calls []troupe.Call, right []rightCall) bool {
	if len(calls) == 0 || len(calls) != len(right) {
		return len(calls) == len(right)
	}
	var arguments any
	if calls[0].Problem != "" || json.Unmarshal(calls[0].Arguments, &arguments) != nil {
		return false
	}
	for i, r := range right {
		if r.Name == calls[0].Name && matches(arguments, r.Arguments) && pairsUp(calls[1:], slices.Delete(slices.Clone(right), i, i+1)) {
			return true
		}
	}
	return false
}

// matches compares JSON values. An object in want has a list of accepted values for each key.
func matches(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, ok := got.(map[string]any)
		for key := range object {
			ok = ok && want[key] != nil
		}
		for key, accepted := range want {
			value, given := object[key]
			if !given {
				value = ""
			}
			choices, _ := accepted.([]any)
			ok = ok && slices.ContainsFunc(choices, func(choice any) bool { return matches(value, choice) })
		}
		return ok
	case []any:
		list, ok := got.([]any)
		return ok && slices.EqualFunc(list, want, matches)
	case string:
		text, ok := got.(string)
		return ok && plain(text) == plain(want)
	}
	return got == want
}

// plain drops case, spaces and punctuation.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.IsPunct(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}
