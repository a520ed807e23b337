package document_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/troupe/troupe"
)

func styled(properties, text string) string {
	return "<w:p><w:pPr>" + properties + "</w:pPr>" + run(text) + "</w:p>"
}

func listed(list, level int, text string) string {
	return styled(fmt.Sprintf(`<w:numPr><w:ilvl w:val="%d"/><w:numId w:val="%d"/></w:numPr>`, level, list), text)
}

func level(n int, format, label string) string {
	return fmt.Sprintf(`<w:lvl w:ilvl="%d"><w:start w:val="1"/><w:numFmt w:val=%q/><w:lvlText w:val=%q/></w:lvl>`, n, format, label)
}

func cell(properties, content string) string {
	return "<w:tc><w:tcPr>" + properties + "</w:tcPr>" + content + "</w:tc>"
}

func field(code, result string) string {
	return `<w:r><w:fldChar w:fldCharType="begin"/><w:instrText>` + code + `</w:instrText><w:fldChar w:fldCharType="separate"/></w:r>` + result + `<w:r><w:fldChar w:fldCharType="end"/></w:r>`
}

var (
	numbering = `<w:numbering><w:abstractNum w:abstractNumId="0">` + level(0, "decimal", "%1.") + level(1, "lowerLetter", "%1(%2)") + level(2, "bullet", "\uf0b7") + `</w:abstractNum>
		<w:abstractNum w:abstractNumId="1">` + level(0, "upperRoman", "Article %1") + `</w:abstractNum>
		<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num><w:num w:numId="3"><w:abstractNumId w:val="1"/></w:num>
		<w:num w:numId="2"><w:abstractNumId w:val="0"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride></w:num></w:numbering>`
	chart = `<c:chartSpace><c:chart><c:title>` + textBody("Sales") + `</c:title><c:ser><c:tx><c:v>2024</c:v></c:tx>
		<c:cat><c:pt idx="0"><c:v>Q1</c:v></c:pt><c:pt idx="1"><c:v>Q2</c:v></c:pt><c:pt idx="2"><c:v>Q3</c:v></c:pt></c:cat>
		<c:val><c:formatCode>0%</c:formatCode><c:pt idx="0"><c:v>0.5</c:v></c:pt><c:pt idx="2"><c:v>0.25</c:v></c:pt></c:val></c:ser></c:chart></c:chartSpace>`
	textBox = `<w:txbxContent>` + paragraph("In the box") + `</w:txbxContent>`
)

var documents = []sample{
	{
		"headings go by a style's name and parents, and have their numbers",
		docx(styled(`<w:pStyle w:val="berschrift2"/>`, "Ziel")+styled(`<w:pStyle w:val="Mine"/>`, "Scope")+styled(`<w:pStyle w:val="Mine"/>`, "Term")+
			styled(`<w:pStyle w:val="Loop"/><w:outlineLvl w:val="9"/>`, "Body"), "s styles styles.xml", "n numbering numbering.xml").with(parts{
			"word/numbering.xml": numbering,
			"word/styles.xml": `<w:styles><w:style w:styleId="berschrift2"><w:name w:val="heading 2"/></w:style><w:style w:styleId="Loop"><w:basedOn w:val="Loop"/></w:style>
				<w:style w:styleId="Mine"><w:basedOn w:val="berschrift2"/><w:pPr><w:numPr><w:numId w:val="3"/></w:numPr></w:pPr></w:style></w:styles>`,
		}),
		"## Ziel\n\n## Article I Scope\n\n## Article II Term\n\nBody", nil,
	},
	{
		"lists count, nest, go on and restart",
		docx(listed(1, 0, "a")+listed(1, 1, "b")+listed(1, 1, "c")+listed(1, 2, "d")+listed(0, 0, "between")+listed(1, 0, "e")+listed(1, 1, "f")+
			`<w:p><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr><w:rPr><w:del/></w:rPr></w:pPr></w:p>`+listed(1, 0, "g")+listed(2, 0, "h")+listed(2, 0, "i"),
			"n numbering numbering.xml").with(parts{"word/numbering.xml": numbering}),
		"1. a\n  1(a) b\n  1(b) c\n    - d\n\nbetween\n\n2. e\n  2(a) f\n3. g\n7. h\n8. i", nil,
	},
	{
		"tables are merged and nested",
		docx(`<w:tbl><w:tr>` + cell(`<w:gridSpan w:val="2"/>`, paragraph("A|B")) + cell(`<w:vMerge w:val="restart"/>`, paragraph("C")) + `</w:tr>
			<w:sdt><w:sdtContent><w:tr><w:trPr><w:gridBefore w:val="1"/></w:trPr>` +
			cell("", paragraph("x")+`<w:tbl><w:tr>`+cell("", paragraph("1"))+cell("", paragraph("2"))+`</w:tr></w:tbl>`) + cell(`<w:vMerge/>`, "<w:p/>") +
			`</w:tr></w:sdtContent></w:sdt></w:tbl>` + paragraph("After")),
		"| A\\|B | ← | C |\n|-|-|-|\n| | x<br>1; 2 | ↑ |\n\nAfter", nil,
	},
	{
		"headers and footers appear once, if a page shows them",
		docx(`<w:p><w:pPr><w:sectPr><w:headerReference w:type="default" r:id="h"/></w:sectPr></w:pPr>`+run("Body")+`</w:p><w:sectPr><w:headerReference w:type="default" r:id="h"/>
			<w:headerReference w:type="first" r:id="x"/><w:headerReference w:type="even" r:id="x"/><w:footerReference w:type="default" r:id="f"/></w:sectPr>`,
			"h header h.xml", "x header x.xml", "f footer f.xml").with(parts{
			"word/h.xml": `<w:hdr><w:p><w:r><w:pict><v:shape><v:textpath string="DRAFT"/></v:shape></w:pict></w:r></w:p></w:hdr>`,
			"word/x.xml": "<w:hdr>" + paragraph("Unused") + "</w:hdr>", "word/f.xml": "<w:ftr>" + paragraph("ACME") + "</w:ftr>",
		}),
		"Header: DRAFT\n\nBody\n\nFooter: ACME", nil,
	},
	{
		"notes and comments are marked in the text",
		docx(`<w:p>`+run("Fee")+`<w:r><w:footnoteReference w:id="5"/><w:endnoteReference w:id="5"/><w:commentReference w:id="0"/></w:r></w:p>`,
			"f footnotes f.xml", "e endnotes e.xml", "c comments c.xml").with(parts{
			"word/f.xml": `<w:footnotes><w:footnote w:id="4">` + paragraph("Deleted") + `</w:footnote><w:footnote w:id="5">` + paragraph("Net") + `</w:footnote></w:footnotes>`,
			"word/e.xml": `<w:endnotes><w:endnote w:id="5">` + paragraph("Ibid.") + `</w:endnote></w:endnotes>`,
			"word/c.xml": `<w:comments><w:comment w:id="0" w:author="Ann">` + paragraph("Why?") + `</w:comment></w:comments>`,
		}),
		"Fee[^1][^endnote1][^comment1]\n\n[^1]: Net\n\n[^endnote1]: Ibid.\n\n[^comment1]: (Ann) Why?", nil,
	},
	{
		"a text box appears once, after its sentence",
		docx(`<w:p>` + run("One ") + `<w:r><mc:AlternateContent><mc:Choice><w:drawing>` + textBox + `</w:drawing></mc:Choice><mc:Fallback><w:pict>` + textBox +
			`</w:pict></mc:Fallback></mc:AlternateContent></w:r>` + run("sentence") + `</w:p>`),
		"One sentence\n\nIn the box", nil,
	},
	{
		"fields show their results, and links their addresses",
		docx(`<w:sdt><w:sdtContent><w:p><w:hyperlink r:id="l">`+run("site")+`</w:hyperlink><w:smartTag>`+run(", ")+`</w:smartTag>`+field(`HYPERLINK "https://example.com/b" \o "tip"`, run("other"))+
			`<w:r><w:tab/></w:r>`+field(`IF </w:instrText></w:r>`+field("MERGEFIELD sex", run("f"))+`<w:r><w:instrText> = "f" "Ms" "Mr"`, run("Ms"))+
			`<w:r><w:br/></w:r><w:sdt><w:sdtContent>`+field(`HYPERLINK \l "_Toc1"`, run("Lee"))+`</w:sdtContent></w:sdt></w:p></w:sdtContent></w:sdt>`, "l hyperlink https://example.com/a"),
		"site (https://example.com/a), other (https://example.com/b)\tMs\nLee", nil,
	},
	{
		"tracked changes are accepted, and hidden text is left out",
		docx(`<w:p>` + run("Pay in ") + `<w:del><w:r><w:delText>30</w:delText></w:r></w:del><w:ins>` + run("60") + `</w:ins><w:moveFrom>` + run("moved") + `</w:moveFrom>
			<w:r><w:rPr><w:vanish/></w:rPr><w:t>secret</w:t></w:r><w:r><w:rPr><w:vanish w:val="0"/></w:rPr><w:t> days</w:t></w:r></w:p>
			<w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>` + run("Two ") + `</w:p>` + paragraph("joined") + `
			<w:tbl><w:tr><w:trPr><w:del/></w:trPr>` + cell("", paragraph("gone")) + `</w:tr></w:tbl>`),
		"Pay in 60 days\n\nTwo joined", []string{"tracked changes", "hidden text"},
	},
	{
		"check boxes, symbols and marks that change the meaning",
		docx(`<w:p><w:r><w:fldChar w:fldCharType="begin"><w:ffData><w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox></w:ffData></w:fldChar><w:fldChar w:fldCharType="end"/>
			<w:fldChar w:fldCharType="begin"><w:ffData><w:ddList><w:result w:val="1"/><w:listEntry w:val="No"/><w:listEntry w:val="Yes"/></w:ddList></w:ffData></w:fldChar><w:fldChar w:fldCharType="end"/>
			<w:sym w:font="Wingdings" w:char="F0A8"/><w:sym w:font="Webdings" w:char="F021"/></w:r><w:r><w:rPr><w:rFonts w:ascii="Symbol"/></w:rPr><w:t> £5 m</w:t></w:r>` + run("g/m") +
			`<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>3</w:t></w:r><w:r><w:rPr><w:strike/></w:rPr><w:t>ol</w:t><w:t>d</w:t></w:r></w:p>`),
		"☒Yes☐\ufffd ≤5 μg/m^3~~old~~", []string{"1 symbol"},
	},
	{
		"equations keep their structure",
		docx(`<w:p><m:oMath><m:f><m:num>` + run("a+b") + `</m:num><m:den><m:rad><m:deg/><m:e><m:sSup><m:e><m:d><m:e>` + run("x-1") + `</m:e></m:d></m:e><m:sup>` + run("2") +
			`</m:sup></m:sSup></m:e></m:rad></m:den></m:f>` + run("=") + `<m:nary><m:naryPr><m:chr m:val="∑"/></m:naryPr><m:sub>` + run("i") + `</m:sub><m:sup/><m:e>` + run("y") + `</m:e></m:nary></m:oMath></w:p>`),
		"(a+b)/(√((x-1)^2))=∑_i y", nil,
	},
	{
		"charts and SmartArt are read, and pictures and embedded files are noted",
		docx(`<w:p><w:r><w:drawing><c:chart r:id="c"/></w:drawing><w:drawing><dgm:relIds r:dm="d"/></w:drawing>
			<w:drawing><wp:inline><wp:docPr descr="A cat"/><a:graphic><pic:pic/></a:graphic></wp:inline></w:drawing>
			<w:object><v:shape><v:imagedata r:id="i"/></v:shape><o:OLEObject/></w:object></w:r></w:p><w:altChunk r:id="x"/>`, "c chart chart.xml", "d diagramData d.xml").with(parts{
			"word/chart.xml": chart,
			"word/d.xml": `<dataModel><pt modelId="0"/><pt modelId="2"><t>` + textBody("Clerk") + `</t></pt><pt modelId="1"><t>` + textBody("Chief") + `</t></pt>
				<cxn srcId="0" destId="1"/><cxn srcId="1" destId="2"/><cxn srcId="2" destId="1"/></dataModel>`,
		}),
		"Chart: Sales\n\n- 2024: Q1 = 50%; Q3 = 25%\n\n- Chief\n  - Clerk\n\n[picture: A cat]\n\n[embedded file]\n\n[embedded file]",
		[]string{"2 embedded files", "1 picture"},
	},
	{
		"struck paragraphs stay apart",
		docx(strings.Repeat(`<w:p><w:r><w:rPr><w:strike/></w:rPr><w:t>été</w:t></w:r></w:p>`, 2)),
		"~~été~~\n\n~~été~~", nil,
	},
	{"no text", docx("<w:p/>"), "", []string{"no text"}},
	{
		"ODT",
		odf(`<style name="off"><text-properties display="none"/></style><list-style name="L"><number level="1" num-format="1" num-suffix="." start-value="3"/><bullet level="2"/></list-style>`,
			`<text><tracked-changes><changed-region><deletion><p>gone</p></deletion></changed-region></tracked-changes><h outline-level="2">Plan</h>
			<p>a<s c="2"/>b<span style-name="off">secret</span><note><note-citation>1</note-citation><note-body><p>Net</p></note-body></note><frame><image/><desc>A cat</desc></frame></p>
			<list style-name="L"><list-item><p>c</p><list><list-item><p>d</p></list-item></list></list-item><list-item><p>e</p></list-item></list>
			<table><table-row><table-cell number-columns-spanned="2"><p>f</p></table-cell><covered-table-cell/></table-row></table></text>`),
		"## Plan\n\na  b[^1]\n\n[^1]: Net\n\n[picture: A cat]\n\n3. c\n  - d\n4. e\n\n| f | ← |\n|-|-|", []string{"tracked changes", "hidden text", "1 picture"},
	},
}

func TestDocuments(t *testing.T) { checkAll(t, documents) }

func TestEveryWayOfPackingReadsTheSame(t *testing.T) {
	file := docx(paragraph("Käse"))
	main := file["word/document.xml"]
	utf16, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(main, "?>", ` encoding="UTF-16"?>`, 1))
	for name, variant := range map[string]parts{
		"strict.docx":   file.with(parts{"_rels/.rels": strings.ReplaceAll(file["_rels/.rels"], "schemas.openxmlformats.org/officeDocument/2006", "purl.oclc.org/ooxml/officeDocument")}),
		"marked.dotx":   file.with(parts{"word/document.xml": "\ufeff" + main}),
		"utf16.DOCM":    file.with(parts{"word/document.xml": utf16}),
		"prefix.pdf":    file.with(parts{"word/document.xml": strings.ReplaceAll(main, "w:", "ns0:")}),
		"indented.zip":  file.with(parts{"word/document.xml": strings.ReplaceAll(main, "><", ">\r\n  <")}),
		"renamed.xlsx":  {"_rels/.rels": relations("r1 officeDocument /word/my%20document2.xml"), `Word\My Document2.xml`: main},
		"dangling.docx": docx(paragraph("Käse"), "s styles NULL", "f footnotes gone.xml"),
	} {
		check(t, troupe.File(name, variant.zip()), "Käse")
	}
}
