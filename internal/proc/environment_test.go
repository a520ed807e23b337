package proc_test

import (
	"slices"
	"testing"

	"github.com/troupe/troupe/internal/proc"
)

func TestAChildInheritsNoSecrets(t *testing.T) {
	for name, want := range map[string]bool{
		"LC_TIME": true, "SSL_CERT_FILE": true, "SystemRoot": true, "TERM": true,
		"OPENAI_API_KEY": false, "LC_TOKEN": false, "HTTPS_PROXY": false, "SHELL": false,
	} {
		t.Setenv(name, "x")
		if got := slices.Contains(proc.Environment("TERM"), name+"=x"); got != want {
			t.Errorf("%s is inherited: %v, want %v", name, got, want)
		}
	}
}
