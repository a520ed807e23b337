package office

import (
	"cmp"
	"strings"
	"unicode"
)

// equation writes a formula on one line, as in x=(-b±√(b^2-4ac))/(2a).
func (a *archive) equation(e *element) {
	for child := range e.load().shown {
		setting := func(name, otherwise string) string {
			if found := child.child(child.name+"Pr", name); found != none {
				return found.val()
			}
			return otherwise
		}
		switch child.name {
		case "t":
			a.out.Write(child.text())
		case "del", "moveFrom":
		case "num":
			a.operand("", child)
		case "den":
			a.operand("/", child)
		case "sub", "lim":
			a.operand("_", child)
		case "sup":
			a.operand("^", child)
		case "rad":
			a.operand("root", child.child("deg"))
			a.operand("√", child.child("e"))
		case "nary":
			a.out.Write(setting("chr", "∫"))
			a.operand("_", child.child("sub"))
			a.operand("^", child.child("sup"))
			a.operand(" ", child.child("e"))
		case "func":
			a.equation(child.child("fName"))
			a.operand(" ", child.child("e"))
		case "acc", "bar":
			a.equation(child)
			a.out.Write(setting("chr", map[string]string{"acc": "\u0302", "bar": "\u0305"}[child.name]))
		case "d":
			a.out.Write(setting("begChr", "("))
			a.equations(child, "e", cmp.Or(setting("sepChr", "|"), " "))
			a.out.Write(setting("endChr", ")"))
		case "m":
			a.equations(child, "mr", "; ")
		case "eqArr":
			a.equations(child, "e", "; ")
		default:
			a.equation(child)
		}
	}
}

func (a *archive) equations(e *element, name, separator string) {
	between := ""
	for child := range e.all(name) {
		if a.out.Write(between); name == "mr" {
			a.equations(child, "e", ", ")
		} else {
			a.equation(child)
		}
		between = separator
	}
}

// operand writes an operator and what follows it, in brackets unless that is a number or one character.
func (a *archive) operand(operator string, e *element) {
	text := a.out.Capture(func() { a.equation(e) })
	if strings.TrimFunc(text, unicode.IsDigit) != "" && len([]rune(text)) > 1 {
		a.out.Write(operator, "(", text, ")")
	} else if text != "" {
		a.out.Write(operator, text)
	}
}
