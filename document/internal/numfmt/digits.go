package numfmt

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

func (t token) isDigit() bool { return t.symbol == "0" || t.symbol == "#" || t.symbol == "?" }

// number shows a value that is not negative.
func (s *section) number(value float64) string {
	first := slices.IndexFunc(s.tokens, token.isDigit)
	if first < 0 {
		var text strings.Builder
		for _, t := range s.tokens {
			if text.WriteString(t.literal); t.symbol == "general" {
				text.WriteString(general(value))
			}
		}
		return text.String()
	}
	var whole, decimals, last int
	var point, grouped bool
	scaled := value
	for i, t := range s.tokens {
		switch {
		case t.isDigit() && point:
			decimals, last = decimals+1, i
		case t.isDigit():
			whole, last = whole+1, i
		case t.symbol == ".":
			point = true
		case t.symbol == "%":
			scaled *= 100
		case t.symbol == "," && i > first && slices.ContainsFunc(s.tokens[i:], token.isDigit):
			grouped = true
		case t.symbol == "," && i > first:
			scaled /= 1000
		case t.symbol == "e+", t.symbol == "e-":
			return literals(s.tokens[:first]) + strconv.FormatFloat(value, 'E', decimals, 64) + literals(s.tokens[last:])
		case t.symbol == "/" && i > first && s.tokens[i-1].symbol == "?", math.IsInf(scaled, 0):
			return general(value) // a fraction is plainer as a decimal
		}
	}
	// Excel rounds the 15 decimal digits and not the float, and rounds a half up.
	exact, ok := new(big.Rat).SetString(strconv.FormatFloat(scaled, 'e', 14, 64))
	if !ok {
		return general(value)
	}
	integer, fraction, _ := strings.Cut(exact.FloatString(decimals), ".")
	return s.fill(strings.TrimLeft(integer, "0"), strings.TrimRight(fraction, "0"), whole, grouped)
}

// fill puts digits into the format's places, of which so many are before the point.
func (s *section) fill(integer, fraction string, places int, grouped bool) string {
	var text []byte
	point := -1
	// digit writes a digit that has so many others between it and the point.
	digit := func(d byte, before int) {
		if text = append(text, d); grouped && before > 0 && before%3 == 0 {
			text = append(text, ',')
		}
	}
	spill := func(keep int) {
		for ; len(integer) > keep; integer = integer[1:] {
			digit(integer[0], len(integer)-1)
		}
	}
	for _, t := range s.tokens {
		switch {
		case t.isDigit() && point < 0:
			if places--; len(integer) <= places && t.symbol == "0" {
				digit('0', places)
			}
			spill(places)
		case t.isDigit() && (fraction != "" || t.symbol == "0"):
			if len(text) == point {
				text = append(text, '.')
			}
			text, fraction = append(text, (fraction + "0")[0]), fraction[min(1, len(fraction)):]
		case t.symbol == "." && point < 0:
			spill(0)
			point = len(text)
		case t.symbol == "%", t.symbol == "/":
			text = append(text, t.symbol...)
		default:
			text = append(text, t.literal...)
		}
	}
	return string(text)
}
