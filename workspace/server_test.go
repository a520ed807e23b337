package workspace_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/troupe/troupe/workspace"
)

func withConfig(t *testing.T, text string) *workspace.Workspace {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "troupe.yaml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	ws, err := workspace.Load(t.Context(), workspace.Options{Dirs: []string{dir}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ws.Close() })
	return ws
}

func TestServerSettings(t *testing.T) {
	got, err := withConfig(t, "\uFEFFServer:\r\n  hosts: chat.example.com, b.example.com\r\n  origins: ['https://app.example.com:443/']\r\n"+
		"  OIDC: {issuer: 'https://login.example.com', audience: troupe, admin_claim: groups, adminValue: staff}\r\n"+
		"  usersSee: [Results]\r\n  maxBodyMB: 2\r\n  userTurns: None\r\n  userTokensPerDay: 5000\r\n  maxBufferMB: 64\r\n  userStorageMB: 10\r\n  userLogMB: none\r\n  retentionDays: 30\r\n  lease: 5s\r\n").ServerSettings()
	want := workspace.ServerSettings{
		Hosts: []string{"chat.example.com", "b.example.com"}, Origins: []string{"https://app.example.com"},
		OIDC:        workspace.OIDC{Issuer: "https://login.example.com", Audience: "troupe", AdminClaim: "groups", AdminValue: "staff"},
		ShowResults: true, MaxBody: 2 << 20, UserTurns: -1, UserTokensPerDay: 5000, Retention: 30 * 24 * time.Hour, Lease: 5 * time.Second,
		MaxBufferMB: 64, UserStorageMB: 10, UserLogMB: -1,
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestDoubtfulServerSettingsAreAnError(t *testing.T) {
	for line, want := range map[string]string{
		"userTokensPerDai: 5":                    "userTokensPerDay",
		"hosts: [https://chat.example.com]":      "no scheme",
		"origins: [app.example.com]":             "https://app.example.com",
		"oidc: {issuer: 'https://a.example'}":    "audience",
		"oidc: {issuer: a.example, audience: b}": "https://login.example.com",
		"usersSee: [everything]":                 "reasoning",
		"retentionDays: 0":                       "retentionDays",
		"hosts: [a":                              "",
	} {
		_, err := withConfig(t, "server:\n  "+line+"\n").ServerSettings()
		if err == nil || !strings.Contains(err.Error(), "troupe.yaml:2") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want line 2 and %q", line, err, want)
		}
	}
}
