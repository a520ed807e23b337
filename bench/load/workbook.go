package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
)

// workbook has 100,000 rows of four texts. It takes a few megabytes, but has more text than is read of a file.
func workbook(n int) file {
	const rows, columns = 100_000, 4
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	part := func(name, start string) io.Writer {
		entry, _ := archive.Create(name)
		fmt.Fprint(entry, start)
		return entry
	}
	part("_rels/.rels", `<Relationships><Relationship Id="w" Type="/officeDocument" Target="workbook.xml"/></Relationships>`)
	part("_rels/workbook.xml.rels", `<Relationships><Relationship Id="s" Type="/worksheet" Target="sheet.xml"/><Relationship Id="t" Type="/sharedStrings" Target="texts.xml"/></Relationships>`)
	part("workbook.xml", `<workbook><sheets><sheet name="Orders" r:id="s"/></sheets></workbook>`)

	texts, ids := part("texts.xml", "<sst>"), noise(n, 8*rows*columns)
	for i := range rows * columns {
		fmt.Fprintf(texts, "<si><t>%x %s</t></si>", ids[8*i:8*i+8], words(60))
	}
	fmt.Fprint(texts, "</sst>")

	sheet := part("sheet.xml", "<worksheet><sheetData>")
	for row := range rows {
		fmt.Fprint(sheet, "<row>")
		for column := range columns {
			fmt.Fprintf(sheet, `<c t="s"><v>%d</v></c>`, row*columns+column)
		}
		fmt.Fprint(sheet, "</row>")
	}
	fmt.Fprint(sheet, "</sheetData></worksheet>")
	_ = archive.Close()
	return file{"orders.xlsx", data.Bytes()}
}
