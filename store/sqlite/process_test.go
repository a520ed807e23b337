package sqlite

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe"
)

// childVariable makes the test binary a child that uses the database it names.
const childVariable = "TROUPE_SQLITE_TEST_CHILD"

// serveAsChild answers each line of its input, such as "say ID TEXT", with "ok" or an error.
func serveAsChild(path string) {
	var (
		ctx   = context.Background()
		s     *Store
		lease troupe.Lease
	)
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 4<<20)
	for lines.Scan() {
		var verb, id, text string
		_, _ = fmt.Sscan(lines.Text(), &verb, &id, &text) // some have fewer words
		var err error
		switch verb {
		case "open":
			s, err = Open(ctx, path)
		case "close":
			err = s.Close()
		case "say":
			err = say(ctx, s, id, text)
		case "flood":
			for n := 0; err == nil; n++ {
				text := fmt.Sprint(text, "-", n)
				if _, err = s.Submit(ctx, id, "", user(text), user(text)); err == nil {
					fmt.Println(text)
				}
			}
		case "claim":
			lease, err = s.Claim(ctx, id, time.Hour)
		case "append":
			_, err = s.Append(ctx, lease, user(text))
		case "release":
			err = s.Release(ctx, lease, troupe.StatusIdle, 0)
		case "delete":
			err = s.Delete(ctx, id)
		case "limit":
			err = limitFileSize(id == "on")
		}
		if err != nil {
			fmt.Println(err)
		} else {
			fmt.Println("ok")
		}
	}
}

type child struct {
	t       *testing.T
	command *exec.Cmd
	input   io.Writer
	output  *bufio.Scanner
}

func startChild(t *testing.T, path string) *child {
	self, err := os.Executable()
	check(t, err)
	command := exec.CommandContext(t.Context(), self)
	command.Env, command.Stderr = append(os.Environ(), childVariable+"="+path), os.Stderr
	input, err := command.StdinPipe()
	check(t, err)
	output, err := command.StdoutPipe()
	check(t, err)
	check(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() })
	return &child{t, command, input, bufio.NewScanner(output)}
}

func (c *child) send(lines ...string) { fmt.Fprintln(c.input, strings.Join(lines, "\n")) }

func (c *child) answer() string {
	c.t.Helper()
	if !c.output.Scan() {
		c.t.Fatal("the child ended")
	}
	return c.output.Text()
}

func (c *child) wantOK(lines ...string) {
	c.t.Helper()
	for _, line := range lines {
		if answer := c.answer(); answer != "ok" {
			c.t.Fatalf("%s: %s", line, answer)
		}
	}
}

func (c *child) do(lines ...string) {
	c.t.Helper()
	c.send(lines...)
	c.wantOK(lines...)
}

// kill sends SIGKILL and returns the lines that were still unread.
func (c *child) kill() (unread []string) {
	check(c.t, c.command.Process.Kill())
	for c.output.Scan() {
		unread = append(unread, c.output.Text())
	}
	_ = c.command.Wait()
	return unread
}

func TestProcessesThatStartTogetherShareANewFile(t *testing.T) {
	const processes, rounds = 5, 10
	path := filepath.Join(t.TempDir(), "new", "troupe.db")
	children, scripts := make([]*child, processes), make([][]string, processes)
	var want []string
	for i := range children {
		children[i] = startChild(t, path)
		children[i].do("ready")
		for n := range rounds {
			want = append(want, fmt.Sprint(i, "-", n))
			own := fmt.Sprint("own", i)
			scripts[i] = append(scripts[i], "open", "say c "+want[len(want)-1], "say "+own+" hello", "claim "+own, "delete "+own, "close")
		}
	}
	for i, c := range children {
		c.send(scripts[i]...)
	}
	for i, c := range children {
		c.wantOK(scripts[i]...)
	}
	s := open(t, path)
	if got := slices.Sorted(slices.Values(texts(t, s, "c"))); !slices.Equal(got, want) {
		t.Errorf("the log has %v, want %v", got, want)
	}
	wantIntact(t, s)
}

func TestAKilledProcessLosesItsLeaseAtOnce(t *testing.T) {
	ctx, path := t.Context(), newPath(t)
	s := open(t, path)
	held := path
	if link := newPath(t); os.Symlink(path, link) == nil {
		held = link
	}
	holder, bystander := startChild(t, held), startChild(t, path)
	holder.do("open", "say c hello", "claim c", "append c working")
	bystander.do("open", "say other hello", "claim other")
	if _, err := s.Claim(ctx, "c", time.Hour); !errors.Is(err, troupe.ErrBusy) {
		t.Fatalf("while its holder lived, Claim gave %v", err)
	}
	holder.kill()
	lease, err := s.Claim(ctx, "c", time.Hour)
	check(t, err)
	check(t, errOf(s.Append(ctx, lease, user("resumed"))))
	wantLog(t, s, "c", "hello working resumed")
	if _, err := s.Claim(ctx, "other", time.Hour); !errors.Is(err, troupe.ErrBusy) {
		t.Errorf("the lease of a process that lives gave %v", err)
	}

	bystander.kill()
	check(t, s.Close())
	s = open(t, path)
	check(t, errOf(s.Claim(ctx, "c", time.Hour)))
	check(t, s.Close())
	if files := snapshot(t, filepath.Dir(path)); len(files) != 2 {
		t.Errorf("the folder holds %v, want only the database and its reserve", files)
	}
}

func TestKillsLoseNoWriteThatReturned(t *testing.T) {
	path := newPath(t)
	var returned []string
	for round := range 5 {
		var children []*child
		for i := range 3 {
			c := startChild(t, path)
			c.do("open", "say c hello")
			c.send(fmt.Sprintf("flood c %d.%d", round, i))
			children = append(children, c)
		}
		for _, c := range children {
			for range 1 + 3*round {
				returned = append(returned, c.answer())
			}
		}
		for _, c := range children {
			returned = append(returned, c.kill()...)
		}
	}
	s, counts := open(t, path), map[string]int{}
	for _, text := range texts(t, s, "c") {
		counts[text]++
	}
	delete(counts, "hello")
	for text, count := range counts {
		if count != 2 {
			t.Errorf("the log has %d events of the pair %s", count, text)
		}
	}
	for _, text := range returned {
		if counts[text] == 0 {
			t.Errorf("the log lacks %s", text)
		}
	}
	wantIntact(t, s)
}

func TestWatchHearsAnotherProcess(t *testing.T) {
	path := newPath(t)
	c := startChild(t, path)
	c.do("open", "say c hello", "say quiet hello", "claim c")
	s := open(t, path)
	signals, err := s.Watch(t.Context(), "c")
	check(t, err)
	quiet, err := s.Watch(t.Context(), "quiet")
	check(t, err)
	for len(signals)+len(quiet) > 0 { // a first signal may be spurious
		select {
		case <-signals:
		case <-quiet:
		}
	}
	for _, change := range []string{"say c again", "append c hi", "release", "delete c"} {
		c.do(change)
		select {
		case <-signals:
		case <-time.After(30 * time.Second):
			t.Fatalf("no signal after %q", change)
		}
	}
	if len(quiet) > 0 {
		t.Error("a change to one conversation woke the watcher of another")
	}
}

// The limit makes the system refuse real writes part of the way through, as a full disk does.
func TestFailingDiskWritesAreReportedAndRecoveredFrom(t *testing.T) {
	path := newPath(t)
	c := startChild(t, path)
	c.do("open", "say c hello")
	if c.send("limit on"); c.answer() != "ok" {
		t.Skip("this system cannot limit a file's size")
	}
	want := "hello"
	for n := range 3 {
		c.send("say c " + strings.Repeat("x", 3_000_000))
		wantLine(t, errors.New(c.answer()), path, "not full")
		c.do(fmt.Sprint("say c ", n))
		want += fmt.Sprint(" ", n)
	}
	c.do("limit off", "say c recovered")
	c.kill()
	s := open(t, path)
	wantLog(t, s, "c", want+" recovered")
	wantIntact(t, s)
}
