package dotnet

import (
	"cmp"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode"
)

// maxWidth limits a format's precision and padding.
const maxWidth = 99

// Number writes d in a standard format, such as "N2", or a custom one, such as "#,##0.00".
func (c *Culture) Number(d Decimal, format string) (string, error) {
	format = cmp.Or(format, "G")
	letter := unicode.ToUpper(rune(format[0]))
	if letter < 'A' || letter > 'Z' || strings.Trim(format[1:], "0123456789") != "" {
		return c.customNumber(d, format), nil
	}
	given, _ := strconv.Atoi(format[1:]) // 0 if there is none, and the largest int if it is too long
	if given > maxWidth {
		return "", fmt.Errorf("the format %.40q has more than %d digits; lower its number", format, maxWidth)
	}
	precision := func(usual int) int {
		if len(format) == 1 {
			return usual
		}
		return given
	}
	e := "E"
	if format[0] >= 'a' {
		e = "e"
	}
	switch letter {
	case 'C':
		return c.currency.write(d, precision(c.currencyDecimals)), nil
	case 'N':
		return c.number.write(d, precision(2)), nil
	case 'P':
		return c.percent.write(d.shifted(2), precision(2)), nil
	case 'F':
		return c.plain().write(d, precision(2)), nil
	case 'E':
		return c.scientific(d.rounded(precision(6)+1), precision(6), e, 3), nil
	case 'G', 'R':
		if given > 0 {
			if d = d.rounded(given); d.point > given || d.point < -3 {
				return c.scientific(d, len(d.digits)-1, e, 2), nil
			}
		}
		return c.plain().write(d, max(len(d.digits)-d.point, 0)), nil
	case 'D', 'X', 'B':
		return c.integer(d, format, letter, given)
	}
	return "", fmt.Errorf(`%.40q is no format for a number; write C, D, E, F, G, N, P or X with a precision, such as "N2", or a pattern such as "#,##0.00"`, format)
}

func (c *Culture) plain() style {
	return style{point: c.number.point, positive: "#", negative: c.minus + "#"}
}

func (s style) write(d Decimal, decimals int) string {
	d = d.rounded(d.point + decimals)
	whole, fraction := d.split(1, decimals)
	text := strings.Join(s.grouped(whole), "")
	if fraction != "" {
		text += s.point + fraction
	}
	if d.negative {
		return strings.Replace(s.negative, "#", text, 1)
	}
	return strings.Replace(s.positive, "#", text, 1)
}

// grouped returns each digit, with the separator after it if it ends a group.
func (s style) grouped(whole string) []string {
	digits := strings.Split(whole, "")
	for at, i := len(digits)-1, 0; s.groups != ""; i = min(i+1, len(s.groups)-1) {
		if at -= int(s.groups[i] - '0'); at < 0 || s.groups[i] == '0' {
			break
		}
		digits[at] += s.separator
	}
	return digits
}

func (c *Culture) scientific(d Decimal, decimals int, e string, exponentLength int) string {
	exponent := 0
	if d.digits != "" {
		exponent = d.point - 1
	}
	return c.plain().write(d.shifted(-exponent), decimals) + e + c.exponent(exponent, c.plus, exponentLength)
}

func (c *Culture) exponent(n int, sign string, length int) string {
	if n < 0 {
		n, sign = -n, c.minus
	}
	return sign + padded(n, length)
}

func padded(n, length int) string {
	digits := strconv.Itoa(n)
	return zeros(length-len(digits)) + digits
}

func (c *Culture) integer(d Decimal, format string, letter rune, length int) (string, error) {
	whole, fraction := d.split(1, 0)
	if strings.Trim(fraction, "0") != "" || letter != 'D' && (d.negative || len(whole) > maxWidth) {
		return "", fmt.Errorf(`the format %.40q does not suit this number; use "F0", or round it first`, format)
	}
	if base := map[rune]int{'X': 16, 'B': 2}[letter]; base > 0 {
		n, _ := new(big.Int).SetString(whole, 10) // only digits
		if whole = n.Text(base); format[0] == 'X' {
			whole = strings.ToUpper(whole)
		}
	}
	if whole = zeros(length-len(whole)) + whole; d.negative {
		whole = c.minus + whole
	}
	return whole, nil
}
