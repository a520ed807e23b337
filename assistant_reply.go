package troupe

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/suggest"
)

// A checkedReply is a message to store, or a reason to ask again.
type checkedReply struct {
	message Message
	// finish is set if the reply is not whole, and notice says so to whoever watches.
	finish Finish
	notice string
	// complaint is for the model, and fault for a person if the model never mends it.
	complaint string
	fault     error
	// misshapen marks an answer that does not fit the schema asked for.
	misshapen bool
}

var errEmptyReplies = errors.New("its replies were empty")

// checkReply fails where asking again cannot help.
func checkReply(reply *Reply, sent *Request, output *Schema, answerNow bool) (checkedReply, error) {
	v := checkedReply{message: reply.Message()}
	m := &v.message
	if reply.Finish == FinishLength || reply.Finish == FinishFiltered {
		v.finish = reply.Finish
	}
	forbidden := (answerNow || sent.ToolChoice.None) && len(m.Calls) > 0
	if forbidden {
		m.Calls, m.Native = nil, nil
	}
	if len(m.Calls) > 0 {
		for i := range m.Calls {
			checkCall(&m.Calls[i], sent.Tools, reply.Finish == FinishLength && i == len(m.Calls)-1)
		}
		return v, nil
	}

	blank := isBlank(m.Text) && (len(m.Parts) == 0 || output != nil)
	switch {
	case v.finish == FinishLength && reply.size == 0 && reply.Usage != nil && reply.Usage.Output == 0 && reply.Usage.Input > 0:
		return v, fmt.Errorf("%w, and leaves no room for a reply; set contextWindow", ErrContextExceeded)
	case v.finish != "" && (blank || output != nil):
		return v, &IncompleteError{Finish: v.finish, limit: sent.MaxTokens}
	case reply.Finish == FinishMalformed:
		v.complaint, v.fault = "Your last tool call could not be read. Write it again, correctly, or answer without it.", errors.New("its tool calls could not be read")
	case blank && forbidden:
		v.complaint, v.fault = "You cannot call tools now. Reply in words.", errors.New("it kept calling tools when it had to answer")
	case blank:
		v.complaint, v.fault = "Your last reply was empty. Answer the user, or call a tool.", errEmptyReplies
	case output != nil:
		value, err := output.Check(m.Text)
		if err != nil {
			v.complaint = fmt.Sprintf("You answered:\n%s\nThat is not valid: %v", cutText(m.Text, 4000), err)
			v.fault, v.misshapen = err, true
		}
		m.Text = string(value)
	case reply.explained:
	case reply.Finish == FinishLength:
		v.notice = "the answer was cut off at " + outputLimit(sent.MaxTokens) + "; raise maxTokens for more"
	case reply.Finish == FinishFiltered:
		v.notice = "the provider's content filter stopped the answer"
	}
	return v, nil
}

// checkCall mends a call's arguments, or says in its Problem why it cannot run.
func checkCall(call *Call, tools []*Tool, cutOff bool) {
	written := string(call.Arguments)
	arguments, err := readArguments(written)
	cutOff = cutOff && (err != nil || isBlank(written))
	if call.Arguments = arguments; err != nil {
		call.Arguments = jsonx.AppendString(nil, written)
	}
	tool := findTool(tools, call.Name)
	switch {
	case cutOff:
		call.Problem = "The call was cut off by the output limit, so it did not run. Send it again, shorter or in several parts."
	case call.Problem != "":
	case tool == nil:
		call.Problem = unknownTool(call.Name, tools)
	case err == nil && tool.Unchecked:
	case err == nil:
		if arguments, err = tool.Parameters.check(arguments); err == nil {
			call.Arguments = arguments
			return
		}
		fallthrough
	default:
		call.Problem = fmt.Sprintf("Invalid arguments for %s: %v\nThe call did not run. Correct it and call again.", call.Name, err)
	}
}

// readArguments returns a JSON object.
func readArguments(text string) (json.RawMessage, error) {
	if isBlank(text) {
		return json.RawMessage("{}"), nil
	}
	value, err := jsonx.Mend(text)
	switch {
	case err != nil:
		return nil, err
	case value[0] == '{':
		return value, nil
	case string(value) == "null":
		return json.RawMessage("{}"), nil
	case value[0] == '"': // an object that was encoded twice
		if json.Unmarshal(value, &text) == nil {
			if value, err := readArguments(text); err == nil {
				return value, nil
			}
		}
	}
	return nil, errors.New("they must be a JSON object")
}

func findTool(tools []*Tool, name string) *Tool {
	if i := slices.IndexFunc(tools, func(t *Tool) bool { return t.Name == name }); i >= 0 {
		return tools[i]
	}
	return nil
}

func unknownTool(name string, tools []*Tool) string {
	if len(tools) == 0 {
		return fmt.Sprintf("There is no tool named %.80q. You have no tools: answer without one.", name)
	}
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Name
	}
	return fmt.Sprintf("There is no tool named %.80q%s. The tools are: %s.",
		name, suggest.Hint(fmt.Sprintf("%.80s", name), names), cutText(strings.Join(names, ", "), 2000))
}
