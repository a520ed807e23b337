package server

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/suggest"
	"github.com/troupe/troupe/server/catalog"
)

// The values of [catalog.AgentInfo.Access].
const forPublic, forUsers, forAdmins = "public", "users", "admins"

func checkAccess(options Options) error {
	for name, access := range options.Access {
		if !slices.ContainsFunc(options.Agents, func(agent troupe.Agent) bool { return agent.Describe().Name == name }) {
			return fmt.Errorf("server: Options.Access has %q, which is not the name of one of Options.Agents", name)
		}
		if access != forPublic && access != forUsers && access != forAdmins {
			return fmt.Errorf("server: Options.Access gives %s the access %q; choose public, users or admins", name, access)
		}
	}
	return nil
}

// agentsFor returns the agents with which the caller may start a conversation.
func (s *Server) agentsFor(r *request) []catalog.AgentInfo {
	infos, defaultName := s.catalog.list(), s.catalog.nameOfDefault()
	for i, info := range infos {
		if info.Access == "" && info.Name == defaultName {
			infos[i].Access = forUsers
		}
		infos[i].Access = cmp.Or(infos[i].Access, forAdmins)
	}
	return slices.DeleteFunc(infos, func(info catalog.AgentInfo) bool { return info.Access == forAdmins && !r.caller.Admin })
}

func (s *Server) namesFor(r *request) (names []string) {
	for _, info := range s.agentsFor(r) {
		names = append(names, info.Name)
	}
	return names
}

// agentFor gives an unknown name the status ifUnknown. To a user, an agent that is not
// for users is unknown too, and only admins learn why one is broken.
func (s *Server) agentFor(r *request, name string, ifUnknown int) (troupe.Agent, error) {
	agent, err := s.catalog.agent(name)
	unknown := errors.Is(err, catalog.ErrUnknownAgent)
	switch {
	case r.caller.Admin && unknown:
		return nil, refuse(ifUnknown, "%v", err)
	case r.caller.Admin && err != nil:
		return nil, refuse(http.StatusConflict, "the agent cannot run: %v", err)
	case r.caller.Admin:
		return agent, nil
	case err != nil && !unknown && (name == "" || name == r.conversation.Agent):
		return nil, refuse(http.StatusConflict, "the agent cannot run until an admin mends its file")
	}
	names := s.namesFor(r)
	if err == nil && slices.Contains(names, agent.Describe().Name) {
		return agent, nil
	}
	advice := "; an admin can open one to users with its key access"
	if len(names) > 0 {
		advice = cmp.Or(suggest.Hint(name, names), "; choose from "+strings.Join(names[:min(len(names), 10)], ", "))
	}
	if strings.TrimSpace(name) == "" {
		return nil, refuse(ifUnknown, "there is no default agent for users%s", advice)
	}
	return nil, refuse(ifUnknown, "%v %.80q%s", catalog.ErrUnknownAgent, name, advice)
}

// checkStillOpen keeps a user from running, in an old conversation, an agent that is now for admins.
func (s *Server) checkStillOpen(r *request) error {
	if r.caller.Admin {
		return nil
	}
	if agent, err := s.catalog.agent(r.conversation.Agent); err == nil && !slices.Contains(s.namesFor(r), agent.Describe().Name) {
		return forbidden("the agent %s is now only for admins; start a new conversation", r.conversation.Agent)
	}
	return nil
}
