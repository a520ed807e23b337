package ui_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

const (
	// markup leaves out the attributes that every link has, and a code block's bar.
	markup = `async (text) => (await import("./ui/markdown/render.js")).markdown(text).innerHTML
		.replace(/ title="[^"]*" target="_blank" rel="noopener noreferrer"| tabindex="0"|<div class="line">.*?<\/div>/g, "")`

	// faultsIn lists what is unsafe or too deep in drawn Markdown.
	faultsIn = `async (text) => {
		const root = (await import("./ui/markdown/render.js")).markdown(text);
		const depth = (e) => 1 + [...e.children].reduce((most, child) => Math.max(most, depth(child)), 0);
		const all = [...root.querySelectorAll("*")];
		return [
			...all.filter((e) => !/^(p|h[3-6]|hr|br|div|span|pre|code|blockquote|[ou]l|li|input|t(able|head|body|[rhd])|em|strong|del|a|button|svg|path)$/.test(e.localName)).map((e) => e.localName),
			...all.filter((e) => e.href && !/^(https?|mailto):/.test(e.href)).map((e) => e.href),
			...(depth(root) > 60 ? ["too deep"] : []), ...(all.length > 3 * text.length + 10 ? ["too many elements"] : []),
		];
	}`
)

var markdownCases = [][2]string{
	{"a *b* **c** ***d*** ~~e~~ `f*`", "<p>a <em>b</em> <strong>c</strong> <em><strong>d</strong></em> <del>e</del> <code>f*</code></p>"},
	{"snake_case_name, 2 * 3 * 4, \\*not\\*, ~5 to ~6", "<p>snake_case_name, 2 * 3 * 4, *not*, ~5 to ~6</p>"},
	{"one\r\ntwo\n\nthree &amp; &#65; <b>", "<p>one<br>two</p><p>three &amp; A &lt;b&gt;</p>"},
	{"# A #\nB\n---\n***\n#tag", "<h3>A</h3><h4>B</h4><hr><p>#tag</p>"},
	{"- a\n  - b\n\t1. c\n- d\nlazy", "<ul><li><p>a</p><ul><li><p>b</p><ol start=\"1\"><li><p>c</p></li></ol></li></ul></li><li><p>d<br>lazy</p></li></ul>"},
	{"3. a\n\n4. b", `<ol start="3" class="loose"><li><p>a</p></li><li><p>b</p></li></ol>`},
	{"- [x] a", `<ul><li class="task"><input type="checkbox" disabled="" checked="" aria-label="Done"><p>a</p></li></ul>`},
	{"> a\nb\n> > c", "<blockquote><p>a<br>b</p><blockquote><p>c</p></blockquote></blockquote>"},
	{"````md\n```\n\t*a*\n````\nb", "<div class=\"code\"><pre><code>```\n\t*a*</code></pre></div><p>b</p>"},
	{"1. a\n   ```\n   \tb\n\n   c", "<ol start=\"1\"><li><p>a</p><div class=\"code\"><pre><code>\tb\n\nc</code></pre></div></li></ol>"},
	{"a | b\n--|--:\n`c\\|` | d<br>e | f", `<div class="table"><table><thead><tr><th>a</th><th class="right">b</th></tr></thead><tbody><tr><td><code>c|</code></td><td class="right">d<br>e</td></tr></tbody></table></div>`},
	{`[*a*](https://a.test/x_(1) "t") <b@a.test>`, `<p><a href="https://a.test/x_(1)"><em>a</em></a> <a href="mailto:b@a.test">b@a.test</a></p>`},
	{"(see https://a.test/a_b_c). www.a.test", `<p>(see <a href="https://a.test/a_b_c">https://a.test/a_b_c</a>). <a href="https://www.a.test/">www.a.test</a></p>`},
	{"[a][B] [c]\n\n[b]: https://a.test/", `<p><a href="https://a.test/">a</a> [c]</p>`},
	{"![a](https://a.test/i.png)", `<p><a href="https://a.test/i.png"><span class="badge">Image</span> a</a></p>`},
	{"[a](javascript:x) [b](//a.test) [c](< javascript:x>)", "<p><span>a</span> <span>b</span> <span>c</span></p>"},
	{"main.py, b@a.test, &hearts; &nosuch;", "<p>main.py, b@a.test, ♥ &amp;nosuch;</p>"},
	{"- \\[x] a\n- b\n\n  [x] c", `<ul class="loose"><li><p>[x] a</p></li><li><p>b</p><p>[x] c</p></li></ul>`},
	// What lies beyond a limit is still shown.
	{strings.Repeat("> ", 14) + "a", strings.Repeat("<blockquote>", 12) + "<p>&gt; &gt; a</p>" + strings.Repeat("</blockquote>", 12)},
	{strings.Repeat("- ", 14) + "a\n\nb", strings.Repeat("<ul><li>", 12) + "<p>- - a</p>" + strings.Repeat("</li></ul>", 12) + "<p>b</p>"},
	{strings.Repeat("**", 17) + "a" + strings.Repeat("**", 17), "<p>" + strings.Repeat("<strong>", 16) + "a" + strings.Repeat("</strong>", 16) + "</p>"},
	{strings.Repeat("|a", 41) + "\n" + strings.Repeat("|-", 41), "<p>" + strings.Repeat("|a", 41) + "<br>" + strings.Repeat("|-", 41) + "</p>"},
	{"[a](https://a.test/" + strings.Repeat("x", 8000) + ")", "<p><span>a</span></p>"},
}

// hostileMarkdown repeats what makes a careless parser quadratic or deep.
func hostileMarkdown(size int) map[string]string {
	texts := map[string]string{}
	for _, unit := range []string{
		"*a ", "*a_ ", "a**b*", "[", "[a](", "[a](<", `[a](b "`, "![[]()", "[a]", "`", "` `` ", "<a:", "<a", "> ", "- ", "1. ", "-\t", "\n", " ", "# ", "|", "&#", "www.", "http://", "![", "_", "\\",
	} {
		texts[unit] = "[a]: b\n\n" + strings.Repeat(unit, size/len(unit)) + "x`"
	}
	texts["nested emphasis"] = strings.Repeat("*", size/2) + "a" + strings.Repeat("*", size/2)
	texts["nested brackets"] = "[a]: b\n\n" + strings.Repeat("[", size/2) + "a" + strings.Repeat("]", size/2)
	texts["sparse table"] = strings.Repeat("|a", 40) + "\n" + strings.Repeat("|-", 40) + strings.Repeat("\nxxxxxxx", size/8)
	texts["one long address"] = "[a]: https://a.test/" + strings.Repeat("x", size/2) + "\n\n" + strings.Repeat("[a]", size/6)
	return texts
}

func TestMarkdown(t *testing.T) {
	s := start(t)
	for _, c := range markdownCases {
		equal(t, call[string](s.tab, markup, c[0]), c[1])
	}
	for name, text := range hostileMarkdown(20_000) {
		if faults, err := try[[]string](s.tab, faultsIn, text); err != nil || len(faults) > 0 {
			t.Fatalf("%q: %v %v", name, faults, err)
		}
	}
}

func TestAVeryLongMessageIsShownAsText(t *testing.T) {
	s := start(t)
	s.model.says(strings.Repeat("- a\n", 60_000) + "The end.")
	s.send("Go")
	s.see(".row:not(.draft) > .agent > .verbatim", "- a - a")
	s.click("Show all")
	s.holds(`() => document.querySelector(".agent > .verbatim").textContent.endsWith("The end.")`)
}

func TestStreamedMarkdownEndsAsTheWholeDoes(t *testing.T) {
	s := start(t)
	random := rand.New(rand.NewPCG(1, 2))
	words := []string{"\n", "\n", "\n\n", "a", "b c", "- ", "1. ", "  ", "> ", "#", "```", "|", "-|-", "---", "*", "`", "    "}
	texts := make([]string, 600)
	for i := range texts {
		for range 30 {
			texts[i] += words[random.IntN(len(words))]
		}
	}
	equal(t, call[[]string](s.tab, `async (texts) => {
		const {markdown, GrowingMarkdown} = await import("./ui/markdown/render.js");
		return texts.filter((text, i) => {
			const growing = new GrowingMarkdown(), step = 1 + i % 7;
			for (let at = 0; at < text.length; at += step) growing.append(text.slice(at, at + step));
			return !growing.element.isEqualNode(markdown(text));
		}).slice(0, 5);
	}`, texts), []string{})
}

func TestCodeIsCopied(t *testing.T) {
	s := start(t)
	s.model.says("```go\nx := 1\n```")
	s.send("Code")
	s.answered("x := 1")
	s.holds(`() => !!(navigator.clipboard.writeText = async (text) => window.copied = text)`) // tabs share the real one
	s.click("Copy")
	s.holds(`() => copied === "x := 1"`)
}

func FuzzMarkdown(f *testing.F) {
	for _, c := range markdownCases {
		f.Add(c[0])
	}
	s := start(f)
	f.Fuzz(func(t *testing.T, text string) {
		if faults, err := try[[]string](s.tab, faultsIn, text); err != nil || len(faults) > 0 {
			t.Fatal(faults, err)
		}
	})
}

func BenchmarkHostileMarkdown(b *testing.B) {
	for _, size := range []int{19_000, 190_000} {
		b.Run(fmt.Sprint(size, " characters"), func(b *testing.B) {
			s := start(b)
			s.holds(`(texts) => !!(window.texts = Object.values(texts))`, hostileMarkdown(size))
			for b.Loop() {
				s.holds(`async () => texts.every((await import("./ui/markdown/render.js")).markdown)`)
			}
		})
	}
}
