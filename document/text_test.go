package document_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/troupe/troupe"
)

func TestTextReadsTheSameHoweverItWasSaved(t *testing.T) {
	for _, separator := range []string{";", ",", "\t", "|"} {
		want := "BMW prices\n\nWare" + separator + "Preis\nKäse" + separator + "\"12,50 €\"\n"
		for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
			saved := strings.ReplaceAll(want, "\n", lineEnd)
			utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(saved)
			for name, data := range map[string]string{"a.csv": saved, "A.CSV": "\ufeff" + saved, "a.xls": utf16, "a": saved} {
				check(t, troupe.File(name, []byte(data)), want)
			}
		}
	}
}

func TestDoubtsAboutTextAreNoted(t *testing.T) {
	check(t, troupe.File("excel.csv", []byte("K\xe4se;12,50 \x80\r\n")), "Käse;12,50 €\n", "a guess")
	check(t, troupe.Part{MediaType: "text/csv; charset=koi8-r", Data: []byte("\xd3\xd9\xd2")}, "сыр")
	check(t, troupe.File("nul.csv", []byte("id,name\n1,An\x00n\n")), "id,name\n1,Ann\n", "NUL")
	check(t, troupe.File("empty.xlsx", nil), "", "empty")
	check(t, troupe.File("a.rtf", []byte(`{\rtf1 Hi}`)), `{\rtf1 Hi}`, "RTF")
}

func TestAFilesOwnDeclarationOfItsCharsetIsUsed(t *testing.T) {
	const xml = `<?xml version="1.0" encoding="koi8-r"?>`
	check(t, troupe.File("a.xml", []byte(xml+"<a>\xd3\xd9\xd2</a>")), xml+"<a>сыр</a>")
	check(t, troupe.File("saved again.xml", []byte(xml+"<a>сыр</a>")), xml+"<a>сыр</a>")
	check(t, troupe.Part{MediaType: "application/xml; charset=windows-1251", Data: []byte(xml + "\xf1\xfb\xf0")}, xml+"сыр")
	check(t, troupe.File("late.html", []byte("<!--"+strings.Repeat(" ", 2000)+"--><meta charset=koi8-r>\xd3\xd9\xd2")), "сыр", asShown)
	check(t, troupe.File("a.html", []byte("<meta charset=ISO-2022-JP>\x1b$B$\"\x1b(B")), "あ", asShown)
}

const asShown = "as a browser shows it"

func TestWhatCountsAsHTML(t *testing.T) {
	for _, file := range []troupe.Part{
		{Name: "A.HTM", Data: []byte("<b>сыр</b>")},
		{MediaType: "Text/HTML; charset=utf-8", Data: []byte("<b>сыр</b>")},
		{Name: "export.XLS", Data: []byte("\ufeff\n<DIV>сыр</DIV>")},
		{Name: "download", Data: []byte("<!DOCTYPE html><meta charset=koi8-r>\xd3\xd9\xd2")},
	} {
		check(t, file, "сыр", asShown)
	}
	check(t, troupe.File("README.md", []byte("<p align=center>Hi</p>\n\n# A")), "<p align=center>Hi</p>\n\n# A")
	check(t, troupe.File("page.php", []byte("<html><?php f() ?>")), "<html><?php f() ?>")
}

var pages = []struct {
	source, text string
	notes        []string
}{
	{
		`<title>T</title><style>p{}</style><script>a="<p>x"</script><nav><a href="https://example.com/">Home</a> <a href="javascript:x">b</a></nav><!-- c -->
		<H2>Hi  <b>th</b>ere</H2><p>1 &lt; 2&nbsp;€<br>10<sup>2</sup> <s>old price</s><p>next</p><aside>side</aside></body><footer>foot</footer>`,
		"Title: T\n\nHome (https://example.com/) b\n\n## Hi there\n\n1 < 2 €\n10^2 ~~old price~~\n\nnext\n\nside\n\nfoot", []string{asShown},
	},
	{`<ol start=3 type=a><li><p>x</p><ul><li>y<li>z</ul><li value=9>w</ol><pre>a` + "\n" + `  b</pre>`, "c. x\n  - y\n  - z\ni. w\n\n```\na\n  b\n```", []string{asShown}},
	{
		`<table><caption>C</caption><tr><th colspan=2>A<th>B|<tr><td rowspan=2>1<td><td rowspan=2>3<tr><td><table><tr><td>x<td>y</table><tr><td><font>4</td><td>5</table>end`,
		"C\n| A | ← | B\\| |\n|-|-|-|\n| 1 | | 3 |\n| ↑ | x; y | ↑ |\n| 4 | 5 |\n\nend", []string{asShown},
	},
	{`<table><tr><td><p>Dear Ann<table><tr><td>a<td>1</table></table>`, "Dear Ann\n\n| a | 1 |\n|-|-|", []string{asShown}},
	{
		`<body hidden><p hidden>a<p>b<span style="color:red; DISPLAY : none"><span>c</span>d</span><template>e</template><noscript>f</noscript><ul><li hidden>g<li>h</ul>`,
		"b\n\n- h", []string{"hidden text", asShown},
	},
	{
		`<input type=checkbox checked>Yes<input value=Ann><input type=hidden value=token><select><option>a<option selected>b</select><img alt="A cat"><img alt="">
		<svg><style/><text>42</text></svg><textarea>x <y></textarea><math><msup><mi>x</mi><mn>2</mn></msup></math>`,
		"☒ Yes Ann b [picture: A cat]\n42\nx <y>\nx^2", []string{asShown, "1 picture"},
	},
	{strings.Repeat("<font>", 1000) + strings.Repeat("<div>", 1000) + "<table><td>a<td>b", "| a | b |\n|-|-|", []string{asShown}},
	{`<table><td><s>old</s><td><s>older</s></table>`, "| ~~old~~ | ~~older~~ |\n|-|-|", []string{asShown}},
	{`<div id=app></div><script>render()</script>`, "", []string{asShown, "no text"}},
}

func TestPages(t *testing.T) {
	for _, page := range pages {
		check(t, troupe.File("a.html", []byte(page.source)), page.text, page.notes...)
	}
}
