package conformance

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
)

var identifier = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// checkRequest applies the rules that all services share.
func checkRequest(r *Request) error {
	if r.Key != Key {
		return &Refusal{Kind: BadKey, Detail: r.Key}
	}
	declared := map[string]bool{}
	for i, tool := range r.Tools {
		if !identifier.MatchString(tool.Name) || declared[tool.Name] {
			return fmt.Errorf("tool %d has a bad or repeated name %q", i, tool.Name)
		}
		if schema, _ := jsonx.Parse(tool.Schema); schema.Get("type").Text != "object" {
			return fmt.Errorf("the parameters of tool %d are not of type object", i)
		}
		declared[tool.Name] = true
	}
	if r.Choice != (troupe.ToolChoice{}) && len(r.Tools) == 0 || r.Choice.Name != "" && !declared[r.Choice.Name] {
		return errors.New("a tool is chosen that is not declared")
	}
	return checkHistory(r.Messages)
}

func checkHistory(messages []Message) error {
	if len(messages) == 0 || messages[0].Role != troupe.RoleUser {
		return errors.New("the conversation must start with a user message")
	}
	if messages[len(messages)-1].Role == troupe.RoleAssistant {
		return errors.New("the conversation must end with a user message")
	}
	var open []troupe.Call
	seen := map[string]bool{}
	for i, m := range messages {
		if m.Role == troupe.RoleTool {
			at := slices.IndexFunc(open, func(c troupe.Call) bool { return c.ID == m.CallID && (m.Name == "" || m.Name == c.Name) })
			if at < 0 {
				return fmt.Errorf("message %d is a result for %q, which the message before did not call", i, m.CallID)
			}
			open = slices.Delete(open, at, at+1)
			continue
		}
		if len(open) > 0 {
			break
		}
		open = slices.Clone(m.Calls)
		for _, call := range open {
			if !identifier.MatchString(call.Name) || !identifier.MatchString(call.ID) || seen[call.ID] {
				return fmt.Errorf("message %d has a call with a bad name %q, or a bad or repeated id %q", i, call.Name, call.ID)
			}
			if arguments, _ := jsonx.Parse(call.Arguments); arguments.Kind != jsonx.Object {
				return fmt.Errorf("message %d has arguments that are no object", i)
			}
			seen[call.ID] = true
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("the call %q has no result right after it", open[0].ID)
	}
	return nil
}

type signedReply struct {
	Reply
	prefix string
}

// Revoke makes all signatures so far invalid, as a change of account does.
func (s *Server) Revoke() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.signed = nil
}

func (s *Server) checkSignatures(r *Request) error {
	traits := s.wire.Traits()
	for i, m := range r.Messages {
		holds := func(signed signedReply) bool { return !traits.BindsPrefix || signed.prefix == prefix(r, i) }
		if m.Signature != "" && m.Signature != traits.Placeholder {
			if !slices.ContainsFunc(s.signed, func(signed signedReply) bool {
				return signed.Signature == m.Signature && (m.Reasoning == "" || m.Reasoning == signed.Reasoning) && holds(signed)
			}) {
				return &Refusal{Kind: BadSignature, Detail: fmt.Sprintf("messages.%d", i)}
			}
		} else if len(m.Calls) > 0 && slices.ContainsFunc(s.signed, func(signed signedReply) bool {
			return len(signed.Calls) > 0 && signed.Calls[0].ID == m.Calls[0].ID && holds(signed)
		}) {
			return fmt.Errorf("message %d has lost its signed reasoning", i)
		}
	}
	return nil
}

// prefix describes all that comes before a message, apart from reasoning.
func prefix(r *Request, before int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%q %q\n", r.System, r.Tools)
	for _, m := range r.Messages[:before] {
		fmt.Fprintf(&text, "%s %q %q %q %v\n", m.Role, m.CallID, m.Text, m.Calls, m.Parts)
	}
	return text.String()
}
