package troupe

import "strings"

// State holds a conversation's variables, which all of its agents share.
type State map[string]string

// StateOf folds a log into its variables.
func StateOf(log []Event) State {
	state := State{}
	for i := range log {
		// A client's result counts only if it wins, and is then copied to a tool_result.
		if log[i].State == nil || log[i].Type == EventClientResult {
			continue
		}
		for key, value := range log[i].State {
			if value == "" {
				delete(state, key)
			} else {
				state[key] = value
			}
		}
	}
	return state
}

// SwitchesOf folds a log into the conversation's switches, by lower-case
// utility name. A utility that is absent is as each agent has it.
func SwitchesOf(log []Event) map[string]bool {
	var switches map[string]bool
	for i := range log {
		if log[i].Switches == nil {
			continue
		}
		if switches == nil {
			switches = map[string]bool{}
		}
		for name, on := range log[i].Switches {
			switches[strings.ToLower(name)] = on
		}
	}
	return switches
}
