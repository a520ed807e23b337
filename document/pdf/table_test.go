package pdf

import (
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/pdftest"
)

// grid draws rows, whose cells are parted by "|" and start at these places.
func grid(top float64, places []float64, rows ...string) (content string) {
	for i, row := range rows {
		for j, cell := range strings.Split(row, "|") {
			if cell != "" {
				content += column(places[j], top-18*float64(i), 0, cell)
			}
		}
	}
	return content
}

func TestEmptyCellsKeepTheirPlaces(t *testing.T) {
	const titles, debit, credit = "Date|Text|Debit|Credit", "1 Mar|Rent|900.00|", "2 Mar|Refund||900.00"
	const creditRead, heading = "2 Mar | Refund |  | 900.00", "A heading that is long enough to run across several of the columns of the table"
	left, toTheRight, moved := []float64{40, 120, 300, 400}, []float64{40, 120, 360, 460}, []float64{70, 150, 330, 430}
	start, footer := grid(700, left, titles, debit), grid(40, []float64{30, 410}, "The Bank|Page 1")
	for name, test := range map[string]struct {
		pages []string
		want  string // ends the last page
	}{
		"after a subheading":       {[]string{grid(700, left, titles, debit, "March", credit)}, "March\n" + creditRead},
		"after a wide heading":     {[]string{grid(700, left, titles, heading, credit)}, creditRead},
		"after a paragraph":        {[]string{grid(700, left, titles, debit, heading, heading, heading, heading, heading, credit)}, creditRead},
		"a label across two":       {[]string{grid(700, left, titles, debit, "The total of all the rows above|||5.00", credit)}, "above |  |  | 5.00\n" + creditRead},
		"an amount alone":          {[]string{grid(700, left, titles, debit, "|||5.00")}, "\n|  |  | 5.00"},
		"amounts beside titles":    {[]string{grid(700, left, titles) + grid(682, toTheRight, debit, credit)}, "Rent | 900.00 |\n" + creditRead},
		"rules beside titles":      {[]string{grid(700, []float64{70, 190, 335, 435}, titles) + "395 660 m 395 720 l S " + grid(682, []float64{40, 120, 300, 397}, "2 Mar|Refund||9")}, "Refund |  | 9"},
		"no titles":                {[]string{grid(700, left, debit, debit, credit)}, "Rent | 900.00 |\n" + creditRead},
		"an empty corner":          {[]string{grid(700, left, "|Mon|Tue|Wed", "Ann||Art|", "Bob", "Cy|||Gym")}, "| Mon | Tue | Wed\nAnn |  | Art |\nBob\nCy |  |  | Gym"},
		"on the next page":         {[]string{start + footer, grid(760, []float64{40, 250}, "Statement|Ann Lee") + grid(700, left, credit)}, "Statement | Ann Lee\n" + creditRead},
		"after a blank page":       {[]string{start, "", grid(700, left, credit)}, creditRead},
		"with other margins":       {[]string{start, grid(700, moved, credit)}, creditRead},
		"titles at a page's foot":  {[]string{grid(70, left, titles), grid(700, toTheRight, credit)}, creditRead},
		"a timetable's next page":  {[]string{grid(700, left, "Name|Mon|Tue|Wed", "Ann|Art||"), grid(700, left, "Cy|||Gym")}, "Cy |  |  | Gym"},
		"a footer is no row":       {[]string{start + footer}, "\nThe Bank | Page 1"},
		"a page number is no cell": {[]string{start + grid(40, left, "|||7")}, "\n7"},
		"a later header is no row": {[]string{start + column(40, 600, 12, strings.Split("a b c d e f g", " ")...), grid(760, left, "12|||Notes")}, "12 | Notes"},
		"a narrower table":         {[]string{start + grid(640, []float64{40, 200}, "Terms", "Name|Value", "Fee|12")}, "Terms\nName | Value\nFee | 12"},
	} {
		for _, first := range []int{1, len(test.pages)} { // a page reads the same if it is asked for alone
			var page Page
			err := With(t.Context(), pdftest.New(test.pages...), func(d *Document) (err error) {
				for number := first; number <= d.Pages && err == nil; number++ {
					page, err = d.Page(number)
				}
				return err
			})
			if err != nil || !strings.HasSuffix(page.Text, test.want) {
				t.Errorf("%s, from page %d: got %q, %v", name, first, page.Text, err)
			}
		}
	}
}
