package web

import (
	"fmt"
	"net/url"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"
)

func convert(t testing.TB, source string, full bool) (text string, cut bool) {
	t.Helper()
	address := &url.URL{Scheme: "https", User: url.UserPassword("ann", "secret"), Host: "site.test", Path: "/docs/page"}
	text, cut, err := markdown(t.Context(), source, address, full)
	if err != nil {
		t.Fatal(err)
	}
	return text, cut
}

func TestMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		`<title>T</title><h1>T</h1><h2>Sub</h2><p>a <em>b</em> <b>c</b> <s>d</s>`:          "# T\n\n## Sub\n\na *b* **c** ~~d~~",
		`<p>snake_case * 2 &lt; 10<sup>3</sup> &amp; [x]`:                                  "snake_case * 2 < 10^3 & [x]",
		`<a href="../a b?x=1&amp;y=2">up</a> <a href="//b.test">b</a>`:                     "[up](https://site.test/a%20b?x=1&y=2) [b](https://b.test)",
		`<base href="https://cdn.test/v2/"><a href="a">a</a>`:                              "[a](https://cdn.test/v2/a)",
		`<a href="javascript:go()">go</a> <a href="#top">top</a>`:                          "go top",
		`<p>x <img src="a.png" alt="A cat"><img src="b.png"><img src="data:," alt="c">`:    "x ![A cat](https://site.test/docs/a.png)",
		`<ol start="3"><li>a<ul><li>b</ul><li>c</ol>`:                                      "3. a\n   \n   - b\n4. c",
		"<pre><code class=language-go>if a &lt; b {\n\tf(\"&amp;lt;\")\n}</code></pre>":    "```go\nif a < b {\n\tf(\"&lt;\")\n}\n```",
		`<table><tr><th>Size<th>Price<tr><td>S|M<td>4</table>`:                             "| Size | Price |\n|---|---|\n| S\\|M | 4 |",
		`<table><tr><td>a<td>b<tr><td><h2>c</h2><td>d</table>`:                             "a b\n\n## c\n\nd",
		`<script>a("<p>")</script><style>p{}</style><p hidden>b<p style="DISPLAY: none">c`: "",
		`<svg><title/><text>a</text></svg><noscript><p>b</p></noscript>`:                   "b",
		`<noscript>&lt;img src=a&gt;</noscript><frameset><noframes><p>b</noframes>`:        "b",
		`<title>Hours | Shop</title><main><h1>Hours</h1><p>Nine`:                           "# Hours | Shop\n\nNine",
		`<body style="display:none"><nav>only a menu</nav>`:                                "only a menu",
		`<meta http-equiv="Refresh" content="0; URL='/new'">`:                              "[The page sends a browser on to https://site.test/new]",
		strings.Repeat("<div>", 600) + `<b>deep</b> <a href="/a">a</a><li>b`:               "deep [a](https://site.test/a)\n\nb",
	} {
		if got, _ := convert(t, source, false); strings.TrimSpace(got) != want {
			t.Errorf("%.100s\n got %q\nwant %q", source, got, want)
		}
	}
}

func TestTheMainTextIsKept(t *testing.T) {
	story := strings.Repeat("<p>The river rose in the night, and by morning the lower town was under water, as it had been twice before.</p>", 8)
	var links strings.Builder
	for n := range 40 {
		fmt.Fprintf(&links, `<li><a href="/%d">Headline number %[1]d</a>`, n)
	}
	for name, test := range map[string]struct{ source, kept string }{
		"by its looks":    {`<div class="sidebar"><a href="/ad">CLUTTER</a></div><div>` + story + `</div><div id="footer">CLUTTER</div>`, "The river rose"},
		"by its tags":     {`<header>CLUTTER</header><main><p>Open at nine.</p></main><footer>CLUTTER</footer>`, "Open at nine."},
		"among much else": {`<div>` + story + story + `</div><ul class="related">` + strings.Repeat(links.String(), 9) + `<li>CLUTTER</ul>`, "The river rose"},
		"a list of links": {`<nav>CLUTTER</nav><div>` + story[:350] + `</div><div><ul>` + links.String() + `</ul></div>`, "[Headline number 39](https://site.test/39)"},
	} {
		if got, _ := convert(t, test.source, false); !strings.Contains(got, test.kept) || strings.Contains(got, "CLUTTER") {
			t.Errorf("%s: got %s", name, got)
		}
		if got, _ := convert(t, test.source, true); !strings.Contains(got, test.kept) || !strings.Contains(got, "CLUTTER") {
			t.Errorf("%s, in full: got %s", name, got)
		}
	}
}

// hostilePages each try to make much work or much text out of little.
func hostilePages() map[string]string {
	repeat := strings.Repeat
	var unclosed strings.Builder
	for n := range 400 {
		fmt.Fprintf(&unclosed, `<b id="%d">`, n)
	}
	long := repeat("x", 2000)
	return map[string]string{
		"nesting":             repeat("<div>a", 500_000),
		"unclosed formatting": "<p>" + unclosed.String() + repeat("<p>a", 100_000),
		"an unclosed link":    `<p><a href="/` + long + `">` + repeat("<p>a", 100_000),
		"a long base":         `<base href="/` + long + `/">` + repeat("<a href=a>a</a>", 100_000),
		"stray end tags":      "a" + repeat("</p>", 1_000_000),
		"indented lines":      repeat("<blockquote><ul><li>", 25) + "<pre>" + repeat("a\n", 2_000_000),
		"a link on each line": `<a href="/` + long + `"><b><pre>` + repeat("a\n", 1_000_000),
		"nested text":         repeat("<div><b><i>", 25) + repeat("word, ", 800_000),
		"nested articles":     repeat(repeat("<div>", 20)+"<p>a word, and another word, and so on"+repeat("</div>", 20), 700),
		"spans of cells":      "<table>" + repeat(`<tr><td colspan=100 rowspan=100>a`, 10_000),
		"a huge span":         `<table><tr><td colspan=99999999 rowspan=99999999>a<td>b`,
		"a ragged table":      "<table><tr>" + repeat("<td>a", 20_000) + repeat("<tr><td>b", 10_000),
		"adjacent bold":       repeat("<b>"+long[:90]+"</b>", 50_000),
		"split text":          repeat(long[:90]+"<input>", 50_000),
		"split by spans":      repeat("<span>"+long[:80]+"</span>", 50_000),
		"text outside cells":  "<table>" + repeat(long[:90]+"<tr>", 50_000),
		"ignored tags":        repeat(long[:90]+"</x>", 50_000),
		"line breaks":         repeat("<br>", 14_000) + repeat("<br> ", 100_000),
		"empty elements":      repeat(long[:70]+"<code></code><b></b><a></a>", 16_000),
		"many paragraphs":     repeat("<p>a word, and another word, and so on", 14_000),
		"many blocks":         repeat("<div>a word, and another word<br><br></div>", 4900),
		"deep blocks":         repeat(repeat("<div>a,", 75)+repeat("</div>", 75), 60),
		"deep tables":         repeat(repeat("<table><td>a,", 18)+repeat("</table>", 18), 60),
		"many images":         "<div>" + repeat(`<img alt=a src=a.png>`, 14_000),
		"backticks":           "<code>" + repeat("`", 2_000_000),
		"attributes":          "<p " + repeat("a=b ", 1_000_000) + ">a",
	}
}

// Allocation stands in for time too, and does not depend on the machine's load.
func TestHostilePagesStayBounded(t *testing.T) {
	for name, source := range hostilePages() {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		text, _ := convert(t, source, false)
		runtime.ReadMemStats(&after)
		if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 500 || len(text) > maxSourceBytes {
			t.Errorf("%s: allocated %d MiB for %d bytes of text", name, allocated, len(text))
		}
	}
}

func FuzzMarkdown(f *testing.F) {
	f.Add(`<title>T</title><main><a href="a"><b>b</a><table><tr><td rowspan=2>c<td><ol start=2><li><pre>d</table><sup>2`, false)
	f.Fuzz(func(t *testing.T, source string, full bool) {
		if text, _ := convert(t, strings.ToValidUTF8(source, ""), full); !utf8.ValidString(text) || strings.Contains(text, "ann:secret") && !strings.Contains(source, "secret") {
			t.Errorf("got %q", text)
		}
	})
}
