package rest

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/api"
	"github.com/troupe/troupe/server/internal/conversations"
)

const (
	defaultPage, maxPage = 50, 200
	// maxSearched is how many titles one request looks through.
	maxSearched = 10_000
)

type conversationPage struct {
	Conversations []troupe.Conversation `json:"conversations"`
	Next          string                `json:"next,omitempty" jsonschema:"if present, pass it as ?after for more"`
}

func (h conversationAPI) listConversations(r *api.Request, _ api.None) (conversationPage, error) {
	status := troupe.Status(strings.ToLower(r.URL.Query().Get("status")))
	if !slices.Contains([]troupe.Status{"", troupe.StatusIdle, troupe.StatusRunning, troupe.StatusWaiting}, status) {
		return conversationPage{}, api.Invalid("status must be idle, running or waiting, not %.40q", status)
	}
	return h.list(r, status)
}

func (h conversationAPI) list(r *api.Request, status troupe.Status) (conversationPage, error) {
	page, given := conversationPage{Conversations: []troupe.Conversation{}}, r.URL.Query()
	query := troupe.Query{Status: status, Agent: given.Get("agent"), Owner: given.Get("owner")}
	if agent, err := h.Agents.Agent(query.Agent); err == nil && strings.TrimSpace(query.Agent) != "" {
		query.Agent = agent.Describe().Name // given in any letter case, or by id
	}
	if !r.Caller.Admin {
		if query.Owner = cmp.Or(query.Owner, r.Caller.ID); query.Owner != r.Caller.ID {
			return page, api.Forbidden("only an admin may list another user's conversations")
		}
	}
	size, err := r.PageSize(defaultPage, maxPage)
	if err != nil {
		return page, err
	}
	if query.After, err = parseCursor(given.Get("after")); err != nil {
		return page, err
	}
	sought := strings.ToLower(strings.TrimSpace(given.Get("q")))
	if sought == "" {
		query.Limit = size + 1
	}
	var last troupe.Conversation
	searched := 0
	for c, err := range troupe.ListAll(r.Context(), h.Store, query) {
		if err != nil {
			return page, err
		}
		if len(page.Conversations) == size || searched == maxSearched {
			page.Next = cursorOf(last)
			break
		}
		if last, searched = c, searched+1; strings.Contains(strings.ToLower(c.Title), sought) {
			page.Conversations = append(page.Conversations, c)
		}
	}
	return page, nil
}

func cursorOf(c troupe.Conversation) string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d %s", c.Updated.UnixNano(), c.ID))
}

func parseCursor(cursor string) (*troupe.Conversation, error) {
	if cursor == "" {
		return nil, nil
	}
	text, _ := base64.RawURLEncoding.DecodeString(cursor)
	updated, id, whole := strings.Cut(string(text), " ")
	nanos, err := strconv.ParseInt(updated, 10, 64)
	if err != nil || !whole {
		return nil, api.Invalid(`after must be the "next" of the page before`)
	}
	return &troupe.Conversation{ID: id, Updated: time.Unix(0, nanos)}, nil
}

type waitingPage struct {
	Conversations []waitingConversation `json:"conversations"`
	Next          string                `json:"next,omitempty" jsonschema:"if present, pass it as ?after for more"`
}

type waitingConversation struct {
	troupe.Conversation
	conversations.Waits
}

func (h conversationAPI) listWaiting(r *api.Request, _ api.None) (waitingPage, error) {
	page, err := h.list(r, troupe.StatusWaiting)
	out := waitingPage{[]waitingConversation{}, page.Next}
	for _, c := range page.Conversations {
		log, err := h.Logs.RecentOf(r, c)
		if err == nil {
			out.Conversations = append(out.Conversations, waitingConversation{c, conversations.WaitsIn(r.View, log)})
		} else if !errors.Is(err, troupe.ErrNotFound) {
			return out, err
		}
	}
	return out, err
}
