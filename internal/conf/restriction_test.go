package conf

import (
	"slices"
	"testing"
)

func TestNewRestrictionsAreFoundInBrokenText(t *testing.T) {
	const yaml = "utilities:\n  shop:\n    approval:\n      - refund\n  crm:\n    timeout: 5s\n"
	const json = `{"functions": [{"name": "a", "approval": true, "command": "x"}, {"name": "b", "command": "y"}]}`
	for _, c := range []struct {
		before, now string
		added       bool
	}{
		{yaml, yaml + "  [oops", false},
		{yaml, yaml[:20], false},
		{yaml, yaml + "# approval: true\n[", false},
		{yaml, "utilities: {shop: {approval: [refund]}", false},
		{yaml, yaml + "    aproval: true\n[", true},
		{yaml, yaml + "    approval true", true},
		{yaml, yaml + "    bind: {a: b", true},
		{yaml, "utilities:\n  shop:\n    approval:\n      - refund\n      - cancel\n[", true},
		{yaml, "utilities:\n  crm:\n    approval:\n      - refund\n[", true},
		{json, json[:len(json)-9], false},
		{json, `{"functions": [{"name": "a", "command": "x"}, {"name": "b", "approval": true`, true},
		{json, `{"functions": [{"name": "a", "approval": "staff" "command": "x"`, true},
		{json, `{"functions": [{"name": "a", "approval": true, "command": "x" "sandbox": true`, true},
		{"", "description: Helps, when asked.\nWhen in doubt, ask.", false},
	} {
		if added := Added(Restrictions(c.before), Restrictions(c.now)); len(added) > 0 != c.added {
			t.Errorf("%q: got %v", c.now, added)
		}
	}
}

func TestUnsetVariablesAreNamed(t *testing.T) {
	root, faults := read("a: {b: [x, 'h/${NONE}']}\nc: ${HOST}${OTHER:-}")
	if names := root.Unset((*Value).Errorf); !slices.Equal(names, []string{"NONE"}) || len(*faults) != 1 {
		t.Errorf("got %v and %v", names, *faults)
	}
}

func FuzzRestrictions(f *testing.F) {
	f.Add("a:\n  approval:\n  - b\n")
	f.Add(`{"name": "x", "bind": {"a": [`)
	f.Fuzz(func(t *testing.T, text string) {
		if found := Restrictions(text); len(Added(found, found)) > 0 {
			t.Errorf("%q differs from itself", text)
		}
	})
}
