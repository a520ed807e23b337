package server

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/artifacts"
	"github.com/troupe/troupe/server/catalog"
)

const csvType = "text/csv"

type agentList struct {
	Agents  []agentEntry `json:"agents"`
	Default string       `json:"default,omitempty"`
}

type agentEntry struct {
	catalog.AgentInfo
	Utilities   []string `json:"utilities"`
	SpeaksFirst bool     `json:"speaks_first" jsonschema:"create its conversations with begin"`
}

func (s *Server) listAgents(r *request, _ none) (agentList, error) {
	out, defaultName := agentList{Agents: []agentEntry{}}, s.catalog.nameOfDefault()
	for _, info := range s.agentsFor(r) {
		agent, err := s.catalog.agent(info.ID)
		if err != nil { // it has just been removed
			continue
		}
		if info.Name == defaultName {
			out.Default = defaultName
		}
		if !r.caller.Admin {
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

func (s *Server) getAgent(r *request, _ none) (catalog.Definition, error) {
	name := r.PathValue("agent")
	if s.catalog.editor != nil && s.catalog.inGo(name) == nil {
		return s.catalog.editor.Definition(name)
	}
	agent, err := s.catalog.agent(name)
	if err != nil {
		return catalog.Definition{}, err
	}
	definition := catalog.Definition{AgentInfo: describe(agent), Utilities: []catalog.UtilityUse{}, Problems: []catalog.Problem{}}
	for _, utility := range agent.Describe().Utilities {
		definition.Utilities = append(definition.Utilities, catalog.UtilityUse{Name: utility.Name, Description: utility.Description, On: true})
	}
	return definition, nil
}

func (s *Server) checkEditable() error {
	if s.catalog.editor == nil || s.settings.ReadOnly {
		return forbidden("this server's agents cannot be changed through it (server.readOnly)")
	}
	return nil
}

type newAgent struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Instruction string `json:"instruction,omitempty"`
}

func (s *Server) createAgent(_ *request, in newAgent) (catalog.Definition, error) {
	if err := s.checkEditable(); err != nil {
		return catalog.Definition{}, err
	}
	if in.Name != "" && s.catalog.inGo(in.Name) != nil {
		return catalog.Definition{}, fmt.Errorf("%q: %w", in.Name, catalog.ErrExists)
	}
	return asWritten(s.catalog.editor.Create(in.Name, in.Description, in.Instruction))
}

func (s *Server) changeAgent(r *request, in catalog.Edit) (catalog.Definition, error) {
	if err := s.checkEditable(); err != nil {
		return catalog.Definition{}, err
	}
	if s.catalog.inGo(r.PathValue("agent")) != nil {
		return catalog.Definition{}, invalid("this agent is written in Go, and has no file to change")
	}
	return asWritten(s.catalog.editor.Edit(r.PathValue("agent"), in))
}

// asWritten keeps a file that cannot be written from passing for a fault of the store.
func asWritten(definition catalog.Definition, err error) (catalog.Definition, error) {
	known := []error{troupe.ErrInvalid, catalog.ErrUnknownAgent, catalog.ErrChanged, catalog.ErrExists}
	if errors.Is(err, fs.ErrPermission) {
		err = forbidden("the file was not changed: %v", err)
	} else if err != nil && !slices.ContainsFunc(known, func(target error) bool { return errors.Is(err, target) }) {
		err = refuse(http.StatusInternalServerError, "the file was not changed: %v", err)
	}
	return definition, err
}

type problemList struct {
	Problems []catalog.Problem `json:"problems"`
}

func (s *Server) listProblems(*request, none) (problemList, error) {
	if s.catalog.editor == nil {
		return problemList{[]catalog.Problem{}}, nil
	}
	return problemList{s.catalog.editor.Problems()}, nil
}

type artifactList struct {
	Fields    []string        `json:"fields"`
	Artifacts []artifacts.Row `json:"artifacts"`
}

func (s *Server) getArtifacts(r *request) error {
	asCSV, err := r.format("csv")
	if err != nil {
		return err
	}
	// The forms of a guide whose file is gone are still there to be had.
	name := r.PathValue("agent")
	agent, unknown := s.agentFor(r, name, http.StatusNotFound)
	if unknown == nil {
		name = agent.Describe().Name
	}
	var query troupe.Query
	if !r.caller.Admin {
		query.Owner = r.caller.ID
	}
	hold, err := s.takeForLog(r, s.userShare()) // any of their logs may be large
	if err != nil {
		return err
	}
	rows, err := artifacts.Rows(r.Context(), s.store, query, name)
	hold.Release()
	switch {
	case err != nil:
		return err
	case len(rows) == 0 && unknown != nil:
		return unknown
	case asCSV:
		download(r, strings.ToLower(name)+".csv")
		r.out.Header().Set("Content-Type", csvType+"; charset=utf-8")
		return artifacts.WriteCSV(r.out, rows)
	}
	r.out.json(http.StatusOK, jsonType, artifactList{append([]string{}, artifacts.Fields(rows)...), append([]artifacts.Row{}, rows...)})
	return nil
}
