package mcp

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

func counted(t *testing.T, role string) (config Config, starts func() int) {
	config = script(role)
	path := filepath.Join(t.TempDir(), "starts")
	config.Env["STARTS"] = path
	return config, func() int {
		marks, _ := os.ReadFile(path)
		return len(marks)
	}
}

func TestACommandStartsOnceAndOnlyWhenNeeded(t *testing.T) {
	t.Parallel()
	config, starts := counted(t, "plain")
	_ = start(t, config).Close()
	server := start(t, config)
	first := run(t, server, "s_pid", "")
	wantText(t, run(t, server, "s_pid", ""), first.Text)
	if starts() != 1 {
		t.Errorf("it started %d times", starts())
	}
}

func TestAToolKeepsItsOrderAndDigitsAndTrustsNoHint(t *testing.T) {
	t.Parallel()
	for _, role := range []string{"plain", "modern"} {
		server := start(t, script(role))
		tool := toolOf(t, server, "s_files_read")
		if got, want := string(tool.Parameters.JSON()), `{"properties":{"reason":{"type":"string"},"answer":{"type":"integer"}},"type":"object"}`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if tool.ReadOnly || tool.Idempotent || !tool.Parallel || tool.Indication != "Read a file" {
			t.Errorf("got %+v", tool)
		}
		const arguments = `{"reason":"<r>","answer":9007199254740993}`
		wantText(t, tool.Invoke(t.Context(), arguments, nil), arguments)
		if result := run(t, server, "s_refuse", ""); !result.Error || result.Text != "Error: no such file" {
			t.Errorf("got %+v", result)
		}
	}
}

func TestACommandGetsOnlyItsOwnEnvironment(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "secret")
	t.Setenv("LANG", "fr_FR")
	t.Setenv("TZ", "UTC")
	config := script("plain")
	config.Env["TZ"], config.Env["PATH"] = "Asia/Tokyo", filepath.Dir(config.Command)
	config.Command, config.Args = filepath.Base(config.Command), []string{"a b", "$(c)", ""}
	config.Dir, _ = filepath.EvalSymlinks(t.TempDir())
	got := run(t, start(t, config), "s_env", "").Text
	for _, want := range []string{"LANG=fr_FR", "TZ=Asia/Tokyo", "dir=" + config.Dir, `args=["a b" "$(c)" ""]`} {
		if !strings.Contains(got, want) {
			t.Errorf("%s is missing from\n%s", want, got)
		}
	}
	if strings.Contains(got, "OPENAI") || strings.Contains(got, "TZ=UTC") {
		t.Errorf("too much is in\n%s", got)
	}
}

func TestACrashIsAnErrorResultAndTheCallIsNotRepeated(t *testing.T) {
	t.Parallel()
	for name, words := range map[string]string{"s_exit": "exit status 7", "s_huge": "over 32 MiB"} {
		config, starts := counted(t, "plain")
		server := start(t, config)
		pid := toolOf(t, server, "s_pid")
		before := pid.Invoke(t.Context(), "", nil)
		result := run(t, server, name, "")
		wantError(t, result, words)
		wantError(t, result, "may or may not have taken effect")
		if after := pid.Invoke(t.Context(), "", nil); after.Error || after.Text == before.Text || starts() != 2 {
			t.Errorf("after %s: %+v, and %d starts", name, after, starts())
		}
	}
}

func TestAStuckServerIsReplaced(t *testing.T) {
	t.Parallel()
	config := script("plain")
	config.Timeout = 300 * time.Millisecond
	server := start(t, config)
	wantError(t, run(t, server, "s_freeze", ""), "timed out")
	// This is more than a pipe holds.
	wantError(t, toolOf(t, server, "s_files_read").Invoke(t.Context(), `{"reason":"`+strings.Repeat("x", 1<<20)+`"}`, nil), "")
	eventually(t, "it answers again", func() bool { return !run(t, server, "s_pid", "").Error })
}

func TestABrokenServerIsExplainedAndRetriedWithBackoff(t *testing.T) {
	t.Parallel()
	config, starts := counted(t, "broken")
	config.Env["KEY"] = "sk-0123456789"
	server := start(t, config)
	began := time.Now()
	for range 50 {
		tools, err := server.Utility().Discover(t.Context())
		if want := `the server exited (exit status 3); it printed "Error: the key *** is wrong"`; tools != nil || err == nil || err.Error() != want {
			t.Fatalf("got %v, %v; want %s", tools, err, want)
		}
	}
	if most := 1 + int(time.Since(began)/time.Second); starts() > most {
		t.Errorf("it started %d times", starts())
	}
	eventually(t, "it is tried again", func() bool {
		_, _ = server.Utility().Discover(t.Context())
		return starts() > 1
	})
}

func TestDeadAndSlowServersCostOnlyTheirOwnTools(t *testing.T) {
	t.Parallel()
	mute := script("mute")
	mute.Name, mute.StartTimeout = "mute", 50*time.Millisecond
	model := modeltest.New(modeltest.Call("s_files_read", `{"answer":1}`), modeltest.Say("Done."))
	agent := &troupe.Assistant{Model: model}
	for _, config := range []Config{mute, {Name: "absent", Command: "no-such-program"}, {Name: "lost", Command: mute.Command, Dir: "no-such-folder"}, script("plain")} {
		agent.Utilities = append(agent.Utilities, start(t, config).Utility())
	}
	var seen string
	for event, err := range troupe.NewRunner(agent).Send(t.Context(), "c", troupe.User("Go.")) {
		if err != nil {
			t.Fatal(err)
		}
		seen += event.Text + "\n"
	}
	for _, want := range []string{"utility mute: the server has not answered yet", `"no-such-program" is not a program`, "correct cwd", `{"answer":1}`, "Done."} {
		if strings.Count(seen, want) == 0 {
			t.Errorf("%s is missing from\n%s", want, seen)
		}
	}
}

func TestOnlyTheFirstModelCallWaitsForASlowServer(t *testing.T) {
	t.Parallel()
	config := script("mute")
	config.StartTimeout = 20 * time.Millisecond
	discover := start(t, config).Utility().Discover
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for i := 0; i < 10_000 && ctx.Err() == nil; i++ { // 200 seconds, if each one waited
		_, _ = discover(ctx)
	}
	if ctx.Err() != nil {
		t.Error("each call waited")
	}
}

func TestIncludeAndExclude(t *testing.T) {
	t.Parallel()
	config := script("plain")
	config.Include, config.Exclude = []string{"files.read", "s_pid", "exit", "enw"}, []string{"exit"}
	tools, err := start(t, config).Utility().Discover(t.Context())
	if len(tools) != 2 || tools[0].Name != "s_files_read" || tools[1].Name != "s_pid" || err == nil || !strings.Contains(err.Error(), `no tool "enw"`) {
		t.Errorf("got %v, %v", tools, err)
	}
}
