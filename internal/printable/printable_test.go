package printable

import "testing"

func TestBrief(t *testing.T) {
	for text, want := range map[string]string{
		"a\n\tb":   "a b",
		"abcde":    "abcde",
		"abcdef":   "abcd…",
		"日本語":      "日本…",
		"a\u202eb": "a�b",
	} {
		if got := Brief(text, 5); got != want {
			t.Errorf("Brief(%q) = %q, want %q", text, got, want)
		}
	}
}
