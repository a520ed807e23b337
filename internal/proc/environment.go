package proc

import (
	"os"
	"slices"
	"strings"
)

// Environment returns what a child needs of this process's variables in order to
// start and to speak the user's language, and no secrets. It is never nil, which
// to [exec.Cmd] would mean all of them. The names in also are upper case.
func Environment(also ...string) []string {
	env := []string{}
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		if name = strings.ToUpper(name); isInherited(name) || slices.Contains(also, name) {
			env = append(env, pair)
		}
	}
	return env
}

// isInherited names each LC_ variable, as people pass secrets through ssh under that prefix.
func isInherited(name string) bool {
	switch name {
	case "PATH", "HOME", "USER", "LOGNAME", "TZ", "TMPDIR", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS",
		"LANG", "LANGUAGE", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_MONETARY", "LC_NUMERIC", "LC_TIME",
		"SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "PROCESSOR_ARCHITECTURE", "TEMP", "TMP", "USERNAME", "USERPROFILE",
		"HOMEDRIVE", "HOMEPATH", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES", "PROGRAMFILES(X86)":
		return true
	}
	return false
}
