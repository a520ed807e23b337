//go:build unix

package cli_test

import (
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/troupe/troupe"
)

const (
	ctrlA, ctrlC, ctrlD, ctrlW = "\x01", "\x03", "\x04", "\x17"
	up, left, backspace        = "\x1b[A", "\x1b[D", "\x7f"
	// listening is what the editor writes once the terminal is raw.
	listening = "\x1b[?2004h"
)

// A screen is the binary on a pseudo-terminal.
type screen struct {
	*desk
	cmd      *exec.Cmd
	terminal *os.File
	// all was shown so far, and the first seen bytes of it are dealt with.
	all  string
	seen int
}

func (d *desk) open(environment []string, args ...string) *screen {
	s := &screen{desk: d, cmd: d.command(args...)}
	s.cmd.Env = append(s.cmd.Env, environment...)
	var err error
	s.terminal, err = pty.StartWithSize(s.cmd, &pty.Winsize{Rows: 24, Cols: 200})
	d.check(err)
	d.t.Cleanup(func() { s.terminal.Close() })
	return s
}

// expect reads until each text has been shown, in order.
func (s *screen) expect(texts ...string) {
	s.t.Helper()
	buffer := make([]byte, 4096)
	for _, text := range texts {
		for !strings.Contains(s.all[s.seen:], text) {
			n, err := s.terminal.Read(buffer)
			if err != nil {
				s.t.Fatalf("%q never came; the screen got %q", text, s.all)
			}
			s.all += string(buffer[:n])
		}
		s.seen += strings.Index(s.all[s.seen:], text) + len(text)
	}
}

func (s *screen) press(keys string) {
	_, err := io.WriteString(s.terminal, keys)
	s.check(err)
}

// answer types at the next prompt.
func (s *screen) answer(keys string) {
	s.t.Helper()
	s.expect(listening)
	s.press(keys)
}

func (s *screen) wantExit(code int) {
	s.t.Helper()
	rest, _ := io.ReadAll(s.terminal)
	s.all += string(rest)
	_ = s.cmd.Wait()
	if got := s.cmd.ProcessState.ExitCode(); got != code {
		s.t.Errorf("exit code %d, want %d; the screen got %q", got, code, s.all)
	}
}

func (d *desk) wantMessages(want ...string) {
	d.t.Helper()
	var got []string
	for _, e := range d.log() {
		if e.Role == troupe.RoleUser {
			got = append(got, e.Text)
		}
	}
	if !slices.Equal(got, want) {
		d.t.Errorf("the messages are %q, want %q", got, want)
	}
}

func TestChatEditsLines(t *testing.T) {
	d := newDesk(t, "false")
	s := d.open(nil, "chat", "-c", "c")
	s.answer("wrldx" + backspace + left + left + left + "ö" + ctrlA + "hello \r")
	s.expect("heard hello wörld")
	s.answer(up + ctrlW + "again\r")
	s.answer("never sent" + ctrlC)
	s.answer("\x1b[200~one\rtwo\x1b[201~\r")
	s.answer("/dis\tc\t\r")
	s.expect("calculator is off")
	s.answer(ctrlD)
	s.wantExit(0)

	s = d.open(nil, "chat", "-c", "c")
	s.expect("heard one two")
	s.answer(up + up + "!\r")
	s.answer("/quit\r")
	s.wantExit(0)
	d.wantMessages("hello wörld", "hello again", "one\ntwo", "hello again!")
}

func TestCtrlCEndsTheTurnAndNotTheChat(t *testing.T) {
	d := newDesk(t, "false")
	s := d.open(nil, "chat", "-c", "c")
	s.answer("stall\r")
	s.expect("half an") // the reply is shown while it streams
	d.awaitHanging()
	s.press(ctrlC)
	s.expect("cancelled")
	s.answer(booking("slow") + "\r")
	d.awaitHanging()
	s.press(ctrlC)
	s.expect("cancelled")
	s.answer("refuse\r")
	s.expect("The prompt was refused")
	s.answer("say still\\x20here\r")
	s.expect("still here")
	s.answer(ctrlD)
	s.wantExit(0)
	d.wantEndings(troupe.StatusCancelled, troupe.StatusCancelled, troupe.StatusFailed, troupe.StatusDone)
	d.wantBookings(1)
}

func TestChatAsksForApproval(t *testing.T) {
	d := newDesk(t, "true")
	s := d.open(nil, "chat", "-c", "c")
	request := func() {
		s.answer(booking("fast") + "\r")
		s.expect("needs approval: handle_http_request", "/ledger/fast")
	}
	request()
	s.answer("\r") // is no consent
	s.answer("too much\r")
	s.expect("got ", "too much")
	request()
	s.answer(ctrlC)
	s.expect("cancelled")
	request()
	s.answer(ctrlD)
	s.expect("--approve c3")
	s.wantExit(3)
	d.wantBookings(0)

	s = d.open(nil, "chat", "-c", "c")
	s.expect("needs approval")
	s.answer("Y\r")
	s.expect("got booked")
	s.answer(ctrlD)
	s.wantExit(0)
	d.wantBookings(1)
}

func TestChatFinishesAnInterruptedTurn(t *testing.T) {
	d := newDesk(t, "false")
	d.interrupt("stall", os.Kill)
	s := d.open(nil, "chat", "-c", "c")
	s.expect("heard stall")
	s.answer(ctrlD)
	s.wantExit(0)
	d.wantEndings(troupe.StatusDone)
}

func TestTerminationRestoresTheTerminal(t *testing.T) {
	d := newDesk(t, "false")
	terminal, line, err := pty.Open()
	d.check(err)
	defer terminal.Close()
	defer line.Close()
	before, err := term.GetState(int(line.Fd()))
	d.check(err)

	s := &screen{desk: d, cmd: d.command("chat"), terminal: terminal}
	s.cmd.Stdin, s.cmd.Stdout, s.cmd.Stderr = line, line, line
	d.check(s.cmd.Start())
	s.expect(listening)
	d.check(s.cmd.Process.Signal(syscall.SIGTERM))
	s.expect("\x1b[?2004l")
	_ = s.cmd.Wait()
	after, err := term.GetState(int(line.Fd()))
	d.check(err)
	if *after != *before {
		t.Errorf("the terminal was %v and is %v", before, after)
	}
}

func TestColour(t *testing.T) {
	const message = `say It is **42**.\x1b]0;title\a`
	d := newDesk(t, "false")
	s := d.open(nil, "run", message)
	s.expect("It is \x1b[1m42\x1b[22m.␛]0;title")
	s.wantExit(0)
	for _, setting := range []string{"NO_COLOR=1", "TERM=dumb"} {
		s := d.open([]string{setting}, "run", message)
		s.expect("It is **42**.")
		s.wantExit(0)
		if strings.Contains(s.all, "\x1b") {
			t.Errorf("with %s the screen got %q", setting, s.all)
		}
	}
}

func TestWithdrawnTextIsMarked(t *testing.T) {
	s := newDesk(t, "false").open(nil, "run", "drop")
	s.expect("half an", "withdrawn", "heard drop")
	s.wantExit(0)
}
