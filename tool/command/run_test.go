package command

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/protect"
	"github.com/troupe/troupe/tool/command/internal/sandbox"
	"github.com/troupe/troupe/tool/command/internal/shell"
)

func TestResults(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e engine) {
		for command, want := range map[string]troupe.Result{
			`echo out; echo noise >&2`:               {Text: "out\n"},
			`echo only >&2`:                          {Text: "only\n"},
			`cat; true`:                              {},
			`printf 'a\377b\0c'`:                     {Text: "aÿbc\n[The output has NUL bytes, which were left out (it may be UTF-16 without a byte order mark).]"},
			`printf '\377\376h\0\351\0'`:             {Text: "hé"},
			`printf '%020d' 1`:                       {Text: "00000000000000000001"},
			`printf 'aééééééééééé'`:                  {Text: "aééééééééé\n[The output was cut here; it had 23 bytes.]"},
			`head -c 3000000 /dev/zero | tr '\0' x`:  {Text: "xxxxxxxxxxxxxxxxxxxx\n[The output was cut here; it had 3000000 bytes.]"},
			`echo out; sh -c 'echo why >&2; exit 3'`: {Text: "The command failed with exit code 3.\nOutput:\nout\nStderr:\nwhy", Error: true},
		} {
			tool, _ := toolOf(t, e, Config{MaxOutputBytes: 20}, object{"command": command})
			if got := call(t, tool, nil); got.Text != want.Text || got.Error != want.Error {
				t.Errorf("%s: got %+v, want %+v", command, got, want)
			}
		}
		tool, _ := toolOf(t, e, Config{}, object{"command": `yes é | head -n 50000 >&2; echo last >&2; no-such-program`})
		if got := call(t, tool, nil).Text; !strings.Contains(got, "exit code 127") || !strings.Contains(got, "last\n") ||
			len(got) > stderrBytes+100 || strings.ContainsRune(got, utf8.RuneError) {
			t.Errorf("got %d bytes: %.100q", len(got), got)
		}
	})
}

func TestValuesThatNoCommandCanTake(t *testing.T) {
	tool, _ := toolOf(t, needUnix(t), Config{}, object{"command": `printf %s "{{v}}" | wc -c`})
	for value, want := range map[string]string{
		"a\x00b":                             "NUL",
		strings.Repeat("x", maxValueBytes+1): "can take 128000",
		strings.Repeat("x", maxValueBytes):   "128000\n",
	} {
		if got := call(t, tool, object{"v": value}); !strings.Contains(got.Text, want) || got.Error == (len(value) == maxValueBytes) {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}

func TestEnvironmentIsMinimal(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "secret")
	t.Setenv("ARGS_OTHER", "secret")
	onEachEngine(t, func(t *testing.T, e engine) {
		tool, folder := toolOf(t, e, Config{Env: map[string]string{"REGION": "eu", "HOME": "/elsewhere"}}, object{
			"command":    "env",
			"parameters": []object{{"name": "other"}, {"name": "file-name"}, {"name": "n", "type": "integer", "defaultValue": "7"}, {"name": "list", "type": "array"}},
		})
		result, err := tool.Run(t.Context(), &troupe.Invocation{Key: "k1", Call: troupe.Call{Arguments: []byte(`{"file-name": "a b", "list": [1.50, "x"]}`)}})
		for _, want := range []string{
			"ARGS_FILE_NAME=a b", "ARGS_FILE-NAME=a b", "ARGS_N=7", `ARGS_LIST=[1.50,"x"]`, "REGION=eu", "HOME=/elsewhere",
			"TROUPE_CALL_ID=k1", "TROUPE_TOOL_DIR=" + folder, "PATH=" + os.Getenv("PATH"),
		} {
			if !strings.Contains(result.Text, want+"\n") {
				t.Errorf("no %s in %q (%v)", want, result.Text, err)
			}
		}
		if strings.Contains(result.Text, "secret") {
			t.Errorf("the command saw a secret: %q", result.Text)
		}
	})
}

func TestACommandIsInTheConversationsZone(t *testing.T) {
	t.Setenv("TZ", "UTC")
	onEachEngine(t, func(t *testing.T, e engine) {
		tool, _ := toolOf(t, e, Config{}, object{"command": `echo "$TZ"`})
		for zone, want := range map[string]string{"Tokyo Standard Time": "Asia/Tokyo", ":/no/zone": "UTC"} {
			if got := tool.Invoke(t.Context(), "{}", troupe.State{"user_time_zone": zone}).Text; strings.TrimSpace(got) != want {
				t.Errorf("%s: got %q, want %q", zone, got, want)
			}
		}
	})
}

func TestWorkingDirectory(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e engine) {
		tool, folder := toolOf(t, e, Config{}, object{"command": `"$TROUPE_TOOL_DIR/show.sh" {{v}}`, "workingDirectory": `.\data\sub`})
		if got := call(t, tool, nil); !got.Error || !strings.Contains(got.Text, "is not a folder") {
			t.Errorf("without the folder: %+v", got)
		}
		write(t, filepath.Join(folder, "show.sh"), "#!/bin/sh\ncat \"$1\"")
		write(t, filepath.Join(folder, "data", "sub", "a b"), "found")
		if got := call(t, tool, object{"v": "a b"}); got.Text != "found" {
			t.Errorf("got %+v", got)
		}
	})
}

// watch returns a named pipe that a command's descendants can hold open. Reading
// it to its end shows that they are gone.
func watch(t *testing.T, folder string) (started, gone func()) {
	path := filepath.Join(folder, "alive")
	if out, err := exec.Command("mkfifo", path).CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	var pipe *os.File
	return func() {
			var err error
			if pipe, err = os.Open(path); err != nil {
				t.Fatal(err)
			}
			_, _ = bufio.NewReader(pipe).ReadString('\n')
		}, func() {
			defer pipe.Close()
			_ = pipe.SetReadDeadline(time.Now().Add(20 * time.Second))
			if _, err := io.ReadAll(pipe); err != nil {
				t.Errorf("a descendant is still running: %v", err)
			}
		}
}

const stubborn = `echo begun; sh -c 'trap "" TERM; exec 3>alive; sleep 60 & echo >&3; sleep 60'`

func TestDescendantsEndWithTheCall(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e engine) {
		for name, test := range map[string]struct {
			function object
			want     string
		}{
			"timeout":   {object{"command": stubborn, "timeout": 1.5}, "timed out after 1.5s, and may have done part of its work.\nOutput:\nbegun"},
			"cancelled": {object{"command": stubborn}, "context canceled"},
			"deserted":  {object{"command": `sh -c 'exec 3>alive; sleep 60 & echo >&3; echo left'`}, "left\n"},
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				tool, folder := toolOf(t, e, Config{}, test.function)
				started, gone := watch(t, folder)
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				outcome := make(chan string, 1)
				go func() {
					result, err := tool.Run(ctx, &troupe.Invocation{})
					if err != nil {
						result.Text = err.Error()
					}
					outcome <- result.Text
				}()
				if started(); name == "cancelled" {
					cancel()
				}
				gone()
				if got := <-outcome; !strings.HasSuffix(got, test.want) {
					t.Errorf("got %q, want %q", got, test.want)
				}
			})
		}
	})
}

func TestEndlessLoopTimesOut(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e engine) {
		tool, _ := toolOf(t, e, Config{}, object{"command": `while :; do echo x; done`, "timeout": "50ms", "readOnly": true})
		if got := call(t, tool, nil); !got.Error || !strings.HasPrefix(got.Text, "The command timed out after 50ms.") {
			t.Errorf("got %.80q", got.Text)
		}
	})
}

func callFirst(path string) {
	utility, err := Load(path, Config{})
	if err != nil {
		panic(err)
	}
	utility.Tools[0].Invoke(context.Background(), "{}", nil)
}

func TestCommandEndsWithAKilledOwner(t *testing.T) {
	needUnix(t)
	for _, confined := range []bool{false, sandbox.Available()} {
		path := save(t, manifestOf(object{"command": stubborn, "timeout": 60, "sandbox": confined}))
		started, gone := watch(t, filepath.Dir(path))
		owner := exec.Command(os.Args[0])
		owner.Env = append(os.Environ(), ownerVariable+"="+path, "TMPDIR="+t.TempDir())
		if err := owner.Start(); err != nil {
			t.Fatal(err)
		}
		started()
		_ = owner.Process.Kill()
		_ = owner.Wait()
		gone()
	}
}

func TestInterpreterKeepsSyntaxFromBatchFiles(t *testing.T) {
	needUnix(t)
	tool, folder := toolOf(t, engine{dialect: shell.Windows}, Config{}, object{"command": `x=./npm.cmd; $x {{v}} bin\run`})
	write(t, filepath.Join(folder, "npm.cmd"), "#!/bin/sh\nprintf '<%s>' \"$@\"")
	if got := call(t, tool, object{"v": "a b"}); got.Text != `<a b><bin\run>` {
		t.Errorf("got %+v", got)
	}
	if got := call(t, tool, object{"v": "a & b"}); !got.Error || !strings.Contains(got.Text, "is a batch file") {
		t.Errorf("got %+v", got)
	}
}

func BenchmarkCall(b *testing.B) {
	bash := needUnix(b)
	b.Run("bare bash", func(b *testing.B) {
		for b.Loop() {
			if _, err := exec.Command(bash.bash, "-c", "echo hello").Output(); err != nil {
				b.Fatal(err)
			}
		}
	})
	dir := b.TempDir()
	protect.Workspace(dir)
	for i := range 1000 {
		write(b, filepath.Join(dir, "docs", strconv.Itoa(i)), "text")
	}
	for work, command := range map[string]string{"one file": "cat " + dir + "/docs/{{v}}", "1000 files": "grep -r -l -e t " + dir + "/docs"} {
		for _, mode := range []string{"values", "kernel", "sandbox"} {
			b.Run(work+"/"+mode, func(b *testing.B) {
				e := engine{bash: bash.bash, watches: bash.watches && mode != "values"}
				tool, _ := toolOf(b, e, Config{Sandbox: mode == "sandbox", ReadPaths: []string{dir}}, object{"command": command})
				for b.Loop() {
					if got, _ := tool.Run(b.Context(), &troupe.Invocation{Call: troupe.Call{Arguments: []byte(`{"v":"1"}`)}}); got.Error {
						b.Skip(got.Text)
					}
				}
			})
		}
	}
}

func TestAScriptThatCannotStartIsExplained(t *testing.T) {
	for _, c := range []struct {
		text string
		mode os.FileMode
		want string
	}{
		{"#!/bin/sh\ntrue\n", 0o600, "chmod +x"},
		{"#!/bin/sh\r\ntrue\r\n", 0o700, "CRLF"},
		{"#!/usr/bin/env sh\r\ntrue\r\n", 0o700, "CRLF"},
		{"#!/bin/sh\necho Permission denied >&2; exit 1\n", 0o700, "exit code 1.\n"},
	} {
		tool, folder := toolOf(t, needUnix(t), Config{}, object{"command": "./go.sh"})
		if err := os.WriteFile(filepath.Join(folder, "go.sh"), []byte(c.text), c.mode); err != nil {
			t.Fatal(err)
		}
		if got := call(t, tool, nil); !got.Error || !strings.Contains(got.Text, c.want) {
			t.Errorf("%q: got %+v, want %q", c.text, got, c.want)
		}
	}
}
