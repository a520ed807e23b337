package office

import "strings"

// symbolFonts gives the meaning of the characters that people use from fonts of symbols.
// Each pair of strings has codes, and what they show.
var symbolFonts = map[string][2][]rune{
	"symbol": {
		[]rune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-£¥¬\u00ad®¯°±³´·¸¹º»ÒÓÔÖÞå¢²¾"),
		[]rune("αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ−≤∞←↑→↓°±≥×•÷≠≡≈®©™√⇒∑′″—"),
	},
	"wingdings":   {[]rune("þ¨opqrýxüûlnu§\u009fØàèßçáâJKL(*"), []rune("☑☐☐☐☐☐☒☒✓✗●■◆▪•➢→→←←↑↓☺😐☹☎✉")},
	"wingdings 2": {[]rune("R£*POQST"), []rune("☑☐☐✓✗☒☒☒")},
	"wingdings 3": {[]rune("pqtu"), []rune("▲▼◀▶")},
	"webdings":    {[]rune("arn=56"), []rune("✓✗●●▲▼")},
	"marlett":     {[]rune("abr"), []rune("✓✓✗")},
}

// inFont is like symbols, but leaves text alone unless its font is one of symbols.
func (a *archive) inFont(text, font string) string {
	if _, known := symbolFonts[strings.ToLower(font)]; known {
		return a.symbols(text, font, true)
	}
	return text
}

// symbols returns what text shows in a font. Symbols are stored from U+F000 on, and also as plain letters if plainToo is set.
func (a *archive) symbols(text, font string, plainToo bool) string {
	font = strings.ToLower(font)
	table, known := symbolFonts[font]
	return strings.Map(func(r rune) rune {
		if r>>8 != 0xf0 && (!plainToo || !known || r > 0xff) {
			return r
		}
		r &= 0xff
		for i, code := range table[0] {
			if code == r {
				return table[1][i]
			}
		}
		if r <= ' ' || font == "symbol" && r < 0x7f {
			return r
		}
		a.out.Skip("symbol")
		return '\ufffd'
	}, text)
}
