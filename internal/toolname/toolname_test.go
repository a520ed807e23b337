package toolname

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var legalName = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_-]{0,63}$`)

func TestDescribeShowsANameThatWasLost(t *testing.T) {
	for _, c := range []struct{ own, title, description, want string }{
		{"查询订单", "", "", "Name: 查询订单"},
		{"größe", "Size", "Measures.", "Name: größe (Size)\nMeasures."},
		{strings.Repeat("x", 70), "", "Long.", "Name: " + strings.Repeat("x", 70) + "\nLong."},
		{"files.read", "Read", "Reads.", "Reads."},
		{"read", "Read", " ", "Read"},
	} {
		if got := Describe(Make("s", c.own), c.own, c.title, c.description); got != c.want {
			t.Errorf("%q: got %q, want %q", c.own, got, c.want)
		}
	}
}

func TestMake(t *testing.T) {
	const hash = "_[0-9a-f]{8}"
	long := strings.Repeat("x", 70)
	for _, c := range []struct{ prefix, text, want string }{
		{"ping", "Send", "ping_Send"},
		{"", "get-sum", "get-sum"},
		{"fs", "files.read", "fs_files_read"},
		{"My Server", "GET /pets/{id}", "My_Server_GET_pets_id"},
		{"1password", "list", "_1password_list"},
		{"a", "b__c", "a_b__c"},
		{"a", long[:62], "a_x{62}"},
		{"a", long[:63], "a_x{53}" + hash},
		{long, "read", "x{49}_read" + hash},
		{long, strings.ToUpper(long), "x{20}_X{34}" + hash},
		{"desk", "客服", "desk" + hash},
		{"客服", "ask", "ask" + hash},
		{"", "", hash},
	} {
		if got := Make(c.prefix, c.text); !regexp.MustCompile("^" + c.want + "$").MatchString(got) {
			t.Errorf("Make(%q, %q) = %q, want %s", c.prefix, c.text, got, c.want)
		}
	}
}

func TestALegalTextKeepsItsName(t *testing.T) {
	names := Unique("fs", []string{"files.read", "files_read", "files_read", "other.one"})
	if names[1] != "fs_files_read" || names[3] != "fs_other_one" || !strings.HasPrefix(names[0], "fs_files_read_") {
		t.Errorf("got %q", names)
	}
}

func TestNamesAreLegalUniqueAndFreeOfOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "_", ".", "-", "/", " ", "9", "é", "\xff", strings.Repeat("L", 31)}
	text := func() (s string) {
		for range random.IntN(5) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 300 {
		prefix, texts := text(), make([]string, 40)
		for i := range texts {
			texts[i] = text()
		}
		pairs := func() []string {
			names := Unique(prefix, texts)
			if len(slices.Compact(slices.Sorted(slices.Values(names)))) != len(texts) {
				t.Fatalf("%q, %q: a name repeats in %q", prefix, texts, names)
			}
			for i, name := range names {
				if !legalName.MatchString(name) {
					t.Fatalf("%q, %q: %q is not legal", prefix, texts[i], name)
				}
				names[i] = texts[i] + "=" + name
			}
			return slices.Sorted(slices.Values(names))
		}
		before := pairs()
		slices.Reverse(texts)
		if after := pairs(); !slices.Equal(before, after) {
			t.Fatalf("prefix %q: the order changed\n%q to\n%q", prefix, before, after)
		}
	}
}
