package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

func TestInterruptedEvalReportsWhatHasFinished(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send this signal")
	}
	d := newDesk(t, "false")
	d.check(os.Mkdir(filepath.Join(d.dir, "evals"), 0o700))
	for name, message := range map[string]string{"a": "hi", "b": "stall", "c": "bye"} {
		d.check(os.WriteFile(filepath.Join(d.dir, "evals", name+".yaml"), []byte("{turns: "+message+", expect: {reply: heard}}"), 0o600))
	}
	var out strings.Builder
	cmd := d.command("eval", "--parallel", "1", "--junit", "report.xml")
	cmd.Stdout = &out
	d.check(cmd.Start())
	d.awaitHanging()
	d.check(cmd.Process.Signal(os.Interrupt))
	_ = cmd.Wait()
	report, _ := os.ReadFile(filepath.Join(d.dir, "report.xml"))
	table := regexp.MustCompile(`\na +passed .*\nb +skipped .*\nc +skipped `)
	if cmd.ProcessState.ExitCode() != 1 || !table.MatchString(out.String()) || !strings.Contains(string(report), `skipped="2"`) {
		t.Errorf("it ended with %v, and wrote\n%s\n%s", cmd.ProcessState, &out, report)
	}
}
