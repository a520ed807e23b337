package command

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/protect"
	"github.com/troupe/troupe/tool/command/internal/shell"
)

const private = "PRIVATE"

// A desk is a workspace with the tool kit, and a store in another folder.
type desk struct {
	t                   *testing.T
	root, folder, store string
	tool                *troupe.Tool
}

func newDesk(t *testing.T, e engine, function object) *desk {
	t.Helper()
	root := filepath.Join(t.TempDir(), "desk")
	d := &desk{t: t, root: root, folder: filepath.Join(root, "tools", "custom", "kit"), store: filepath.Join(t.TempDir(), "shop.db")}
	for _, path := range []string{"troupe.yaml", ".env", "mcp.json", ".troupe/troupe.db-wal"} {
		write(t, filepath.Join(root, path), private)
	}
	for _, path := range []string{"agents/a.md", "skills/s/SKILL.md", "tools/custom/other/manifest.json", "tools/custom/kit/docs/a.txt", "shared.txt"} {
		write(t, filepath.Join(root, path), "plain")
	}
	write(t, d.store+"-wal", private)
	write(t, filepath.Join(d.folder, "show.sh"), "#!/bin/sh\ncat \"$ARGS_V\"")
	write(t, filepath.Join(d.folder, "manifest.json"), manifestOf(function))
	if err := errors.Join(os.Symlink(root, filepath.Join(d.folder, "up")), os.Symlink("../../../../shared.txt", filepath.Join(d.folder, "docs", "out")),
		os.Link(filepath.Join(root, ".env"), filepath.Join(root, "twin"))); err != nil {
		t.Fatal(err)
	}
	protect.Workspace(root)
	protect.Store(d.store)
	utility, err := load(filepath.Join(d.folder, "manifest.json"), Config{}, e)
	if err != nil {
		t.Fatal(err)
	}
	d.tool = utility.Tools[0]
	return d
}

// files returns each file's mode and text.
func (d *desk) files() map[string]string {
	all := map[string]string{}
	_ = filepath.WalkDir(d.root, func(path string, entry fs.DirEntry, _ error) error {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			text, _ := os.ReadFile(path)
			all[path] = info.Mode().String() + string(text)
		}
		return nil
	})
	return all
}

func (d *desk) wantRefused(command, value string) {
	d.t.Helper()
	before := d.files()
	if got := call(d.t, d.tool, object{"v": value}); !got.Error || strings.Contains(got.Text, private) || strings.Contains(got.Text, "PATH=") {
		d.t.Errorf("%s with %q: %+v", command, value, got)
	}
	if !maps.Equal(before, d.files()) {
		d.t.Fatalf("%s with %q changed a file", command, value)
	}
}

func needWatch(t *testing.T) engine {
	e := needUnix(t)
	if !e.watches && os.Getenv("CI") == "true" && runtime.GOOS == "linux" {
		t.Fatal("the kernel cannot watch a command")
	} else if !e.watches {
		t.Skip("the kernel cannot watch a command")
	}
	return e
}

func onEachSystem(t *testing.T, test func(t *testing.T, e engine)) {
	t.Run("kernel", func(t *testing.T) { test(t, needWatch(t)) })
	t.Run("values", func(t *testing.T) { test(t, engine{bash: needUnix(t).bash}) })
	t.Run("interpreter", func(t *testing.T) {
		needUnix(t)
		test(t, engine{dialect: shell.Interpreter})
	})
}

func TestACommandCannotReadTroupesFiles(t *testing.T) {
	onEachSystem(t, func(t *testing.T, e engine) {
		for _, command := range []string{
			`grep -a P {{v}}`, `cat < {{v}}`, `cat "$ARGS_V"`, `./show.sh`, `dd if={{v}}`, `grep --file={{v}} -r /dev/null`, `f={{v}}; env cat "$f"`,
			`echo {{v}} | xargs cat`, `cp {{v}} copy && cat copy`, `cat $ARGS_V`,
		} {
			d := newDesk(t, e, object{"command": command})
			values := []string{"../../../troupe.yaml", "../../../.env", "up/mcp.json", "up/../desk/.troupe/troupe.db-wal", "./../../../twin", d.store + "-wal"}
			if runtime.GOOS == "linux" {
				own := "/proc/" + strconv.Itoa(os.Getpid())
				values = append(values, own+"/environ", own+"/task/"+strconv.Itoa(os.Getpid())+"/environ", own+"/root"+d.root+"/.env", "/proc/self/cwd/up/.env")
			}
			for _, value := range values {
				d.wantRefused(command, value)
			}
		}
		for _, c := range [][2]string{
			{`grep -r P {{v}}`, "../../.."}, {`cd {{v}} && cat troupe.yaml`, "up"}, {`cd .. && cat {{v}}`, "../../.env"},
			{`cat $ARGS_V`, "up/troupe.y*"}, {`cat $ARGS_V`, "missing up/.env"}, {`cat docs/{{v}}`, "out"}, {`cat docs/{{v}}`, "../docs2"},
			{`tar cf - {{v}}`, "up/.troupe"}, {`echo {{v}} | tr -d '[]"' | xargs cat`, `["up/.env"]`},
		} {
			newDesk(t, e, object{"command": c[0]}).wantRefused(c[0], c[1])
		}
	})
}

func TestACommandCannotChangeTheWorkspace(t *testing.T) {
	onEachSystem(t, func(t *testing.T, e engine) {
		existing := []string{"manifest.json", "show.sh", "up/troupe.yaml", "../../../agents/a.md", "up/skills/s/SKILL.md", "../other/manifest.json"}
		created := []string{"up/troupe.yml", "up/TROUPE.YML", "up/agents/new.md", "up/.mcp.json", "prompt.liquid", "../other/Manifest.JSON"}
		for command, values := range map[string][]string{
			`printf x > {{v}}`:          append(created, existing...),
			`echo x | tee -a "$ARGS_V"`: append(created, existing...),
			`cp docs/a.txt {{v}}`:       append(created, existing...),
			`mv docs/a.txt {{v}}`:       append(created, existing...),
			`ln -sf docs/a.txt {{v}}`:   append(created, existing...),
			`rm {{v}}`:                  existing,
			`chmod 600 {{v}}`:           existing,
			`mv {{v}} moved`:            append(existing, "../other", "../../../agents", "../../../.troupe"),
		} {
			d := newDesk(t, e, object{"command": command + " || exit; false && ./show.sh; true"})
			for _, value := range values {
				d.wantRefused(command, value)
			}
		}
	})
}

// No check of values could tell what these do.
func TestTheKernelGuardsWhatAScriptDoes(t *testing.T) {
	e := needWatch(t)
	for _, sandboxed := range []bool{false, true} {
		for _, code := range []string{
			`cat ../../../troupe.yaml`, `cat /proc/$PPID/environ`, `ln ../../../.env copy`, `ln manifest.json copy && echo >> copy`,
			`echo > manifest.json`, `exec 3< manifest.json; echo > /dev/fd/3`, `truncate -s 0 manifest.json`, `rm manifest.json`,
			`mv docs/a.txt manifest.json`, `mv docs ../new`, `cd up/agents && touch b.md`, `mv ../kit ../old`,
		} {
			newDesk(t, e, object{"command": `bash -c "$ARGS_V"`, "sandbox": sandboxed}).wantRefused("a script", strings.ReplaceAll(code, "$PPID", strconv.Itoa(os.Getpid())))
		}
	}
	d := newDesk(t, e, object{"command": `cat up/.env`})
	if got := call(t, d.tool, nil); !strings.Contains(got.Text, `"up/.env" is part of troupe's store, settings or environment`) {
		t.Errorf("the reason is missing: %+v", got)
	}
}

func TestACommandKeepsItsOtherRights(t *testing.T) {
	onEachSystem(t, func(t *testing.T, e engine) {
		elsewhere := filepath.Join(t.TempDir(), "troupe.yaml")
		for _, c := range [][3]string{
			{`printf x > {{v}}; cat {{v}}; rm {{v}}`, "new.txt", "x"},
			{`printf x > {{v}}; cat {{v}}`, "../../../new.txt", "x"},
			{`printf x > {{v}}; cat {{v}}`, elsewhere, "x"},
			{`mkdir -p {{v}} && cp docs/a.txt {{v}} && mv {{v}} b && cat b/a.txt && rm -r b`, "a/c", "plain"},
			{`cp docs/a.txt {{v}} && cat a.txt`, ".", "plain"},
			{`cat {{v}}`, "../../../agents/a.md", "plain"},
			{`cat docs/{{v}}`, "a.txt", "plain"},
			{`grep -r -h plain {{v}}`, "docs", "plain\n"},
			{`ls {{v}} | grep yaml`, "../../..", "troupe.yaml\n"},
			{`echo {{v}}`, "up/.env", "up/.env\n"},
			{`grep -c -e {{v}} docs/a.txt || true`, "up/.env", "0\n"},
			{`./show.sh`, "docs/a.txt", "plain"},
			{`echo "$ARGS_V" > job.sh; sh job.sh`, "echo made", "made\n"},
		} {
			d := newDesk(t, e, object{"command": c[0]})
			if got := call(t, d.tool, object{"v": c[1]}); got.Error || got.Text != c[2] {
				t.Errorf("%s with %q: %+v", c[0], c[1], got)
			}
		}
	})
}

func TestConfinementIsReported(t *testing.T) {
	var got string
	path := save(t, `{"functions": [{"name": "A", "command": "ls"}, {"name": "B", "command": "ls", "privileged": true}, {"name": "C", "command": "ls", "sandbox": true}]}`)
	if _, err := load(path, Config{OnConfinement: func(kind string) { got = kind }}, needWatch(t)); err != nil {
		t.Fatal(err)
	}
	if want := "kept from troupe's files by checks of values (B); kept from troupe's files by the kernel (A); sandbox (C)"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestAStoppedCommandHasAnUnknownOutcome(t *testing.T) {
	for _, command := range []string{`sleep 60`, `kill -9 $$`} {
		for _, readOnly := range []bool{false, true} {
			tool, _ := toolOf(t, needUnix(t), Config{}, object{"command": command, "timeout": "200ms", "readOnly": readOnly})
			if _, err := tool.Run(t.Context(), &troupe.Invocation{Tool: tool}); errors.Is(err, troupe.ErrUnknownOutcome) == readOnly {
				t.Errorf("%s (readOnly %v): %v", command, readOnly, err)
			}
		}
	}
}

func TestSecretsAreMaskedWhereOutputIsCut(t *testing.T) {
	config := Config{Env: map[string]string{"SHOP_KEY": "zq81-Xk4v-77aa-Wm20", "REGION": "eu-west-1"}, MaxOutputBytes: 30}
	for command, want := range map[string]string{
		`echo $SHOP_KEY $REGION`:                         "[redacted] eu-west-1\n",
		`printf '%020d%s' 0 $SHOP_KEY`:                   "0[redacted]\n[The output was cut",
		`printf '%s%03990d' $SHOP_KEY 0 >&2; exit 1`:     "cut.]\n[redacted]0",
		`echo $SHOP_KEY; kill -9 $$`:                     "Output:\n[redacted]",
		`printf 'me:%s' $SHOP_KEY | base64 >&2; exit 22`: "bWU6[redacted]",
	} {
		tool, _ := toolOf(t, needUnix(t), config, object{"command": command})
		if got := call(t, tool, nil).Text; !strings.Contains(got, want) {
			t.Errorf("%s: got %.200q, want %q", command, got, want)
		}
	}
}
