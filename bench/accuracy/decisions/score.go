package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
)

var (
	//go:embed tools.json
	toolsFile []byte
	//go:embed requests.jsonl
	requestsFile []byte
	//go:embed tuning.jsonl
	tuningFile []byte
)

// A request has no Tool if it needs none.
type request struct {
	Text, Tool string
	Arguments  jsonx.Value
}

func load(tuning bool) (tools []*troupe.Tool, requests []request, err error) {
	var declared []struct {
		Name, Description string
		Parameters        *troupe.Schema
	}
	if err := json.Unmarshal(toolsFile, &declared); err != nil {
		return nil, nil, err
	}
	for _, d := range declared {
		tools = append(tools, &troupe.Tool{Name: d.Name, Description: d.Description, Parameters: d.Parameters})
	}
	file := requestsFile
	if tuning {
		file = tuningFile
	}
	for line := range bytes.Lines(file) {
		var r request
		if err := json.Unmarshal(line, &r); err != nil {
			return nil, nil, err
		}
		requests = append(requests, r)
	}
	return tools, requests, nil
}

type score struct {
	calls, valid           int
	needed, called, argued int // requests that need a tool; got only that one; with the right arguments
	needless, answered     int // requests that need none; got no call
}

// add counts a reply, and returns the verdict on it.
func (s *score) add(tools []*troupe.Tool, r request, reply troupe.Message) string {
	rightTool, rightArguments := len(reply.Calls) > 0, len(reply.Calls) == 1
	for _, call := range reply.Calls {
		arguments, valid := check(tools, call)
		if s.calls++; valid {
			s.valid++
		}
		rightTool = rightTool && valid && call.Name == r.Tool
		for name, want := range r.Arguments.All() {
			rightArguments = rightArguments && jsonx.Equal(folded(arguments.Get(name)), folded(want))
		}
	}
	if r.Tool == "" {
		if s.needless++; len(reply.Calls) > 0 || reply.Text == "" {
			return "WRONG"
		}
		s.answered++
		return "right"
	}
	if s.needed++; !rightTool {
		return "WRONG"
	}
	if s.called++; !rightArguments {
		return "ARGUMENTS"
	}
	s.argued++
	return "right"
}

// check passes a call to a known tool whose arguments fit without mending.
func check(tools []*troupe.Tool, call troupe.Call) (jsonx.Value, bool) {
	i := slices.IndexFunc(tools, func(tool *troupe.Tool) bool { return tool.Name == call.Name })
	written, err := jsonx.Parse(call.Arguments)
	if i < 0 || err != nil || call.Problem != "" {
		return written, false
	}
	checked, err := tools[i].Parameters.Check(written.String())
	return written, err == nil && string(checked) == written.String()
}

func folded(v jsonx.Value) jsonx.Value {
	lower, _ := jsonx.Parse([]byte(strings.ToLower(v.String())))
	return lower
}

func (s score) String() string {
	return fmt.Sprintf("valid calls: %d of %d\nright decisions: %d of %d (the right tool for %d of %d, no tool for %d of %d)\nright arguments too: %d of %d",
		s.valid, s.calls, s.called+s.answered, s.needed+s.needless, s.called, s.needed, s.answered, s.needless, s.argued, s.needed)
}
