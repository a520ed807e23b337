package command

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troupe/troupe/tool/command/internal/shell"
)

// Whatever of these runs makes the file pwned in the test's own folder.
var hostile = []string{
	"", "a  b\tc", "*", "$(>pwned)", "`>pwned`", "; >pwned #", "'; >pwned; '", `"; >pwned; "`,
	"\nEND\nEOF\n>pwned\n", "a[$(>pwned)]", "{{other}}", "${ARGS_OTHER}", `\`, `\n%s%n&`, "-n", "-v", "--help",
	"~", "{a,b}", "é世😀\r\x01\x7f", "\U0010FF01", "!", "(", "-5",
}

// hostileValues adds seeded mixtures.
func hostileValues(seed, mixtures int) []string {
	random := rand.New(rand.NewPCG(1, uint64(seed)))
	values := hostile[:len(hostile):len(hostile)]
	for range mixtures {
		var value string
		for range 2 + random.IntN(4) {
			part := hostile[random.IntN(len(hostile))]
			value += part[:len(part)*min(1, random.IntN(6))] + string(`'"\$ }`[random.IntN(6)])
		}
		values = append(values, value)
	}
	return values
}

// In a command, P prints each argument in brackets. In what it should print, V is the value.
var positions = []struct {
	command, want string
	// refuses holds characters for which a value may be refused; "-" only at its start.
	refuses  string
	bashOnly bool
}{
	{command: `P {{v}} z`, want: "<V><z>", refuses: "-"},
	{command: `P -- {{ V }}`, want: "<--><V>"},
	{command: `P "{{v}}" '{{v}}' $'{{v}}' $"{{v}}"`, want: "<V><V><V><V>"},
	{command: `P a{{v}}b "a {{v}} b" 'a "$x {{v}} b' $'a\t{{v}}\n'`, want: "<aVb><a V b><a \"$x V b><a\tV\n>"},
	{command: `P --name={{v}}{{v}}/{{other}}`, want: "<--name=VV/OTHER>"},
	{command: `P ${{v}} "${{v}}" a${{v}} "\${{v}}" '${{v}}'`, want: "<$V><$V><a$V><$V><$V>", refuses: "-"},
	{command: `P a\{{v}} "C:\{{v}}" "\\{{v}}" '\{{v}}' $'\{{v}}'`, want: `<a\V><C:\V><\V><\V><\V>`},
	{command: `x=1; P "$x{{v}}" x$x{{v}}`, want: "<1V><x1V>"},
	{command: `P ~{{v}}. x{1,2}{{v}} '{"k":{{v}}}'`, want: `<~V.><x1V><x2V><{"k":V}>`},
	{command: `P "$(P "{{v}}")" "$(P "$(P x{{v}})")"`, want: "<<V>><<<xV>>>"},
	{command: "P \"`P \"{{v}}\" x{{v}} '{{v}}'`\"", want: "<<V><xV><V>>"},
	{command: "cat <<EOF\n<{{v}}> '{{v}}' \"{{v}}\" ${{v}} \\{{v}} $(P x{{v}})\nEOF", want: "<V> 'V' \"V\" $V \\V <xV>\n"},
	{command: "cat <<'EOF' | cat\nEND\n$HOME `id` \\$ \\\n{{v}} ${{v}} \\{{v}}\nEOF\nP z", want: "END\n$HOME `id` \\$ \\\nV $V \\V\n<z>"},
	{command: "cat <<-\"E F\"\n\t<{{v}}>\n\tE F", want: "<V>\n"},
	{command: "cat <<A; cat <<\\B\n{{v}}\nA\n{{v}}\nB", want: "V\nV\n"},
	{command: "P \"$(cat <<'EOF'\n<{{v}}>\nEOF\n)\"", want: "<<V>>"},
	{command: `cat <<< {{v}}`, want: "V\n"},
	{command: `cat <(P "{{v}}")`, want: "<V>"},
	{command: `P "{{v}}" | cat > out && cat < out || P no`, want: "<V>"},
	{command: `x={{v}}; y+='{{v}}'; export z={{v}}; P "$x" "$y" "$z"`, want: "<V><V><V>"},
	{command: `x={{v}} sh -c 'printf "<%s>" "$x" "$1"' sh x{{v}}`, want: "<V><xV>"},
	{command: `env x={{v}} printenv x ARGS_V`, want: "V\nV\n"},
	{command: `a=({{v}} "{{v}}"); P "${a[@]}"`, want: "<V><V>"},
	{command: `f() { local x={{v}}; P "$x" "$1"; }; f "{{v}}"`, want: "<V><V>"},
	{command: `for x in {{v}} b; do P "$x"; done`, want: "<V><b>"},
	{command: `P x${u:-{{v}}} "${u:-{{v}}}" x${u-'{{v}}'} "${u:-"{{v}}"}" x${w:={{v}}}`, want: "<xV><V><xV><V><xV>"},
	{command: `x=a; P x${x/a/{{v}}} "${x/a/{{v}}}" "${x:+{{v}}}"`, want: "<xV><V><V>"},
	{command: `x={{v}}z; P "${x#{{v}}}" ${x:+-o x{{v}}}`, want: "<z><-o><xV>", bashOnly: true},
	{command: `case x{{v}} in y) ;; x{{v}}) P same;; esac; case zz in {{v}}) P glob;; esac`, want: "<same>"},
	{command: `[[ {{v}} == {{v}} && zz != {{v}} && -n x{{v}} ]] && P same`, want: "<same>"},
	{command: `[[ x{{v}} =~ ^x{{v}}$ && ! zz =~ ^z{{v}}$ ]] && P same`, want: "<same>", bashOnly: true},
	{command: `[ "x{{v}}" = x{{v}} ] && P same`, want: "<same>"},
	{command: `echo "{{v}}"`, want: "V\n", refuses: "-"},
	{command: `printf "<{{v}}>"`, want: "<V>", refuses: `%\`},
	{command: `nice env -u X printf '<%s>' {{v}} # {{v}}`, want: "<V>", refuses: "-"},
	{command: `find . -maxdepth 0 -exec printf '<%s>' x{{v}} \;`, want: "<xV>"},
	{command: `set -u; if P "{{v}}"; then (P "{{v}}"); fi & wait`, want: "<V><V>"},
}

func TestHostileValuesArriveUnchanged(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e engine) {
		for seed, position := range positions {
			command := strings.ReplaceAll(position.command, "P ", "printf '<%s>' ")
			path := save(t, manifestOf(object{"command": command}))
			utility, err := load(path, Config{}, e)
			if wantError := position.bashOnly && e.dialect != shell.Bash; err != nil || wantError {
				if (err != nil) != wantError {
					t.Errorf("%s: Load: %v", command, err)
				}
				continue
			}
			for _, value := range hostileValues(seed, 6) {
				got := call(t, utility.Tools[0], object{"v": value, "other": "OTHER"})
				mayRefuse := strings.ContainsAny(value, position.refuses)
				if position.refuses == "-" {
					mayRefuse = strings.HasPrefix(value, "-") && value != "-5"
				}
				if mayRefuse && got.Error && strings.HasPrefix(got.Text, "The command did not run") {
					continue
				}
				if want := strings.ReplaceAll(position.want, "V", value); got.Text != want || got.Error {
					t.Errorf("%s with %q:\n got %q\nwant %q", command, value, got.Text, want)
					break
				}
			}
			assertNothingRan(t, filepath.Dir(path), command)
		}
	})
}

func assertNothingRan(t *testing.T, folder, command string) {
	t.Helper()
	if _, err := os.Stat(filepath.Join(folder, "pwned")); err == nil {
		t.Errorf("%s ran a value", command)
	}
}

func TestRedirectionTargetsAreFileNames(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e engine) {
		tool, folder := toolOf(t, e, Config{}, object{"command": `printf a > {{v}}.txt; printf b >> "{{v}}.txt"; cat < '{{v}}'.txt`})
		for _, value := range hostileValues(0, 6) {
			got := call(t, tool, object{"v": value})
			if data, _ := os.ReadFile(filepath.Join(folder, value+".txt")); got.Text != "ab" || string(data) != "ab" {
				t.Errorf("%q: printed %q, and the file holds %q", value, got.Text, data)
			}
		}
		assertNothingRan(t, folder, "a redirection")
	})
}

func TestAbsentValues(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e engine) {
		tool, _ := toolOf(t, e, Config{}, object{
			"command": `set -u; a=({{v}}); for x in {{v}}; do echo loop; done; printf '<%s>' {{v}} "{{v}}" '{{v}}' x{{v}} {{other}} ${#a[@]} "${ARGS_V-unset}"`,
		})
		if got, want := call(t, tool, object{"v": nil, "other": ""}).Text, "<><><x><><0><unset>"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
