package command

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/troupe/troupe/tool/command/internal/sandbox"
	"github.com/troupe/troupe/tool/command/internal/shell"
)

func TestSandbox(t *testing.T) {
	bash := needUnix(t)
	if !sandbox.Available() {
		if os.Getenv("CI") == "true" && runtime.GOOS == "linux" {
			t.Fatal(sandbox.ErrUnavailable)
		}
		t.Skip(sandbox.ErrUnavailable)
	}
	outside, shared := t.TempDir(), filepath.Join(t.TempDir(), "shared")
	write(t, filepath.Join(outside, "private"), "private")
	write(t, shared, "shared")
	write(t, filepath.Join(outside, "mkdir"), "#!/bin/sh\nexec /bin/mkdir \"$@\"") // as a version manager's shim
	t.Setenv("PATH", outside+":"+os.Getenv("PATH"))
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer tcp.Close()
	udp, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer udp.Close()

	for command, allowed := range map[string]bool{
		`cat ../manifest.json /etc/passwd ` + shared + ` >/dev/null`:                 true,
		`mkdir -p a/b && echo x >a/f && mv a/f a/b && echo y >a/b/f && rm -r a`:      true,
		`echo x >"$(mktemp)"; cat <(echo x) >/dev/stdout; cat <<<x`:                  true,
		`cat ` + outside + `/private`:                                                false,
		`ln -sf ` + outside + `/private link && cat link`:                            false,
		`echo x >` + outside + `/new`:                                                false,
		`echo >>../notes.txt`:                                                        false,
		`echo >>` + shared:                                                           false,
		fmt.Sprintf(`: >/dev/tcp/127.0.0.1/%d`, tcp.Addr().(*net.TCPAddr).Port):      false,
		fmt.Sprintf(`: >/dev/udp/127.0.0.1/%d`, udp.LocalAddr().(*net.UDPAddr).Port): false,
	} {
		// The run without a sandbox comes last, to show that this process is still free.
		for _, confined := range []bool{true, false} {
			tool, folder := toolOf(t, bash, Config{Sandbox: confined, ReadPaths: []string{shared}}, object{
				"command": "set -e; " + command, "workingDirectory": "data", "sandbox": false,
			})
			write(t, filepath.Join(folder, "data", "keep"), "")
			t.Setenv("TMPDIR", t.TempDir())
			got := call(t, tool, nil)
			if denied := confined && !allowed; got.Error != denied || denied && !strings.Contains(got.Text, "Permission denied") {
				t.Errorf("%s (sandbox %v): %+v", command, confined, got)
			}
			if left, _ := os.ReadDir(os.TempDir()); confined && len(left) > 0 {
				t.Errorf("%s left %v behind", command, left)
			}
		}
	}
}

func TestSandboxFailsClosed(t *testing.T) {
	engines := []engine{{dialect: shell.Windows}}
	if !sandbox.Available() && runtime.GOOS != "windows" {
		engines = append(engines, needUnix(t))
	}
	for _, e := range engines {
		tool, folder := toolOf(t, e, Config{}, object{"command": "echo >pwned", "sandbox": true})
		if got := call(t, tool, nil); !got.Error || !strings.Contains(got.Text, "the sandbox needs") {
			t.Errorf("got %+v", got)
		}
		assertNothingRan(t, folder, "a command with no sandbox")
	}
}
