package term

import (
	"io"
	"strings"
	"testing"
	"unicode"
)

// render returns what is shown of source when it arrives size bytes at a time,
// with tags for the attributes.
func render(source string, size int, style Style) string {
	var out strings.Builder
	m := NewMarkdown(&out, style)
	for ; source != ""; source = source[min(size, len(source)):] {
		m.Add(source[:min(size, len(source))])
	}
	m.End()
	var tags []string
	for name, a := range map[string]Attribute{"b": Bold, "i": italic, "u": underline, "s": struck, "c": Cyan} {
		tags = append(tags, a.on, "<"+name+">", a.off, "</"+name+">")
	}
	return strings.NewReplacer(append(tags, Dim.on, "<d>")...).Replace(out.String())
}

var markdownCases = []struct{ source, want string }{
	{"It is **42**.", "It is <b>42</b>.\n"},
	{"*a* _b_ ~~c~~ `d*e*`", "<i>a</i> <i>b</i> <s>c</s> <c>d*e*</c>\n"},
	{"**a `b` c**", "<b>a <c>b</c> c</b>\n"},
	{"答案是**四十二**。", "答案是<b>四十二</b>。\n"},
	{"1234 * 5678, 2*3*4, (1+2)*3*(4+5), 2**8**2", "1234 * 5678, 2*3*4, (1+2)*3*(4+5), 2**8**2\n"},
	{"snake_case_name, __init__, a[i](x), *.go and *.md", "snake_case_name, __init__, a[i](x), *.go and *.md\n"},
	{"**never closed\nnext", "**never closed\nnext\n"},
	{`\*a\* C:\Users \(x\)`, `*a* C:\Users \(x\)` + "\n"},
	{"## Title\r\n#hashtag", "<b><u>Title</u></b>\n#hashtag\n"},
	{"- a\n  * **b**\n-5\n1. c", "• a\n  • <b>b</b>\n-5\n1. c\n"},
	{"> said", "<d>│ </b>said\n"},
	{"* * *", "<d>" + strings.Repeat("─", 40) + "</b>\n"},
	{"````md\n# **a**\n```\n````\nb", "<c># **a**</c>\n<c>```</c>\nb\n"},
	{"[docs](https://example.com) [1]", "<u>docs</u> (https://example.com) [1]\n"},
	{"| a | b |\n|---|--:|\n| 日本 | `x\\|y` |\nend", "<b>a</b>     <b>b</b>\n日本  <c>x|y</c>\nend\n"},
	{"|x| is 3", "|x| is 3\n"},
	{"a\x1b]52;c;eA==\a\u009b2J\rb", "a␛]52;c;eA==␇�2Jb\n"},
}

func TestMarkdown(t *testing.T) {
	for _, c := range markdownCases {
		if got := render(c.source, len(c.source), Style{Color: true}); got != c.want {
			t.Errorf("%q\n got %q\nwant %q", c.source, got, c.want)
		}
	}
}

func TestMarkdownWithoutColorIsTheSource(t *testing.T) {
	if got := render("# a\n**é**\x1b[2J", 1, Style{}); got != "# a\n**é**␛[2J\n" {
		t.Errorf("got %q", got)
	}
}

func TestMarkdownShowsTextBeforeTheLineEnds(t *testing.T) {
	var out strings.Builder
	m := NewMarkdown(&out, Style{Color: true})
	m.Add("- It is **4")
	if out.String() != "• It is " {
		t.Errorf("got %q", out.String())
	}
	m.Add(strings.Repeat("4", maxHeld))
	if !strings.Contains(out.String(), "**444") {
		t.Errorf("a span that never closes is still held back: %q", out.String())
	}
}

func FuzzMarkdown(f *testing.F) {
	for _, c := range markdownCases {
		f.Add(c.source, uint8(0))
	}
	// Painting a line in pieces gives more tags, and the same look.
	untag := strings.NewReplacer("</c><c>", "", "</u></b><b><u>", "")
	f.Fuzz(func(t *testing.T, source string, size uint8) {
		whole := render(source, len(source), Style{Color: true})
		if strings.ContainsFunc(whole, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Errorf("a control character got through: %q", whole)
		}
		if cut := render(source, int(size)+1, Style{Color: true}); untag.Replace(cut) != untag.Replace(whole) {
			t.Errorf("whole %q\n  cut %q", whole, cut)
		}
	})
}

func BenchmarkMarkdown(b *testing.B) {
	words := strings.SplitAfter(strings.Repeat("- The **total** is `42`, as [the page](https://example.com) says.\n", 100), " ")
	b.SetBytes(int64(len(strings.Join(words, ""))))
	for b.Loop() {
		m := NewMarkdown(io.Discard, Style{Color: true})
		for _, word := range words {
			m.Add(word)
		}
		m.End()
	}
}
