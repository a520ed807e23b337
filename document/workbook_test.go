package document_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/document"
)

const (
	oneColumn  = "# Sheet: S\n\n| | A |\n|-|-|\n"
	twoColumns = "# Sheet: S\n\n| | A | B |\n|-|-|-|\n"
)

// column makes a sheet with one cell in each row.
func column(cells ...string) parts {
	return xlsx("<sheetData><row>" + strings.Join(cells, "</row><row>") + "</row></sheetData>")
}

var workbooks = []sample{
	{
		"values are as they are shown",
		column(`<c s="1"><v>45352</v></c>`, `<c s="2"><v>0.125</v></c>`, `<c s="3"><v>1234.5</v></c>`, `<c><v>0.30000000000000004</v></c>`,
			`<c><v>4.006381333931E+12</v></c>`, `<c t="b"><v>0</v></c>`, `<c t="e"><f>1/0</f><v>#DIV/0!</v></c>`, `<c t="d"><v>2024-03-01T09:30:00Z</v></c>`,
			`<c s="5"><v>7</v></c>`, `<c s="99"><v>8</v></c>`, `<c s="1"/>`, `<c s="4"><v>9</v></c>`),
		oneColumn + "| 1 | 2024-03-01 |\n| 2 | 12.50% |\n| 3 | 1,234.50 € |\n| 4 | 0.3 |\n| 5 | 4006381333931 |\n| 6 | FALSE |\n| 7 | #DIV/0! |\n" +
			"| 8 | 2024-03-01 09:30:00 |\n| 9 | ~~7~~ |\n| 10 | 8 |",
		[]string{"1 hidden cell"},
	},
	{
		"dates count from 1904",
		column(`<c s="1"><v>43890</v></c>`).with(parts{"xl/workbook.xml": `<workbook><workbookPr date1904="true"/><sheets><sheet name="S" r:id="r1"/></sheets></workbook>`}),
		oneColumn + "| 1 | 2024-03-01 |", nil,
	},
	{
		"strings stay on their row's line",
		column(`<c t="s"><v>1</v></c>`, `<c t="s" s="1"><v>0</v></c>`, textCell("A3", "a|b_x000D_\nc_x000C__x005F_x0041__xD83D__xDE00_")).with(parts{
			"xl/strings.xml": `<sst><si><t>007</t></si><si><r><t>東</t></r><r><rPr><b/></rPr><t>京</t></r><rPh><t>トウキョウ</t></rPh></si></sst>`,
		}),
		oneColumn + "| 1 | 東京 |\n| 2 | 007 |\n| 3 | a\\|b<br>c<br>_x0041_😀 |", nil,
	},
	{
		"formulas give their saved results",
		column(`<c><f>1-1</f><v>0</v></c>`, `<c t="str"><f>"a"</f><v>a</v></c>`, `<c t="str"><f>""</f><v></v></c>`),
		oneColumn + "| 1 | 0 |\n| 2 | a |", nil,
	},
	{
		"formulas with no result, or a library's zero, are read as formulas",
		column(`<c><f t="shared" si="0">B1*2</f></c>`, `<c><f t="shared" si="0"/><v/></c>`, `<c><f>SUM(A1:A2)</f><v>0</v></c>`).with(parts{
			"xl/workbook.xml": `<workbook><sheets><sheet name="S" r:id="r1"/></sheets><calcPr fullCalcOnLoad="1"/></workbook>`,
		}),
		oneColumn + "| 1 | =B1*2 |\n| 2 | =(the formula of A1, filled to here) |\n| 3 | =SUM(A1:A2) |", []string{"no saved result"},
	},
	{
		"titles, gaps and far cells keep their places",
		xlsx(`<dimension ref="A1:XFD1048576"/><sheetData><row r="2">` + textCell("B2", "Title") + `</row><row r="4">` + textCell("B4", "x") + textCell("d4", "y") +
			`</row><row r="5">` + textCell("D5", "1") + `</row><row r="1048576">` + textCell("XFD1048576", "far") + `</row></sheetData>`),
		"# Sheet: S\n\n| | B | D | XFD |\n|-|-|-|-|\n| 2 | Title |\n| 4 | x | y |\n| 5 | | 1 |\n| 1048576 | | | far |", nil,
	},
	{
		"a merged value appears once, also when its first row is filtered out",
		xlsx(`<sheetData><row>` + textCell("A1", "Top") + textCell("B1", "covered") + `</row><row hidden="1">` + textCell("A2", "North") + textCell("B2", "1") +
			`</row><row>` + textCell("B3", "2") + `</row><row>` + textCell("B4", "3") + `</row><row>` + textCell("B5", "4") + `</row></sheetData>
			<mergeCells><mergeCell ref="A2:A4"/><mergeCell ref="A1:XFD1"/></mergeCells>`),
		twoColumns + "| 1 | Top | ← |\n| 3 | North | 2 |\n| 4 | ↑ | 3 |\n| 5 | | 4 |", []string{"1 hidden row"},
	},
	{
		"sheets are pages, and what is hidden is named",
		xlsx(`<cols><col min="2" max="16384" hidden="1"/></cols><sheetData><row>` + textCell("A1", "a") + textCell("B1", "cost") + `</row></sheetData>`).with(parts{
			"xl/workbook.xml":     `<workbook><sheets><sheet name="S" r:id="r1"/><sheet name="Pay" state="veryHidden" r:id="r1"/><sheet name="T" r:id="r2"/></sheets></workbook>`,
			"xl/worksheets/b.xml": `<x:worksheet><x:sheetData><x:row><x:c><x:v>1</x:v></x:c></x:row></x:sheetData></x:worksheet>`,
		}),
		oneColumn + "| 1 | a |\n\f# Sheet: T\n\n| | A |\n|-|-|\n| 1 | 1 |", []string{`hidden sheet "Pay"`, "1 hidden column"},
	},
	{
		"links, comments and drawings",
		xlsx(`<sheetData><row>` + textCell("A1", "site") + `</row></sheetData><hyperlinks><hyperlink ref="A1" r:id="h"/></hyperlinks>`).with(parts{
			"xl/worksheets/_rels/a.xml.rels": relations("h hyperlink https://example.com/a", "c comments ../c.xml", "t threadedComment ../t.xml", "d drawing ../d.xml", "f ctrlProp ../f.xml"),
			"xl/c.xml":                       `<comments><comment ref="A1"><text><t>[Threaded comment] Why?</t></text></comment><comment ref="B2"><text><r><t>Check</t></r></text></comment></comments>`,
			"xl/t.xml":                       `<all><threadedComment ref="A1"><text>Why?</text></threadedComment></all>`,
			"xl/d.xml":                       `<wsDr><anchor><pic><nvPicPr><cNvPr descr="logo"/></nvPicPr></pic></anchor><anchor><c:chart r:id="c"/></anchor><anchor>` + shape("", "", "Box") + `</anchor></wsDr>`,
			"xl/_rels/d.xml.rels":            relations("c chart chart.xml"),
			"xl/chart.xml":                   chart,
		}),
		oneColumn + "| 1 | site (https://example.com/a) |\n\nComment on A1: Why?\n\nComment on B2: Check\n\n[picture: logo]\n\n[chart: Sales]\n\nBox",
		[]string{"1 chart", "1 form control", "1 picture"},
	},
	{
		"ODS repeats cells, and counts empty ones",
		odf(`<style name="off"><table-properties display="false"/></style>`, `<spreadsheet><table name="S"><table-column number-columns-repeated="2"/><table-column visibility="collapse"/>
			<table-row number-rows-repeated="2"><table-cell number-columns-repeated="3"><p>5%</p></table-cell></table-row>
			<table-row number-rows-repeated="1000000"><table-cell number-columns-repeated="16384"/></table-row>
			<table-row><table-cell date-value="2024-03-01" number-columns-spanned="2"><annotation><p>Sure?</p></annotation><p>01.03.24</p></table-cell><covered-table-cell/></table-row>
			<table-row visibility="filter"><table-cell><p>x</p></table-cell></table-row></table><table name="Pay" style-name="off"/></spreadsheet>`),
		twoColumns + "| 1 | 5% | 5% |\n| 2 | 5% | 5% |\n| 1000003 | 2024-03-01 | ← |\n\nA1000003: Comment: Sure?",
		[]string{`hidden sheet "Pay"`, "1 hidden column", "1 hidden row"},
	},
}

func TestWorkbooks(t *testing.T) { checkAll(t, workbooks) }

// orders makes a workbook whose rows each have a number, a shared string, a date, an amount and a formula.
func orders(rows int) troupe.Part {
	var sheet, names strings.Builder
	for i := 1; i <= rows; i++ {
		fmt.Fprintf(&names, "<si><t>Customer %d</t></si>", i)
		fmt.Fprintf(&sheet, `<row r="%[1]d"><c r="A%[1]d"><v>%[1]d</v></c><c r="B%[1]d" t="s"><v>%[2]d</v></c><c r="C%[1]d" s="1"><v>%[3]d</v></c>`+
			`<c r="D%[1]d" s="3"><v>%[1]d.25</v></c><c r="E%[1]d"><f>A%[1]d*2</f><v>%[4]d</v></c></row>`, i, i-1, 45000+i%900, 2*i)
	}
	return troupe.File("orders.xlsx", xlsx("<sheetData>"+sheet.String()+"</sheetData>").with(parts{"xl/strings.xml": "<sst>" + names.String() + "</sst>"}).zip())
}

func TestAWorkbookAllocatesInProportionToItsRows(t *testing.T) {
	cost := func(rows int) uint64 {
		file := orders(rows)
		return allocated(func() {
			if read, err := document.Read(t.Context(), file); err != nil || strings.Count(read.Text, "| Customer ") != rows {
				t.Fatalf("%d rows were not all read: %v", rows, err)
			}
		})
	}
	if small, large := cost(500), cost(5000); large > 12*small {
		t.Errorf("ten times the rows allocate %d bytes instead of %d", large, small)
	}
}

func BenchmarkWorkbook(b *testing.B) {
	for _, rows := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			file := orders(rows)
			b.ReportAllocs()
			peak := peakHeap(func() {
				for b.Loop() {
					if _, err := document.Read(b.Context(), file); err != nil {
						b.Fatal(err)
					}
				}
			})
			b.ReportMetric(float64(peak)/1e6, "peak-MB")
		})
	}
}
