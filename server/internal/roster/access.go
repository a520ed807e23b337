package roster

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
	"github.com/troupe/troupe/server/internal/api"
)

// The values of [catalog.AgentInfo.Access].
const forPublic, forUsers, forAdmins = "public", "users", "admins"

func (c *Roster) checkAccess() error {
	for name, access := range c.access {
		if !slices.ContainsFunc(c.agents, func(agent troupe.Agent) bool { return agent.Describe().Name == name }) {
			return fmt.Errorf("server: Options.Access has %q, which is not the name of one of Options.Agents", name)
		}
		if access != forPublic && access != forUsers && access != forAdmins {
			return fmt.Errorf("server: Options.Access gives %s the access %q; choose public, users or admins", name, access)
		}
	}
	return nil
}

// ListFor returns the agents with which the caller may start a conversation.
func (c *Roster) ListFor(r *api.Request) []catalog.AgentInfo {
	infos, defaultName := c.list(), c.DefaultName()
	for i, info := range infos {
		if info.Access == "" && info.Name == defaultName {
			infos[i].Access = forUsers
		}
		infos[i].Access = cmp.Or(infos[i].Access, forAdmins)
	}
	return slices.DeleteFunc(infos, func(info catalog.AgentInfo) bool { return info.Access == forAdmins && !r.Caller.Admin })
}

// NamesFor returns the names of [Roster.ListFor].
func (c *Roster) NamesFor(r *api.Request) (names []string) {
	for _, info := range c.ListFor(r) {
		names = append(names, info.Name)
	}
	return names
}

// AgentFor finds an agent that the caller may talk to. An unknown name gets the status ifUnknown.
// To a user, an agent that is for admins is unknown too, and only admins learn why one is broken.
func (c *Roster) AgentFor(r *api.Request, name string, ifUnknown int) (troupe.Agent, error) {
	agent, err := c.Agent(name)
	unknown := errors.Is(err, catalog.ErrUnknownAgent)
	switch {
	case r.Caller.Admin && unknown:
		return nil, api.Refuse(ifUnknown, "%v", err)
	case err != nil && !unknown && (r.Caller.Admin || name == "" || name == r.Conversation.Agent):
		return nil, brokenAgent(r, err)
	case r.Caller.Admin:
		return agent, nil
	}
	names := c.NamesFor(r)
	if err == nil && slices.Contains(names, agent.Describe().Name) {
		return agent, nil
	}
	advice := "; an admin can open one to users with its key access"
	if len(names) > 0 {
		advice = cmp.Or(suggest.Hint(name, names), "; choose from "+strings.Join(names[:min(len(names), 10)], ", "))
	}
	if strings.TrimSpace(name) == "" {
		return nil, api.Refuse(ifUnknown, "there is no default agent for users%s", advice)
	}
	return nil, api.Refuse(ifUnknown, "%v %.80q%s", catalog.ErrUnknownAgent, name, advice)
}

func brokenAgent(r *api.Request, cause error) error {
	if r.Caller.Admin {
		return api.Refuse(http.StatusConflict, "the agent cannot run: %v", cause)
	}
	return api.Refuse(http.StatusConflict, "the agent cannot run until an admin mends its file")
}

// CheckTakesMessages refuses a message for a conversation whose agent is broken or is now
// for admins. An agent that is unknown here may be another process's.
func (c *Roster) CheckTakesMessages(r *api.Request) error {
	agent, err := c.Agent(r.Conversation.Agent)
	switch {
	case err == nil:
		return c.checkOpen(r, agent)
	case errors.Is(err, catalog.ErrUnknownAgent):
		return nil
	}
	return brokenAgent(r, err)
}

// CheckStillOpen keeps a user from running, in an old conversation, an agent that is now for admins.
func (c *Roster) CheckStillOpen(r *api.Request) error {
	if r.Caller.Admin {
		return nil
	}
	if agent, err := c.Agent(r.Conversation.Agent); err == nil {
		return c.checkOpen(r, agent)
	}
	return nil
}

func (c *Roster) checkOpen(r *api.Request, agent troupe.Agent) error {
	if r.Caller.Admin || slices.Contains(c.NamesFor(r), agent.Describe().Name) {
		return nil
	}
	return api.Forbidden("the agent %s is now only for admins; start a new conversation", r.Conversation.Agent)
}
