package pgtest

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// poolerSettings leave all else at PgBouncer's defaults.
const poolerSettings = `[databases]
* = host=127.0.0.1 port=%d
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
%s
`

// Pooler starts a PgBouncer that ends with tb, and returns a URL of this server as it is
// through that. Each setting is a line such as "pool_mode = transaction". If PgBouncer is
// not installed it skips tb, or fails it under CI=true.
func (s *Server) Pooler(tb testing.TB, url string, settings ...string) string {
	tb.Helper()
	onPath, _ := exec.LookPath("pgbouncer")
	program, err := exec.LookPath(cmp.Or(onPath, "/usr/sbin/pgbouncer"))
	if err != nil {
		lack(tb, fmt.Errorf("found no PgBouncer; install it: %w", err))
	}
	if err := os.WriteFile(filepath.Join(s.dir, "users"), fmt.Appendf(nil, "%q %q\n", "tester", s.password), 0o644); err != nil { //nolint:gosec // the folder is private
		tb.Fatal(err)
	}
	for range 3 { // a free port may be taken before the pooler has it
		var port int
		if port, err = freePort(); err != nil {
			continue
		}
		name := fmt.Sprint("pooler", port)
		file := filepath.Join(s.dir, name)
		if err := os.WriteFile(file+".ini", fmt.Appendf(nil, poolerSettings, s.port, port, strings.Join(settings, "\n")), 0o644); err != nil { //nolint:gosec // as above
			tb.Fatal(err)
		}
		var stop func()
		stop, err = s.supervise(name+".log", func(int) bool {
			log, _ := os.ReadFile(file + ".log")
			return strings.Contains(string(log), "process up")
		}, program, name+".ini")
		if err == nil {
			tb.Cleanup(stop)
			return strings.Replace(url, fmt.Sprintf(":%d/", s.port), fmt.Sprintf(":%d/", port), 1)
		}
	}
	tb.Fatal(err)
	return ""
}
