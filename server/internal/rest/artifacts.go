package rest

import (
	"net/http"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/artifacts"
	"github.com/troupe/troupe/server/internal/api"
)

const csvType = "text/csv"

type artifactList struct {
	Fields    []string        `json:"fields"`
	Artifacts []artifacts.Row `json:"artifacts"`
}

func (h agentAPI) getArtifacts(r *api.Request) error {
	asCSV, err := wantsFormat(r, "csv")
	if err != nil {
		return err
	}
	// The forms of a guide whose file is gone are still there to be had.
	name := r.PathValue("agent")
	agent, unknown := h.Agents.AgentFor(r, name, http.StatusNotFound)
	if unknown == nil {
		name = agent.Describe().Name
	}
	var query troupe.Query
	if !r.Caller.Admin {
		query.Owner = r.Caller.ID
	}
	hold, err := h.Memory.TakeForLog(r, h.Memory.UserShare()) // any of their logs may be large
	if err != nil {
		return err
	}
	rows, err := artifacts.Rows(r.Context(), h.Store, query, name)
	hold.Release()
	switch {
	case err != nil:
		return err
	case len(rows) == 0 && unknown != nil:
		return unknown
	case asCSV:
		download(r, strings.ToLower(name)+".csv")
		r.Out.Header().Set("Content-Type", csvType+"; charset=utf-8")
		return artifacts.WriteCSV(r.Out, rows)
	}
	r.Out.JSON(http.StatusOK, api.JSON, artifactList{append([]string{}, artifacts.Fields(rows)...), append([]artifacts.Row{}, rows...)})
	return nil
}
