package workspace

import (
	"fmt"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/suggest"
	"github.com/troupe/troupe/workspace/internal/botsharp"
	"github.com/troupe/troupe/workspace/internal/overlay"
)

// A snapshot is what the folders held at one time. It never changes.
type snapshot struct {
	// agents includes the broken ones.
	agents    []*loadedAgent
	utilities []*troupe.Utility
	// utilityFiles holds, by name, the file of each utility that has one.
	utilityFiles map[string]string
	// confinement says, by utility, what keeps its commands from files. Others have no entry.
	confinement map[string]string
	// refusals says, by utility, why its tools refuse every call. Others have no entry.
	refusals map[string]error
	problems []Problem
	// defaultAgent is never nil: where there is none, its err says why.
	defaultAgent *loadedAgent
	// protected holds the state keys that no model may set.
	protected map[string]bool
	server    ServerSettings
	serverErr error

	// stamps are of all that was read. goodTexts and servers, by path, and builds,
	// by utility, are what a broken edit falls back on.
	stamps    []overlay.Stamp
	goodTexts map[string]string
	servers   map[string]serverFile
	builds    map[string]*build
	// history is that of troupe.yaml, and held what is used in its place.
	history configHistory
	held    heldConfig
	// lastTexts holds, by path, what each agent's file last said.
	lastTexts map[string]string
	// overrides holds, by lower-case path in the folders, the files that replace another.
	overrides map[string]fileText
	// companions holds, by lower-case name, the utilities that were there beside each.
	companions map[string][]string
}

// A loadedAgent has either an agent or the error that keeps it from running.
type loadedAgent struct {
	info  AgentInfo
	agent troupe.Agent
	// assistant is the part of the agent that talks to the model.
	assistant *troupe.Assistant
	err       error
	// heldClosed says that its access comes from [loader.keepClosed].
	heldClosed bool
}

func (s *snapshot) find(nameOrID string) (*loadedAgent, error) {
	if nameOrID = strings.TrimSpace(nameOrID); nameOrID == "" {
		return s.defaultAgent, nil
	}
	for _, a := range s.agents {
		if a.info.Is(nameOrID) {
			return a, nil
		}
	}
	return nil, fmt.Errorf("%w %.80q%s", ErrUnknownAgent, nameOrID, advice(nameOrID, s.agentNames()))
}

func (s *snapshot) runnable(nameOrID string) (*loadedAgent, error) {
	found, err := s.find(nameOrID)
	if err != nil {
		return nil, err
	}
	return found, found.err
}

func (s *snapshot) agentNames() []string {
	var names []string
	for _, a := range s.agents {
		names = append(names, a.info.Name)
	}
	return names
}

// utility returns nil, and what to tell the user, if there is none of that name.
func (s *snapshot) utility(name string) (*troupe.Utility, error) {
	var names []string
	for _, u := range s.utilities {
		if strings.EqualFold(u.Name, name) {
			return u, nil
		}
		names = append(names, u.Name)
	}
	if builtIn := botsharp.UtilityName(name); builtIn != name {
		return s.utility(builtIn)
	}
	return nil, fmt.Errorf("unknown utility %.80q%s", name, advice(name, names))
}

// advice ends the message about an unknown name.
func advice(name string, known []string) string {
	if hint := suggest.Hint(name, known); hint != "" {
		return hint
	}
	return "; choose from " + someOf(known)
}

func someOf(names []string) string {
	const most = 10
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
