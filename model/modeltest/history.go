package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"sync"

	"github.com/troupe/troupe"
)

var identifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`) })

// checkHistory applies the rules that providers have in common.
func checkHistory(messages []troupe.Message) error {
	if len(messages) == 0 || messages[0].Role != troupe.RoleUser {
		return errors.New("modeltest: the history does not start with a user's message")
	}
	if messages[len(messages)-1].Role == troupe.RoleAssistant {
		return errors.New("modeltest: the history ends with the assistant's message")
	}
	var open []troupe.Call
	ids := map[string]bool{}
	for i, message := range messages {
		if message.Role == troupe.RoleTool {
			if len(open) == 0 || open[0].ID != message.CallID {
				return fmt.Errorf("modeltest: message %d is a result for %q, which is not the next call", i, message.CallID)
			}
			open = open[1:]
			continue
		}
		if len(open) > 0 {
			break
		}
		open = message.Calls
		for _, call := range open {
			if !identifier().MatchString(call.Name) || !identifier().MatchString(call.ID) || ids[call.ID] {
				return fmt.Errorf("modeltest: message %d has a call with a bad name %q, or a bad or repeated id %q", i, call.Name, call.ID)
			}
			if !json.Valid(call.Arguments) || call.Arguments[0] != '{' {
				return fmt.Errorf("modeltest: message %d has arguments that are no JSON object: %s", i, call.Arguments)
			}
			ids[call.ID] = true
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("modeltest: the call %q has no result", open[0].ID)
	}
	return nil
}
