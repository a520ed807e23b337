package pdf_test

import (
	"context"
	"fmt"
	"log"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/pdftest"
	"github.com/troupe/troupe/tool/pdf"
)

func Example() {
	reader, err := pdf.New(pdf.Config{})
	if err != nil {
		log.Fatal(err)
	}
	bill := troupe.File("bill.pdf", pdftest.New(pdftest.Text("Dear Ann,"), pdftest.Text("Total: 42")))
	fmt.Println(reader.Tools[0].Invoke(context.Background(), `{"pages": "2"}`, nil, bill).Text)
	// Output:
	// bill.pdf
	//
	// --- Page 2 of 2 ---
	// Total: 42
}
