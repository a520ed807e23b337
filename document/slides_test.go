package document_test

import (
	"strings"
	"testing"
)

var presentations = []sample{
	{
		"slides are in the presentation's order, under their titles",
		pptx(shape("", frame(0, 0), "Above")+shape(`type="title"`, frame(0, 500), "First")+shape(`type="sldNum"`, "", "1"), "").with(parts{
			"ppt/slides/slide1.xml": strings.Replace(slide(shape("", "", "Spare")), "<p:sld>", `<p:sld show="0">`, 1),
		}),
		"# Slide 1: First\n\nAbove\n\f# Slide 2 (hidden)\n\nSpare", nil,
	},
	{
		"labels stay beside their values, also in a group",
		pptx(shape("", frame(0, 900), "End") + `<p:grpSp><p:grpSpPr>` + frame(0, 0) + `</p:grpSpPr>` +
			shape("", frame(500, 195), "9 kg") + shape("", frame(0, 200), "Weight") + shape("", frame(500, 0), "5 €") + shape("", frame(0, 4), "Price") + `</p:grpSp>`),
		"# Slide 1\n\n| Price | 5 € |\n|-|-|\n| Weight | 9 kg |\n\nEnd", nil,
	},
	{
		"a grid of boxes is a table, with a gap where a box is missing",
		pptx(shape("", frame(0, 0), "42%") + shape("", frame(0, 100), "Growth") + shape("", frame(300, 100), "Revenue") + shape("", frame(600, 0), "17") + shape("", frame(600, 100), "Hires")),
		"# Slide 1\n\n| 42% | | 17 |\n|-|-|-|\n| Growth | Revenue | Hires |", nil,
	},
	{
		"boxes side by side in ODP, on a background",
		odf("", `<presentation><page><rect width="9cm" height="9cm"><p/></rect><custom-shape x="5cm" width="2cm" height="1cm"><p>17</p></custom-shape>
			<frame width="2cm" height="1cm"><text-box><p>Hires</p></text-box></frame></page></presentation>`),
		"# Slide 1\n\n| Hires | 17 |\n|-|-|", nil,
	},
	{
		"columns are read one by one, at the places of the layout, whose own text appears once",
		pptx(shape(`idx="2"`, "", "c", "d")+shape("", frame(500, 0), "Cons")+shape(`idx="1"`, "", "a", "b")+shape("", frame(0, 0), "Pros"), "").with(parts{
			"ppt/slides/_rels/slide1.xml.rels": relations("l slideLayout ../l.xml"),
			"ppt/slides/_rels/slide2.xml.rels": relations("l slideLayout ../l.xml"),
			"ppt/l.xml":                        slide(shape(`idx="1"`, frame(0, 200), "Click to edit") + shape(`idx="2"`, frame(500, 200), "Click to edit") + shape("", "", "Confidential")),
		}),
		"# Slide 1\n\nPros\n\n- a\n- b\n\nCons\n\n- c\n- d\n\nConfidential\n\f# Slide 2", nil,
	},
	{
		"numbers, tables, charts, pictures, notes and comments",
		pptx(strings.ReplaceAll(shape("", "", "a", "b"), "<a:p>", `<a:p><a:pPr><a:buAutoNum type="alphaUcParenR" startAt="2"/></a:pPr>`) +
			`<p:graphicFrame><a:tbl><a:tr><a:tc>` + textBody("H") + `</a:tc><a:tc hMerge="1"/></a:tr><a:tr><a:tc>` + textBody("1", "2") + `</a:tc><a:tc/></a:tr></a:tbl></p:graphicFrame>
			<p:graphicFrame><c:chart r:id="c"/></p:graphicFrame><p:pic><p:nvPicPr><p:cNvPr descr="Map"/></p:nvPicPr></p:pic>` +
			strings.Replace(shape("", "", "secret"), "<p:cNvPr/>", `<p:cNvPr hidden="1"/>`, 1)).with(parts{
			"ppt/slides/_rels/slide1.xml.rels": relations("c chart ../c.xml", "n notesSlide ../n.xml", "m comments ../m.xml"),
			"ppt/c.xml":                        chart,
			"ppt/n.xml":                        slide(shape(`type="body"`, "", "Smile") + shape(`type="dt"`, "", "today")),
			"ppt/m.xml":                        `<p:cmLst><p:cm><p:text>Old data</p:text></p:cm></p:cmLst>`,
		}),
		"# Slide 1\n\nB) a\nC) b\n\n| H | ← |\n|-|-|\n| 1<br>2 | |\n\nChart: Sales\n\n- 2024: Q1 = 50%; Q3 = 25%\n\n[picture: Map]\n\nSpeaker notes: Smile\n\nComment: Old data",
		[]string{"1 hidden shape", "1 picture"},
	},
	{
		"ODP",
		odf("", `<presentation><page><g><frame y="9cm"><text-box><p>Low</p></text-box></frame></g><frame y="2cm"><text-box><p>High</p></text-box></frame>
			<frame class="title" y="5cm"><text-box><p>Plan</p></text-box></frame><notes><frame><text-box><p>Smile</p></text-box></frame></notes></page><page/></presentation>`),
		"# Slide 1\n\nPlan\n\nHigh\n\nLow\n\nSpeaker notes: Smile\n\f# Slide 2", nil,
	},
}

func TestPresentations(t *testing.T) { checkAll(t, presentations) }
