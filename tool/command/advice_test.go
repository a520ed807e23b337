package command

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/pgtest"
)

func needProgram(t *testing.T, name string) {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

// Each error's example is run with values that would break out of the refused form.
func TestTheAdviceIsSafe(t *testing.T) {
	values := []string{"x' or '1'='1", `"); open("pwned", "w"); ("`, "$(>pwned)`>pwned`", `@{[system("touch pwned")]}/e;\`, ".*"}
	const table = "create table orders (id text); insert into orders values ('7');"
	for refused, forSeven := range map[string]string{
		`sqlite3 shop.db "select * from orders where id = 'V'"`: "('7',)",
		`psql -c "select * from orders where id = 'V'"`:         "(1 row)",
		`jq '.["V"]' notes.json`:                                "seven",
		`awk '/V/' notes.txt`:                                   "old 7",
		`sed 's/old/V/' notes.txt`:                              "",
		`python3 -c 'print("V")'`:                               "",
		`node -e 'console.log("V")'`:                            "",
		`perl -e 'print "V"'`:                                   "",
		`sh -c 'echo V'`:                                        "",
	} {
		program, _, _ := strings.Cut(refused, " ")
		t.Run(program, func(t *testing.T) {
			e := needUnix(t)
			needProgram(t, program)
			var example string
			for _, form := range []string{"{{v}}", `'"$ARGS_V"'`} {
				_, err := load(save(t, manifestOf(object{"command": strings.Replace(refused, "V", form, 1)})), Config{}, e)
				if err == nil {
					t.Fatalf("%s is accepted", form)
				}
				_, example, _ = strings.Cut(err.Error(), "as in: ")
			}
			config, setUp := Config{}, `echo old 7 > notes.txt; echo '{"7": "seven"}' > notes.json`
			switch program {
			case "sqlite3":
				setUp = `sqlite3 shop.db "` + table + `"`
			case "psql":
				config.Env = map[string]string{"DATABASE": pgtest.Start(t).Database(t)}
				setUp, example = `psql "$DATABASE" -c "`+table+`"`, strings.Replace(example, "psql", `psql "$DATABASE"`, 1)
			}
			path := save(t, encode(object{"functions": []object{
				{"name": "SetUp", "command": setUp, "timeout": 60},
				{"name": "Run", "command": example, "timeout": 60, "parameters": []object{{"name": "v"}}},
			}}))
			utility, err := load(path, config, e)
			if err != nil {
				t.Fatal(err)
			}
			if got := call(t, utility.Tools[0], nil); got.Error {
				t.Fatal(got.Text)
			}
			for _, value := range append(values, "7") {
				got := call(t, utility.Tools[1], object{"v": value})
				right := strings.Contains(got.Text, value) // It is printed as it is.
				if forSeven != "" {                        // It is looked up, and only 7 is there.
					right = strings.Contains(got.Text, forSeven) == (value == "7")
				}
				if got.Error || !right {
					t.Errorf("%s with %q: %+v", example, value, got)
				}
			}
			assertNothingRan(t, filepath.Dir(path), example)
		})
	}
}
