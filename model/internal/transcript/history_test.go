package transcript

import (
	"fmt"
	"strings"
	"testing"

	"github.com/troupe/troupe"
)

func TestArrange(t *testing.T) {
	calls := func(ids ...string) (m troupe.Message) {
		for _, id := range ids {
			m.Role, m.Calls = troupe.RoleAssistant, append(m.Calls, troupe.Call{ID: id, Name: "f"})
		}
		return m
	}
	result := func(id, text string) troupe.Message {
		return troupe.Message{Role: troupe.RoleTool, CallID: id, Text: text}
	}
	say, user := troupe.Message{Role: troupe.RoleAssistant, Text: "said"}, troupe.User("u")
	for want, messages := range map[string][]troupe.Message{
		"(Continue.) | ":                                   nil,
		"(Continue.) said | (Continue.) | note":            {say, {Text: "note", Ephemeral: true}},
		"u stray | ":                                       {user, result("x", "stray")},
		"u  | a=1 a_1=2  | a_2=3 | ":                       {user, calls("a", "a"), result("a", "1"), result("a", "2"), calls("a"), result("a", "3")},
		"u  | functions_f_0=1 call=2 | ":                   {user, calls("functions.f:0", ""), result("", "2"), result("functions.f:0", "1")},
		"u  | a=late b=The call has no result. u again | ": {user, calls("a", "b"), user, result("a", "late"), result("a", "again")},
	} {
		var got strings.Builder
		h := Arrange(messages)
		for _, x := range h.Exchanges {
			for _, r := range x.Results {
				fmt.Fprintf(&got, "%s=%s ", r.Call.ID, r.Message.Text)
			}
			for _, m := range x.Heard {
				got.WriteString(m.Text + " ")
			}
			if x.Said != nil {
				got.WriteString(x.Said.Text + " ")
			}
			got.WriteString("| ")
		}
		if got.String()+h.Note != want {
			t.Errorf("got %q, want %q", got.String()+h.Note, want)
		}
	}
}
