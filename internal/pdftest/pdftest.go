// Package pdftest writes small PDFs for tests.
//
//	data := pdftest.New(pdftest.Text("Hello"), pdftest.Drawing)
package pdftest

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"io"
	"strings"
)

// Drawing is a page with no text, whose lower half is black.
const Drawing = "0 0 612 396 re f"

// Scan is a picture that fills the page.
const Scan = "q 612 0 0 792 0 0 cm BI /W 2 /H 2 /BPC 8 /CS /G /F /AHx ID 20e0e020> EI Q "

// Text returns a page with these lines, which are the insides of PDF strings.
func Text(lines ...string) string {
	return "BT /F 10 Tf 12 TL 40 760 Td (" + strings.Join(lines, ") Tj T* (") + ") Tj ET"
}

// New returns a PDF with a page for each content stream.
func New(pages ...string) []byte {
	var kids, objects []string
	for i, content := range pages {
		kids = append(kids, fmt.Sprintf("%d 0 R", 3+2*i))
		objects = append(objects, Page(4+2*i, ""), Stream("", content))
	}
	tree := fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(pages), strings.Join(kids, " "))
	return File("", append([]string{tree}, objects...)...)
}

// Page returns a page object, given the number of its content and any more resources.
func Page(content int, resources string) string {
	return fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents %d 0 R"+
		"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>%s>>>>", content, resources)
}

// Stream returns a compressed stream object, with any more keys.
func Stream(keys, content string) string {
	var packed bytes.Buffer
	writer, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed) // the level is valid, and a buffer takes all
	_, _ = io.Copy(writer, strings.NewReader(content))
	_ = writer.Close()
	return fmt.Sprintf("<<%s/Filter/FlateDecode/Length %d>>\nstream\n%s\nendstream", keys, packed.Len(), packed.Bytes())
}

// File numbers objects from 2, which is the page tree, and adds keys to the trailer.
func File(trailer string, objects ...string) []byte {
	file, table := []byte("%PDF-1.7\n"), []byte("0000000000 65535 f \n")
	for i, object := range append([]string{"<</Type/Catalog/Pages 2 0 R>>"}, objects...) {
		table = fmt.Appendf(table, "%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "xref\n0 %d\n%strailer\n<</Size %[1]d/Root 1 0 R%[3]s>>\nstartxref\n%d\n%%%%EOF\n", len(objects)+2, table, trailer, len(file))
}
