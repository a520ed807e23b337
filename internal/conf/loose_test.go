package conf

import (
	"strings"
	"testing"
)

func FuzzALooseTextHidesNoStrictKey(f *testing.F) {
	f.Add("Use when: <example>\nuser: \"Hi\"\n</example>")
	f.Add("\"open")
	f.Fuzz(func(t *testing.T, text string) {
		whole, failed := "description: "+text+"\naccess: admins\n", false
		source := Source{FirstLine: 1, Report: func(Fault) { failed = true }}
		if Parse(whole, source); !failed || strings.Contains(strings.ToLower(text), "access") {
			return // What YAML makes of a valid text is its own affair.
		}
		failed = false
		if root := ParseLoose(whole, source, []string{"access"}, nil); !failed && root.Find("access").Word() != "admins" {
			t.Errorf("got %s", root.JSON())
		}
	})
}
