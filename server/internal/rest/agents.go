package rest

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/server/internal/api"
	"github.com/troupe/troupe/server/internal/roster"
)

type agentList struct {
	Agents  []agentEntry `json:"agents"`
	Default string       `json:"default,omitempty"`
}

type agentEntry struct {
	catalog.AgentInfo
	Utilities   []string `json:"utilities"`
	SpeaksFirst bool     `json:"speaks_first" jsonschema:"create its conversations with begin"`
}

func (h agentAPI) listAgents(r *api.Request, _ api.None) (agentList, error) {
	out, defaultName := agentList{Agents: []agentEntry{}}, h.Agents.DefaultName()
	for _, info := range h.Agents.ListFor(r) {
		agent, err := h.Agents.Agent(info.ID)
		if err != nil { // it has just been removed
			continue
		}
		if info.Name == defaultName {
			out.Default = defaultName
		}
		if !r.Caller.Admin {
			info.File, info.Model, info.Functions, info.Members = "", "", []string{}, nil
		}
		profile := agent.Describe()
		entry := agentEntry{info, []string{}, profile.SpeaksFirst}
		for _, utility := range profile.Utilities {
			entry.Utilities = append(entry.Utilities, utility.Name)
		}
		out.Agents = append(out.Agents, entry)
	}
	return out, nil
}

func (h agentAPI) getAgent(r *api.Request, _ api.None) (catalog.Definition, error) {
	name := r.PathValue("agent")
	if h.Agents.Editor != nil && h.Agents.InGo(name) == nil {
		return h.Agents.Editor.Definition(name)
	}
	agent, err := h.Agents.Agent(name)
	if err != nil {
		return catalog.Definition{}, err
	}
	definition := catalog.Definition{AgentInfo: roster.Describe(agent), Utilities: []catalog.UtilityUse{}, Problems: []catalog.Problem{}}
	for _, utility := range agent.Describe().Utilities {
		definition.Utilities = append(definition.Utilities, catalog.UtilityUse{Name: utility.Name, Description: utility.Description, On: true})
	}
	return definition, nil
}

func (h agentAPI) checkEditable() error {
	if h.Agents.Editor == nil || h.Settings.ReadOnly {
		return api.Forbidden("this server's agents cannot be changed through it (server.readOnly)")
	}
	return nil
}

type newAgent struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Instruction string `json:"instruction,omitempty"`
}

func (h agentAPI) createAgent(_ *api.Request, in newAgent) (catalog.Definition, error) {
	if err := h.checkEditable(); err != nil {
		return catalog.Definition{}, err
	}
	if in.Name != "" && h.Agents.InGo(in.Name) != nil {
		return catalog.Definition{}, fmt.Errorf("%q: %w", in.Name, catalog.ErrExists)
	}
	return asWritten(h.Agents.Editor.Create(in.Name, in.Description, in.Instruction))
}

func (h agentAPI) changeAgent(r *api.Request, in catalog.Edit) (catalog.Definition, error) {
	if err := h.checkEditable(); err != nil {
		return catalog.Definition{}, err
	}
	if h.Agents.InGo(r.PathValue("agent")) != nil {
		return catalog.Definition{}, api.Invalid("this agent is written in Go, and has no file to change")
	}
	return asWritten(h.Agents.Editor.Edit(r.PathValue("agent"), in))
}

// asWritten keeps a file that cannot be written from passing for a fault of the store.
func asWritten(definition catalog.Definition, err error) (catalog.Definition, error) {
	known := []error{troupe.ErrInvalid, catalog.ErrUnknownAgent, catalog.ErrChanged, catalog.ErrExists}
	if errors.Is(err, fs.ErrPermission) {
		err = api.Forbidden("the file was not changed: %v", err)
	} else if err != nil && !slices.ContainsFunc(known, func(target error) bool { return errors.Is(err, target) }) {
		err = api.Refuse(http.StatusInternalServerError, "the file was not changed: %v", err)
	}
	return definition, err
}

type problemList struct {
	Problems []catalog.Problem `json:"problems"`
}

func (h agentAPI) listProblems(*api.Request, api.None) (problemList, error) {
	if h.Agents.Editor == nil {
		return problemList{[]catalog.Problem{}}, nil
	}
	return problemList{h.Agents.Editor.Problems()}, nil
}
