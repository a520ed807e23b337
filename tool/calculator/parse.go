package calculator

import (
	"errors"
	"fmt"
	"math/big"
	"strings"
	"unicode/utf8"
)

// evaluate returns the value of one expression, as text.
func evaluate(expression string) (string, error) {
	if utf8.RuneCountInString(expression) > maxLength {
		return "", fmt.Errorf("the expression is longer than %d characters: split it up", maxLength)
	}
	p := parser{scanner: scanner{normalize(expression)}}
	if p.peek() == "" {
		return "", errors.New("the expression is empty")
	}
	n := p.sum()
	if p.peek() != "" {
		p.unexpected("an operator")
	}
	if p.err != nil {
		return "", p.err
	}
	return n.format()
}

// A parser computes as it reads. After the first error it reads nothing more.
//
//	sum     = product {("+" | "-") product}
//	product = signed {["*" | "/" | "//" | "%"] signed}
//	signed  = ("+" | "-" | "√") signed | postfix ["^" signed]
//	postfix = operand ["!" | "%" | "°"]
//	operand = number | constant | name "(" sum {"," sum} ")" | "(" sum ")"
type parser struct {
	scanner
	err    error
	depth  int
	inList bool // commas separate arguments
	ending ending
}

// An ending is how the factor just read ended, where that can make what is beside it ambiguous.
type ending int

const (
	closed  ending = iota
	open           // 2^3 or √2: does a factor that follows belong inside?
	percent        // 10%
)

func (p *parser) fail(err error) number {
	if p.err == nil {
		p.err = err
	}
	p.rest = ""
	return number{}
}

func (p *parser) unexpected(wanted string) number {
	switch token := p.peek(); token {
	case "":
		return p.fail(fmt.Errorf("the expression ends where %s is needed", wanted))
	case "=":
		return p.fail(errors.New(`equations and variables are not supported: leave out "=" and give only what to compute`))
	default:
		return p.fail(fmt.Errorf("expected %s at %q", wanted, shorten(p.rest)))
	}
}

// call runs an operator or a function that is known to exist.
func (p *parser) call(name string, args ...number) number {
	if p.err != nil {
		return number{}
	}
	f, _ := lookup(name)
	n, err := f.call(args...)
	if err != nil {
		return p.fail(err)
	}
	return n
}

func (p *parser) sum() number {
	total, allPercent := p.product()
	for p.peek() == "+" || p.peek() == "-" {
		operator := p.next()
		term, isPercent := p.product()
		// In 1 + 5%, adding 0.05 and adding 5% of the total agree.
		if isPercent && !allPercent && p.err == nil && total.value.Cmp(ratio(1, 1)) != 0 {
			return p.fail(errors.New("adding or subtracting a percentage is ambiguous: for 200 plus 10% write 200 * (1 + 10/100)"))
		}
		total = p.call(operator, total, term)
		allPercent = allPercent && isPercent
	}
	return total
}

// product also reports whether all it read was a percentage.
func (p *parser) product() (total number, isPercent bool) {
	total = p.signed()
	isPercent = p.ending == percent
	for operator := "*"; ; isPercent = false {
		switch token := p.peek(); {
		case token == "*", token == "/", token == "//", token == "%", token == "mod":
			operator = p.next()
		case token == "of" && p.ending == percent, token == "x" && (startsNumber(p.second()) || p.second() == "("):
			p.next()
			operator = "*"
		case token == "(", token == "√", isWord(token):
			_, known := lookup(token) // an unknown name gets its own error
			if (known || !isWord(token)) && (operator != "*" || p.ending != closed) {
				return p.fail(fmt.Errorf("what %q multiplies is ambiguous: add * and parentheses", shorten(p.rest))), false
			}
		default:
			return total, isPercent
		}
		total = p.call(operator, total, p.signed())
	}
}

func (p *parser) signed() number {
	if p.depth++; p.depth > maxDepth {
		return p.fail(fmt.Errorf("the expression is nested more than %d deep: split it up", maxDepth))
	}
	defer func() { p.depth-- }()

	var n number
	switch {
	case p.accept("+"):
		return p.signed()
	case p.accept("-"):
		return p.call("-", exact(new(big.Rat)), p.signed())
	case p.accept("√"):
		n = p.call("sqrt", p.signed())
	default:
		if n = p.postfix(); !p.accept("^") {
			return n
		}
		n = p.call("^", n, p.signed())
	}
	p.ending = open
	return n
}

func (p *parser) postfix() number {
	n := p.operand()
	p.ending = closed
	switch {
	case p.accept("!"):
		if p.peek() == "!" {
			return p.fail(errors.New("!! is ambiguous: for the factorial of a factorial write (3!)! instead"))
		}
		return p.call("factorial", n)
	case p.accept("°"), p.accept("deg"), p.accept("degrees"):
		return p.call("radians", n)
	case p.peek() == "%" && !p.atRemainder():
		p.next()
		p.ending = percent
		return p.call("/", n, exact(ratio(100, 1)))
	}
	return n
}

// atRemainder reports whether an operand follows the next token, a "%".
// A sign starts one in 7 % -3, but not in 7% - 3%.
func (p *parser) atRemainder() bool {
	after := p.scanner
	after.next()
	token := after.next()
	if token == "+" || token == "-" {
		return !strings.HasPrefix(after.rest, " ") && !strings.HasPrefix(strings.TrimLeft(after.rest, digits+"."), "%")
	}
	return startsNumber(token) || token == "(" || token == "√" || isWord(token) && token != "of" && token != "x"
}

func (p *parser) operand() number {
	switch token := p.peek(); {
	case startsNumber(token):
		n, err := p.literal(p.inList)
		if err != nil {
			return p.fail(err)
		}
		return n
	case token == "(", token == "[":
		return p.enclosed(false)[0]
	case isWord(token):
		return p.named(p.next())
	}
	return p.unexpected("a number")
}

// enclosed reads from an opening bracket to its partner: one value, or a list.
func (p *parser) enclosed(list bool) []number {
	defer func(outer bool) { p.inList = outer }(p.inList)
	p.inList = list
	closing := ")"
	if p.next() == "[" {
		closing = "]"
	}
	values := []number{p.sum()}
	for list && p.accept(",") {
		values = append(values, p.sum())
	}
	if !p.accept(closing) {
		p.unexpected(`"` + closing + `"`)
	}
	return values
}

func (p *parser) named(name string) number {
	f, ok := lookup(name)
	switch {
	case !ok:
		return p.fail(fmt.Errorf("unknown name %q: use numbers, operators and %s", shorten(name), functionNames))
	case f.most == 0:
		return p.call(name)
	case p.peek() != "(":
		return p.fail(fmt.Errorf("%s needs parentheses: %[1]s(...)", name))
	}
	switch args := p.enclosed(true); {
	case len(args) < f.fewest:
		return p.fail(fmt.Errorf("too few arguments: %s needs %d", name, f.fewest))
	case len(args) > f.most:
		return p.fail(fmt.Errorf("too many arguments: %s takes %d; write numbers without commas", name, f.most))
	default:
		return p.call(name, args...)
	}
}

// shorten cuts text that is quoted back to the model.
func shorten(text string) string {
	const most = 80
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	return fmt.Sprintf("%.*s...", most, text)
}
