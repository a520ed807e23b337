package workspace_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/workspace"
	"github.com/troupe/troupe/workspace/checkup"
)

func TestAnOfflineWorkspaceDownloadsNothingAndSaysSo(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("%s was downloaded", r.URL)
	}))
	defer server.Close()
	write(t, files{"tools/openapi/shop.url": server.URL, "agents/a.md": "Hi.", "agents/b.md": "Hi."})
	ws := open(t, workspace.Options{Offline: true})
	equal(t, len(ws.Checkup("").Agents), 2)

	report := ws.Checkup("b")
	equal(t, len(report.Agents), 1)
	equal(t, report.Agents[0].Name, "b")
	if !slices.ContainsFunc(report.Findings, func(f checkup.Finding) bool {
		return f.Subject == "shop" && strings.Contains(f.Message, "shop.url was not read")
	}) {
		t.Errorf("no finding says that the API was not read: %v", report.Findings)
	}
}
