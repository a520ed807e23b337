package workspace_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/troupe/troupe"
)

func TestAnMCPServerFollowsItsFiles(t *testing.T) {
	type owner struct {
		Owner string `json:"owner"`
	}
	crm := mcp.NewServer(&mcp.Implementation{Name: "crm"}, nil)
	mcp.AddTool(crm, &mcp.Tool{Name: "contacts.list"}, func(_ context.Context, _ *mcp.CallToolRequest, in owner) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "of " + in.Owner}}}, nil, nil
	})
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return crm }, nil))
	t.Cleanup(server.Close)
	entry := fmt.Sprintf(`"crm": {"url": %q}`, server.URL)
	ws, agent, told := watched(t, files{"agents/a.md": "---\nutilities: crm\n---", "mcp.json": `{"mcpServers": {` + entry + "}}"})
	_, tools := seen(t, agent)
	first := tools["crm_contacts_list"]

	// Neither another server's entry, nor a broken edit, replaces it.
	for _, text := range []string{`{"mcpServers": {"other": {"command": "x"}, ` + entry + "}}", "{\n["} {
		save(t, "mcp.json", text)
		_, tools = seen(t, agent)
		equal(t, first != nil && tools["crm_contacts_list"] == first, true)
	}
	equal(t, *told, []string{"mcp.json:2"})

	save(t, "troupe.yaml", "utilities: {crm: {approval: [contacts.list], bind: {owner: user}}}")
	_, tools = seen(t, agent)
	equal(t, tools["crm_contacts_list"].Approval, troupe.NeedApproval)
	equal(t, tools["crm_contacts_list"].Invoke(t.Context(), "{}", troupe.State{"user": "ann"}).Text, "of ann")

	save(t, "troupe.yaml", "utilities: {crm: {approval: [contacts.lst]}}")
	_, tools = seen(t, agent)
	equal(t, len(tools), 0)

	save(t, "mcp.json", "{}")
	equal(t, slices.Contains(fromFiles(ws), "crm"), false)
}
