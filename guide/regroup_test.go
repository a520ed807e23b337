package guide

import "testing"

func TestRegroupMovesOnlySeparators(t *testing.T) {
	for _, test := range [][3]string{
		{"555 010 2233", `^\d{3}-\d{3}-\d{4}$`, "555-010-2233"},
		{"5550102233", `^\(\d{3}\) \d{3}-\d{4}$`, "(555) 010-2233"},
		{"AB 12-34", `^AB(\d{4})$`, "AB1234"},
		{"555 010 223", `^\d{3}-\d{3}-\d{4}$`, ""},
		{"1 555 010 2233", `^\d{3}-\d{3}-\d{4}$`, ""},
		{"1.25", `^\d{3}$`, ""},
		{"12 34", `^\d+$`, ""},
		{"Oslo", ``, ""},
	} {
		if got := regroup(test[0], test[1]); got != test[2] {
			t.Errorf("%q for %s: got %q, want %q", test[0], test[1], got, test[2])
		}
	}
}
