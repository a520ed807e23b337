package document_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/troupe/troupe"
)

func TestRaisedAndLoweredTextNeverJoinsANumber(t *testing.T) {
	// A piece that starts with ^ is raised, and one with _ is lowered.
	const pieces, want = "10|^1|^2| 101|_2| log|_2|8 2|^n| 1|^st| H|_2|O", "10^12 101_2 log2 8 2^n 1st H2O"
	runs := func(form, level, up, down string) (all string) {
		for piece := range strings.SplitSeq(pieces, "|") {
			position := level
			switch piece[0] {
			case '^':
				position = up
			case '_':
				position = down
			}
			all += fmt.Sprintf(form, position, strings.TrimLeft(piece, "^_"))
		}
		return all
	}
	excel := runs(`<r><rPr><vertAlign val=%q/></rPr><t>%s</t></r>`, "baseline", "superscript", "subscript")
	checkAll(t, []sample{
		{"DOCX", docx("<w:p>" + excel + "</w:p>"), want, nil},
		{"DOCX, by points", docx("<w:p>" + runs(`<r><rPr><position val=%q/></rPr><t>%s</t></r>`, "1", "8", "-6") + "</w:p>"), want, nil},
		{"XLSX", xlsx(`<sheetData><row><c t="inlineStr"><is>` + excel + `</is></c></row></sheetData>`), "# Sheet: S\n\n| | A |\n|-|-|\n| 1 | " + want + " |", nil},
		{"PPTX", pptx("<sp><txBody><p>" + runs(`<r><rPr baseline=%q/><t>%s</t></r>`, "0", "30%", "-25000") + "</p></txBody></sp>"), "# Slide 1\n\n" + want, nil},
		{"ODT", odf(`<style name="u"><text-properties text-position="super 58%"/></style><style name="d"><text-properties text-position="-33% 58%"/></style>
			<style name="l"><text-properties text-position="0% 100%"/></style>`, "<text><p>"+runs(`<span style-name=%q>%s</span>`, "l", "u", "d")+"</p></text>"), want, nil},
	})
	check(t, troupe.File("a.html", []byte(runs("<%s>%s</%[1]s>", "b", "sup", "sub"))), want, asShown)
	check(t, troupe.File("a.html", []byte(runs(`<span style="vertical-align:%s">%s</span>`, "baseline", "super", "sub"))), want, asShown)
}

func TestWhatAStyleSetsApartStaysApart(t *testing.T) {
	for source, want := range map[string]string{
		`<div style="display:flex"><span>12</span><span>34</span>56</div>`:         "12 34 56",
		`<p style="DISPLAY: inline-grid"><b>a</b><b>b<i>c</i></b>`:                 "a bc",
		`1<span style="float:right">2</span>3<i style="margin-left:.5em">4</i>`:    "1 2 3 4",
		`<span class=c>Total 5</span><span class=c>10 it</span><b class=c>ems</b>`: "Total 5 10 items",
		`<b>1</b><i style="margin-left:0">2</i><span class=c>.50</span>`:           "12.50",
		`<span style="text-decoration: line-through">500</span><span>400</span>`:   "~~500~~400",
	} {
		check(t, troupe.File("a.html", []byte(source)), want, asShown)
	}
}

func TestASheetsMarginsAndSymbolsAreRead(t *testing.T) {
	const table = "| | A |\n|-|-|\n| 1 | ✓ |"
	fonts := parts{"xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode='"ü";;"û"'/></numFmts><fonts><font><name val="Wingdings"/></font><font/></fonts>
		<cellXfs><xf/><xf numFmtId="164"/><xf fontId="1"/></cellXfs></styleSheet>`}
	checkAll(t, []sample{
		{
			"XLSX margins",
			xlsx(`<sheetData><row>` + textCell("A1", "ü") + `</row></sheetData><headerFooter differentFirst="1"><oddHeader>&amp;C&amp;"Arial,Bold"&amp;14&amp;KFF0000DRAFT</oddHeader>
				<oddFooter>&amp;LR&amp;&amp;D&amp;R&amp;P/&amp;N</oddFooter><evenHeader>Unused</evenHeader><firstHeader>&amp;L&amp;G</firstHeader></headerFooter>`).with(fonts),
			"# Sheet: S\n\nHeader: DRAFT\n\nHeader: [picture]\n\n" + table + "\n\nFooter: R&D | [page]/[pages]", []string{"1 picture"},
		},
		{
			"XLSX symbols",
			xlsx(`<sheetData><row><c s="1"><v>0</v></c><c t="inlineStr"><is><r><t>ü</t></r><r><rPr><rFont val="Arial"/></rPr><t> für</t></r></is></c>
				<c s="2" t="inlineStr"><is><r><t>für </t></r><r><rPr><rFont val="Webdings"/></rPr><t>r</t></r></is></c></row></sheetData>`).with(fonts),
			"# Sheet: S\n\n| | A | B | C |\n|-|-|-|-|\n| 1 | ✗ | ✓ für | für ✗ |", nil,
		},
		{
			"ODS",
			odf(`<style name="t" master-page-name="M"/><style name="c"><text-properties font-name="Wingdings"/></style>`,
				`<spreadsheet><table name="S" style-name="t"><table-row><table-cell style-name="c"><p>ü</p></table-cell></table-row></table></spreadsheet>`).with(parts{
				"styles.xml": `<s><master-styles><master-page name="M"><footer><p>Net</p></footer></master-page><master-page name="N"><header><p>Unused</p></header></master-page></master-styles></s>`,
			}),
			"# Sheet: S\n\n" + table + "\n\nFooter: Net", nil,
		},
		{"PPTX", pptx(`<sp><txBody><p><r><rPr><latin typeface="Wingdings"/></rPr><t>ü</t></r></p></txBody></sp>`), "# Slide 1\n\n✓", nil},
	})
}
