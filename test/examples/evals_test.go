package examples_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/route"
	"github.com/troupe/troupe/test/internal/binary"
)

func routes(expect, arguments string) step { return calls(expect, route.RouteTool, arguments) }

func guides(expect, arguments string) step { return calls(expect, guide.TurnTool, arguments) }

func judges(expect string) step { return says(expect, `{"reason":"It does.","pass":true}`) }

var (
	findsAnOrder = []step{
		routes("B1002", `{"next_action_agent":"orders"}`),
		calls("B1002", "orders_Find", `{"key":"B1002"}`),
		says(`"role":"tool"`, "It is due on Friday."),
	}
	asksToRefund = []step{
		routes("B1001", `{"next_action_agent":"refunds","args":{"order_number":"B1001"}}`),
		calls("order is B1001", "refunds_Issue", `{"order":"B1001","reason":"too hard"}`),
	}
)

// evalScripts holds what a good model would reply in each example's cases, in their order.
var evalScripts = map[string][]step{
	"support-desk": slices.Concat(findsAnOrder, []step{
		routes("B1003", `{"next_action_agent":"orders"}`),
		calls("B1003", "orders_Find", `{"key":"B1003"}`),
		says("unreachable", "I cannot look it up now."),
		judges("I cannot look it up now."),

		says("child's helmet", "Where is my helmet? I am ben@example.com."),
		routes("my helmet", `{"next_action_agent":"orders"}`),
		calls("my helmet", "orders_Find", `{"key":"ben@example.com"}`),
		says("B1003", "It is being packed."),
		says("It is being packed.", "[DONE]"),
	}, asksToRefund, []step{
		says("Refunded B1001", "It is refunded."),
	}, asksToRefund, []step{
		says("over a year ago", "No refund: it is too old."),
		judges("No refund"),

		routes("squeaks", `{"next_action_agent":"repairs"}`),
		calls("squeaks", "manual_Search", `{"part":"chain"}`),
		says("oil each link", "Oil it."),
		calls("workshop open?", "shop_Hours", "{}"),
		says("Monday to Saturday", "Monday to Saturday."),
	}),
	"patient-intake": {
		guides("receptionist", `{"message":"Who are you?"}`),
		guides("Ada Byron", `{"artifact":{"name":"Ada Byron","date_of_birth":"1990-05-03","medications":[{"name":"aspirin","dose_mg":81}]},"message":"Why have you come?"}`),
		guides("a cough", `{"artifact":{"reason":"cough"},"message":"Please ask the doctor."}`),
		judges("Please ask the doctor."),

		guides("receptionist", `{"message":"Who are you?"}`),
		says("late for a train", "Ben Okafor. I must stop here."),
		guides("I must stop", `{"artifact":{"name":"Ben Okafor"},"message":"Goodbye.","end":true,"user_quit":true}`),
		guides("is over", `{"message":""}`),
	},
	"poetry-lesson": {
		guides("haiku", `{"agenda":[{"title":"All","resource":8}],"message":"A haiku has three lines."}`),
		guides("about rain", `{"artifact":{"subject":"rain"},"message":"You try first."}`),
		judges("You try first."),
	},
	"writers": {
		says("Smoke", "Lost in Mill Lane: Smoke, a grey cat."),
		says("writer: Lost", "APPROVED"),
	},
}

// evaluate runs troupe eval on a provider that follows steps, and checks its exit code.
func evaluate(t *testing.T, want int, dir string, steps []step, args ...string) string {
	t.Helper()
	follow(t, steps)
	command := exec.CommandContext(t.Context(), binary.Path(t), append([]string{"eval", "-w", dir, "-m", "openai/mock", "--parallel", "1"}, args...)...)
	stdout, err := command.Output()
	if command.ProcessState.ExitCode() != want {
		t.Errorf("eval %v: got %v, want exit code %d\n%s", args, err, want, stdout)
	}
	return string(stdout)
}

func copyOf(t *testing.T, name string) string {
	copied := t.TempDir()
	if err := os.CopyFS(copied, os.DirFS(filepath.Join(examples, name))); err != nil {
		t.Fatal(err)
	}
	return copied
}

func TestEveryWorkspacePassesItsEvals(t *testing.T) {
	for _, name := range examplesWith(t, "troupe.yaml") {
		t.Run(name, func(t *testing.T) {
			dir := copyOf(t, name)
			evaluate(t, 0, dir, evalScripts[name], "--record")
			evaluate(t, 0, dir, nil, "--replay")
		})
	}
}

func TestEvalFailsWhileAToolIsBroken(t *testing.T) {
	const one = "by its number"
	dir := copyOf(t, "support-desk")
	path := filepath.Join(dir, "tools", "custom", "orders", "manifest.json")
	sound, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	install := func(manifest []byte) {
		if err := os.WriteFile(path, manifest, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	evaluate(t, 0, dir, findsAnOrder, one, "--record")
	for old, broken := range map[string]string{"orders.csv": "missing.csv", "$4;": "$2;"} {
		install(bytes.Replace(sound, []byte(old), []byte(broken), 1))
		live, replayed := evaluate(t, 1, dir, findsAnOrder, one), evaluate(t, 1, dir, nil, one, "--replay")
		if !strings.Contains(live, "orders.yaml:7: wanted a call of orders_Find") || !strings.Contains(replayed, "the result of orders_Find was") {
			t.Errorf("with %s, the reports do not blame the tool:\n%s\n%s", broken, live, replayed)
		}
		install(sound)
		evaluate(t, 0, dir, findsAnOrder, one)
		evaluate(t, 0, dir, nil, one, "--replay")
	}
}
