package cli_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/test/internal/binary"
)

// patience only keeps a broken binary from hanging the tests.
const patience = time.Minute

// A desk is a workspace whose agent can post to the mock's ledger.
type desk struct {
	*mock
	t       *testing.T
	program string
}

func newDesk(t *testing.T, approval string) *desk {
	t.Parallel()
	d := &desk{newMock(t.TempDir()), t, binary.Path(t)}
	t.Cleanup(func() { d.check(d.stop()) })
	d.check(os.Mkdir(filepath.Join(d.dir, "agents"), 0o700))
	for name, text := range map[string]string{
		"troupe.yaml":     `utilities: {http: {baseAddress: "${MOCK}", approval: ` + approval + `}}`,
		"agents/clerk.md": "---\nutilities: [http, calculator]\n---\nYou keep the books.\n",
	} {
		d.check(os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o600))
	}
	return d
}

func booking(speed string) string {
	return `call handle_http_request {"request_url":"/ledger/` + speed + `","http_method":"POST","request_content":"[5]"}`
}

func (d *desk) check(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d *desk) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(d.t.Context(), patience)
	d.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, d.program, args...)
	cmd.Dir, cmd.Env = d.dir, d.environment(d.program)
	return cmd
}

// output runs a command that must succeed.
func (d *desk) output(args ...string) string {
	d.t.Helper()
	var stderr strings.Builder
	cmd := d.command(args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		d.t.Fatalf("troupe %q: %v\n%s", args, err, &stderr)
	}
	return string(stdout)
}

func (d *desk) awaitHanging() {
	d.t.Helper()
	select {
	case <-d.hanging:
	case <-time.After(patience):
		d.t.Fatal("the request that hangs never came")
	}
}

// interrupt sends a message to the conversation "c", and a signal once the turn hangs.
func (d *desk) interrupt(message string, signal os.Signal) (code int, stderr string) {
	d.t.Helper()
	if runtime.GOOS == "windows" && signal != os.Kill {
		d.t.Skip("Windows cannot send this signal")
	}
	var out, progress strings.Builder
	cmd := d.command("run", "-c", "c", message)
	cmd.Stdout, cmd.Stderr = &out, &progress
	d.check(cmd.Start())
	d.awaitHanging()
	d.check(cmd.Process.Signal(signal))
	if cmd.Wait() == nil || out.Len() > 0 {
		d.t.Fatalf("an interrupted run ended with %v and printed %q", cmd.ProcessState, &out)
	}
	return cmd.ProcessState.ExitCode(), progress.String()
}

// log returns the stored events of the conversation "c".
func (d *desk) log() []troupe.Event {
	var log []troupe.Event
	for line := range strings.Lines(d.output("history", "-c", "c", "--json")) {
		var e troupe.Event
		d.check(json.Unmarshal([]byte(line), &e))
		log = append(log, e)
	}
	return log
}

func (d *desk) wantEndings(want ...troupe.Status) {
	d.t.Helper()
	var got []troupe.Status
	for _, e := range d.log() {
		if e.Type == troupe.EventTurnEnd {
			got = append(got, e.Status)
		}
	}
	if !slices.Equal(got, want) {
		d.t.Errorf("the turns ended as %q, want %q", got, want)
	}
}

func (d *desk) wantBookings(want int) {
	d.t.Helper()
	if got := d.ledger(); got != strings.Repeat("[5]\n", want) {
		d.t.Errorf("the ledger holds %q, want %d bookings", got, want)
	}
}

func TestResumeAfterKill(t *testing.T) {
	for name, test := range map[string]struct {
		message, answer string
		bookings        int
	}{
		"in a stream":                 {"stall", "heard stall\n", 0},
		"in a stream after an effect": {booking("fast") + "; stall", "got booked\n", 1},
		"in a tool with an effect":    {booking("slow"), "unknown", 1},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, "false")
			d.output("run", "-c", "c", "hello")
			before := d.output("history", "-c", "c", "--json")

			d.interrupt(test.message, os.Kill)
			d.wantEndings(troupe.StatusDone)
			if answer := d.output("run", "-c", "c", "--resume"); !strings.Contains(answer, test.answer) || strings.Contains(answer, "half") {
				t.Errorf("the answer is %q, want %q", answer, test.answer)
			}
			if again := d.output("run", "-c", "c", "--resume"); again != "" {
				t.Errorf("resuming a finished turn printed %q", again)
			}
			d.wantEndings(troupe.StatusDone, troupe.StatusDone)
			d.wantBookings(test.bookings)
			if after := d.output("history", "-c", "c", "--json"); !strings.HasPrefix(after, before) {
				t.Errorf("the log began\n%sand is now\n%s", before, after)
			}
		})
	}
}

func TestMessageAfterKillRepeatsNoEffect(t *testing.T) {
	d := newDesk(t, "false")
	d.interrupt(booking("slow"), os.Kill)
	if answer := d.output("run", "-c", "c", "say next"); answer != "next\n" {
		t.Errorf("the answer is %q", answer)
	}
	d.wantBookings(1)
}

func TestTerminationLeavesTheTurnToResume(t *testing.T) {
	d := newDesk(t, "false")
	if code, stderr := d.interrupt("stall", syscall.SIGTERM); code != 1 || !strings.Contains(stderr, "run -c c --resume") {
		t.Errorf("exit code %d, and on stderr %q", code, stderr)
	}
	d.wantEndings()
	if answer := d.output("run", "-c", "c", "--resume"); answer != "heard stall\n" {
		t.Errorf("the answer is %q", answer)
	}
}

func TestInterruptCancelsTheTurn(t *testing.T) {
	d := newDesk(t, "false")
	if code, stderr := d.interrupt(booking("slow"), os.Interrupt); code != 1 || !strings.HasSuffix(stderr, "troupe: cancelled\n") {
		t.Errorf("exit code %d, and on stderr %q", code, stderr)
	}
	d.wantEndings(troupe.StatusCancelled)
	d.wantBookings(1)
}
