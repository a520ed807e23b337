package rest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/api"
)

type utilityList struct {
	Utilities []utilityInfo `json:"utilities"`
}

type utilityInfo struct {
	Name        string     `json:"name"`
	Description string     `json:"description,omitempty"`
	File        string     `json:"file,omitempty" jsonschema:"absent for one that is built in"`
	Access      []string   `json:"access,omitempty" jsonschema:"what it runs and where it connects"`
	Tools       []toolInfo `json:"tools"`
	Discovers   bool       `json:"discovers,omitempty" jsonschema:"a server has more tools, which the utility's own route lists"`
	Error       string     `json:"error,omitempty" jsonschema:"why that server did not answer"`
}

type toolInfo struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
	ReadOnly    bool            `json:"read_only,omitempty"`
	Approval    troupe.Need     `json:"approval,omitempty"`
}

func describeTools(tools []*troupe.Tool) []toolInfo {
	infos := make([]toolInfo, len(tools))
	for i, tool := range tools {
		infos[i] = toolInfo{tool.Name, tool.Description, tool.Parameters.JSON(), tool.ReadOnly, tool.Approval}
	}
	return infos
}

func (h agentAPI) describeUtility(u *troupe.Utility, tools []*troupe.Tool) utilityInfo {
	info := utilityInfo{Name: u.Name, Description: u.Description, Access: u.Access, Tools: describeTools(tools), Discovers: u.Discover != nil}
	if h.Agents.Editor != nil {
		info.File = h.Agents.Editor.UtilityFile(u)
	}
	return info
}

func (h agentAPI) listUtilities(*api.Request, api.None) (utilityList, error) {
	out := utilityList{[]utilityInfo{}}
	for _, utility := range h.Agents.Utilities() {
		out.Utilities = append(out.Utilities, h.describeUtility(utility, utility.Tools))
	}
	return out, nil
}

func (h agentAPI) getUtility(r *api.Request, _ api.None) (utilityInfo, error) {
	utility, err := h.Agents.Utility(r.PathValue("utility"))
	if err != nil {
		return utilityInfo{}, err
	}
	tools, err := h.toolsOf(r, utility)
	info := h.describeUtility(utility, tools)
	if err != nil {
		info.Error = err.Error()
	}
	return info, nil
}

func (h agentAPI) toolsOf(r *api.Request, utility *troupe.Utility) ([]*troupe.Tool, error) {
	if utility.Discover == nil {
		return utility.Tools, nil
	}
	found, err := utility.Discover(troupe.WithCredential(r.Context(), r.Credential()))
	return slices.Concat(utility.Tools, found), err
}

type trial struct {
	Arguments json.RawMessage       `json:"arguments,omitempty"`
	State     map[string]api.Scalar `json:"state,omitempty"`
	Files     []attachment          `json:"files,omitempty"`
}

type trialResult struct {
	Text  string        `json:"text"`
	Error bool          `json:"error"`
	Parts []troupe.Part `json:"parts,omitempty"`
	State troupe.State  `json:"state,omitempty"`
}

func (h agentAPI) tryTool(r *api.Request, in trial) (trialResult, error) {
	utility, err := h.Agents.Utility(r.PathValue("utility"))
	if err != nil {
		return trialResult{}, err
	}
	set, err := h.Conversations.WithState(r, troupe.SetState(nil), in.State)
	if err != nil {
		return trialResult{}, err
	}
	tools, err := h.toolsOf(r, utility)
	i := slices.IndexFunc(tools, func(tool *troupe.Tool) bool { return tool.Name == r.PathValue("tool") })
	if i < 0 && err != nil {
		return trialResult{}, api.Refuse(http.StatusBadGateway, "%s: %v", utility.Name, err)
	} else if i < 0 {
		return trialResult{}, api.Refuse(http.StatusNotFound, "%s has no tool %.80q", utility.Name, r.PathValue("tool"))
	}
	tool := *tools[i]
	if tool.Run != nil {
		tool.Run = troupe.Wrap(tool.Run, utility.ToolMiddleware...)
	}
	var files []troupe.Part
	for _, file := range in.Files {
		files = append(files, file.part())
	}
	ctx, cancel := r.WhileAlive(troupe.WithCredential(r.Context(), r.Credential()))
	defer cancel()
	result := tool.Invoke(ctx, cmp.Or(string(in.Arguments), "{}"), set.State, files...)
	return trialResult{result.Text, result.Error, result.Parts, result.State}, nil
}
