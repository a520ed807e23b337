package dotnet

import (
	"regexp"
	"strings"
	"sync"
)

// numberToken matches quoted text, an escaped character, an exponent, or any one character.
var numberToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)'[^']*'?|"[^"]*"?|\\.?|[eE][-+]?0+|.`)
})

// A pattern is one section of a custom format for numbers.
type pattern struct {
	tokens []string
	// whole and fraction count the places for digits, and the other two those that always show one.
	whole, fraction, leastWhole, leastFraction int
	// shift is the power of ten that %, ‰ and commas before the point multiply by.
	shift               int
	grouped, scientific bool
}

func readPattern(tokens []string) pattern {
	p := pattern{tokens: tokens}
	commas, afterPoint := 0, false
	for _, token := range tokens {
		switch {
		case isPlace(token) && afterPoint:
			if p.fraction++; token == "0" {
				p.leastFraction = p.fraction
			}
		case isPlace(token):
			if p.whole++; token == "0" || p.leastWhole > 0 {
				p.leastWhole++
			}
			p.grouped, commas = p.grouped || commas > 0, 0
		case token == ".":
			afterPoint = true
		case token == "," && p.whole > 0 && !afterPoint:
			commas++
		case token == "%":
			p.shift += 2
		case token == "‰":
			p.shift += 3
		case isExponent(token):
			p.scientific = true
		}
	}
	p.shift -= 3 * commas
	return p
}

func isPlace(token string) bool    { return token == "0" || token == "#" }
func isExponent(token string) bool { return len(token) > 1 && (token[0] == 'e' || token[0] == 'E') }

// fit returns the number that the pattern shows, and its exponent.
func (p pattern) fit(d Decimal) (Decimal, int) {
	if d = d.shifted(p.shift); !p.scientific {
		return d.rounded(d.point + p.fraction), 0
	}
	if d = d.rounded(p.whole + p.fraction); d.digits == "" {
		return d, 0
	}
	return d.shifted(p.whole - d.point), d.point - p.whole
}

// customNumber takes up to three sections: for positive numbers, negative ones, and zero.
func (c *Culture) customNumber(d Decimal, format string) string {
	var sections [3][]string
	at := 0
	for _, token := range numberToken().FindAllString(format, -1) {
		if token == ";" {
			at++
		} else if at < len(sections) {
			sections[at] = append(sections[at], token)
		}
	}
	p, sign := readPattern(sections[0]), ""
	if d.negative && sections[1] != nil {
		p = readPattern(sections[1])
	} else if d.negative {
		sign = c.minus
	}
	d, exponent := p.fit(d)
	if d.digits == "" {
		if p, sign = readPattern(sections[0]), ""; sections[2] != nil {
			p = readPattern(sections[2])
		}
	}
	return sign + c.fill(p, d, exponent)
}

func (c *Culture) fill(p pattern, d Decimal, exponent int) string {
	whole, fraction := d.split(p.leastWhole, p.leastFraction)
	digits := strings.Split(whole, "")
	if p.grouped {
		digits = c.number.grouped(whole)
	}
	var out strings.Builder
	// The first place also takes the digits that have none.
	writeWhole := func(placesLeft int) {
		for ; len(digits) > placesLeft; digits = digits[1:] {
			out.WriteString(digits[0])
		}
	}
	afterPoint := false
	for _, token := range p.tokens {
		switch {
		case isPlace(token) && !afterPoint:
			p.whole--
			writeWhole(p.whole)
		case isPlace(token):
			n := min(len(fraction), 1)
			out.WriteString(fraction[:n])
			fraction = fraction[n:]
		case token == "." && !afterPoint:
			if writeWhole(0); fraction != "" {
				out.WriteString(c.number.point)
			}
			afterPoint = true
		case token == ".", token == ",":
		case token == "%":
			out.WriteString(c.perCent)
		case token == "‰":
			out.WriteString(c.perMille)
		case isExponent(token):
			sign := ""
			if token[1] == '+' {
				sign = c.plus
			}
			out.WriteString(token[:1] + c.exponent(exponent, sign, strings.Count(token, "0")))
		case token[0] == '\'', token[0] == '"':
			out.WriteString(strings.Trim(token, token[:1]))
		default:
			out.WriteString(strings.TrimPrefix(token, `\`))
		}
	}
	return out.String()
}
