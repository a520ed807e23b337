package office

import (
	"regexp"
	"slices"
	"strings"

	"github.com/troupe/troupe/document/internal/prose"
)

// ownFonts stands in a string where the cell's font ends, and runs bring their own.
const ownFonts = "\x00"

// richText joins the runs of a string. It leaves out the phonetic guide that Japanese Excel adds.
func (b *workbook) richText(item *element) string {
	if item.child("r") == none {
		return unescape(item.child("t").text())
	}
	var out prose.Writer
	plain := -1
	for e := range item.children {
		style := e.child("rPr")
		if plain < 0 && style != none {
			plain = out.Mark()
		}
		switch text := b.inFont(unescape(e.child("t").text()), style.child("rFont").val()); {
		case e.name == "t":
			out.Write(unescape(e.text()))
		case e.name != "r":
		case style.child("strike").on():
			out.Struck(text)
		default:
			out.Shifted(text, offsets[style.child("vertAlign").val()])
		}
	}
	text := out.String()
	if plain < 0 {
		return text
	}
	return text[:plain] + ownFonts + text[plain:]
}

// text returns what a string shows in a cell.
func (b *workbook) text(stored string, style cellStyle) string {
	plain, rest, _ := strings.Cut(stored, ownFonts)
	return style.format.Text(b.inFont(plain, style.font) + rest)
}

var (
	marginCode = regexp.MustCompile(`(?s)&(?:"[^"]*"|\d+|K[0-9A-Fa-f+-]{6}|.)`)
	// marginTexts has the codes that show something. The others set the font.
	marginTexts = map[string]string{
		"&&": "&", "&L": "\f", "&C": "\f", "&R": "\f", "&P": "[page]", "&N": "[pages]",
		"&D": "[date]", "&T": "[time]", "&A": "[sheet]", "&F": "[file]", "&Z": "[folder]",
	}
)

// writeMargins writes a sheet's printed headers or footers, each different one once.
func (b *workbook) writeMargins(all *element, kind string) {
	var seen []string
	for _, pages := range []string{"odd", "first", "even"} {
		if pages == "first" && !all.is("differentFirst") || pages == "even" && !all.is("differentOddEven") {
			continue
		}
		text := marginCode.ReplaceAllStringFunc(unescape(all.child(pages+kind).text()), func(code string) string {
			if code == "&G" {
				return b.out.Capture(func() { b.out.Placeholder("picture", "") })
			}
			return marginTexts[code]
		})
		var sections []string
		for section := range strings.SplitSeq(text, "\f") {
			if section = strings.TrimSpace(section); section != "" {
				sections = append(sections, section)
			}
		}
		if text = strings.Join(sections, " | "); !slices.Contains(seen, text) {
			seen = append(seen, text)
			b.writeLabelled(kind+":", text)
		}
	}
}
