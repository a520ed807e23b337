package document_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/document"
)

// parts are the files of an archive, by name.
type parts map[string]string

func (p parts) with(more parts) parts {
	all := maps.Clone(p)
	maps.Copy(all, more)
	return all
}

func (p parts) zip() []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(p)) {
		entry, _ := archive.Create(name)
		_, _ = io.WriteString(entry, p[name])
	}
	_ = archive.Close()
	return data.Bytes()
}

// relations lists relationships, each given as "id kind target".
func relations(all ...string) string {
	var list strings.Builder
	for _, one := range all {
		words := strings.Fields(one)
		fmt.Fprintf(&list, `<Relationship Id=%q Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/%s" Target=%q/>`, words[0], words[1], words[2])
	}
	return "<Relationships>" + list.String() + "</Relationships>"
}

func docx(body string, related ...string) parts {
	return parts{
		"_rels/.rels":                  relations("r1 officeDocument word/document.xml"),
		"word/_rels/document.xml.rels": relations(related...),
		"word/document.xml":            `<?xml version="1.0"?><w:document><w:body>` + body + `</w:body></w:document>`,
	}
}

func run(text string) string       { return "<w:r><w:t>" + text + "</w:t></w:r>" }
func paragraph(text string) string { return "<w:p>" + run(text) + "</w:p>" }

func xlsx(sheet string) parts {
	return parts{
		"_rels/.rels":                relations("r1 officeDocument xl/workbook.xml"),
		"xl/_rels/workbook.xml.rels": relations("r1 worksheet worksheets/a.xml", "r2 worksheet /xl/worksheets/b.xml", "r3 styles styles.xml", "r4 sharedStrings strings.xml"),
		"xl/workbook.xml":            `<workbook><sheets><sheet name="S" sheetId="1" r:id="r1"/></sheets></workbook>`,
		"xl/worksheets/a.xml":        "<worksheet>" + sheet + "</worksheet>",
		"xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="#,##0.00\ [$€-407]"/><numFmt numFmtId="165" formatCode=";;;"/></numFmts>
			<fonts><font/><font><strike/></font></fonts><cellStyleXfs><xf numFmtId="9"/></cellStyleXfs>
			<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="10"/><xf numFmtId="164"/><xf numFmtId="165"/><xf fontId="1"/></cellXfs></styleSheet>`,
	}
}

func textCell(place, text string) string {
	return `<c r="` + place + `" t="inlineStr"><is><t>` + text + `</t></is></c>`
}

// pptx makes a presentation whose slides' files are numbered backwards.
func pptx(slides ...string) parts {
	files := parts{"_rels/.rels": relations("r1 officeDocument ppt/presentation.xml")}
	var ids string
	var related []string
	for i, shapes := range slides {
		name := fmt.Sprintf("slides/slide%d.xml", len(slides)-i)
		ids, related = ids+fmt.Sprintf(`<p:sldId id="%d" r:id="r%d"/>`, 256+i, i), append(related, fmt.Sprintf("r%d slide %s", i, name))
		files["ppt/"+name] = slide(shapes)
	}
	files["ppt/presentation.xml"], files["ppt/_rels/presentation.xml.rels"] = "<p:presentation><p:sldIdLst>"+ids+"</p:sldIdLst></p:presentation>", relations(related...)
	return files
}

func slide(shapes string) string {
	return "<p:sld><p:cSld><p:spTree>" + shapes + "</p:spTree></p:cSld></p:sld>"
}

func frame(x, y int) string {
	return fmt.Sprintf(`<a:xfrm><a:off x="%d" y="%d"/><a:ext cx="100" cy="100"/></a:xfrm>`, x, y)
}

// shape makes one with a placeholder's attributes and a frame, either of which may be empty.
func shape(placeholder, frame string, lines ...string) string {
	if placeholder != "" {
		placeholder = "<p:ph " + placeholder + "/>"
	}
	return "<p:sp><p:nvSpPr><p:cNvPr/><p:nvPr>" + placeholder + "</p:nvPr></p:nvSpPr><p:spPr>" + frame + "</p:spPr>" + textBody(lines...) + "</p:sp>"
}

func textBody(lines ...string) string {
	return "<a:txBody><a:p><a:r><a:t>" + strings.Join(lines, "</a:t></a:r></a:p><a:p><a:r><a:t>") + "</a:t></a:r></a:p></a:txBody>"
}

func odf(styles, body string) parts {
	return parts{
		"META-INF/manifest.xml": "<manifest/>",
		"content.xml":           "<document-content><automatic-styles>" + styles + "</automatic-styles><body>" + body + "</body></document-content>",
	}
}

// A sample is a file with its text, and a part of each of its notes.
type sample struct {
	name  string
	file  parts
	text  string
	notes []string
}

func checkAll(t *testing.T, samples []sample) {
	for _, s := range samples {
		t.Run(s.name, func(t *testing.T) { check(t, troupe.Part{Data: s.file.zip()}, s.text, s.notes...) })
	}
}

func check(t *testing.T, file troupe.Part, text string, notes ...string) {
	t.Helper()
	got, err := document.Read(t.Context(), file)
	if err != nil {
		t.Fatalf("%s: %v", file.Name, err)
	}
	if diff := cmp.Diff(text, got.Text); diff != "" {
		t.Errorf("%s: got\n%s\n(-want +got):\n%s", file.Name, got.Text, diff)
	}
	if !slices.EqualFunc(got.Notes, notes, strings.Contains) {
		t.Errorf("%s: the notes are %q, want %q", file.Name, got.Notes, notes)
	}
}
