package document_test

import (
	"context"
	"fmt"
	"log"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/document"
)

func ExampleRead() {
	page := `<h1>Prices</h1><table><tr><th>Item<th>Price<tr><td>Cheese<td>12.50</table><img src="cheese.png">`
	read, err := document.Read(context.Background(), troupe.File("prices.html", []byte(page)))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(read.Text)
	for _, note := range read.Notes {
		fmt.Println("Note:", note)
	}
	// Output:
	// # Prices
	//
	// | Item | Price |
	// |-|-|
	// | Cheese | 12.50 |
	//
	// [picture]
	// Note: it was read as a browser shows it, without its markup, scripts and style sheets
	// Note: its 1 picture was not read
}
