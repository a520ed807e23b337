package openai

import (
	"net/http"

	"github.com/troupe/troupe/server/internal/api"
)

type modelList struct {
	Object string  `json:"object"`
	Data   []model `json:"data"`
}

type model struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	OwnedBy string `json:"owned_by"`
}

func modelOf(agent string) model { return model{ID: agent, Object: "model", OwnedBy: "troupe"} }

func (h handler) listModels(r *api.Request, _ api.None) (modelList, error) {
	list := modelList{"list", []model{}}
	for _, name := range h.Agents.NamesFor(r) {
		list.Data = append(list.Data, modelOf(name))
	}
	return list, nil
}

func (h handler) getModel(r *api.Request, _ api.None) (model, error) {
	agent, err := h.Agents.AgentFor(r, r.PathValue("agent"), http.StatusNotFound)
	if err != nil {
		return model{}, err
	}
	return modelOf(agent.Describe().Name), nil
}
