package jsonx

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Compare orders any two values. It returns 0 if they mean the same: numbers are
// compared exactly by value, and the order of members does not count.
func Compare(a, b Value) int {
	if a.Kind != b.Kind {
		return cmp.Compare(a.Kind, b.Kind)
	}
	switch a.Kind {
	case Number:
		return ParseDecimal(a.Text).compare(ParseDecimal(b.Text))
	case Array:
		return slices.CompareFunc(a.Items, b.Items, Compare)
	case Object:
		if len(a.Members) != len(b.Members) {
			return cmp.Compare(len(a.Members), len(b.Members))
		}
		return slices.CompareFunc(sortedByName(a.Members), sortedByName(b.Members), func(x, y Member) int {
			if x.Name != y.Name {
				return byName(x, y)
			}
			return Compare(x.Value, y.Value)
		})
	default:
		return strings.Compare(a.Text, b.Text)
	}
}

// Equal reports whether a and b mean the same, as [Compare] sees it.
func Equal(a, b Value) bool { return Compare(a, b) == 0 }

func byName(a, b Member) int { return strings.Compare(a.Name, b.Name) }

func sortedByName(members []Member) []Member {
	if !slices.IsSortedFunc(members, byName) {
		members = slices.Clone(members)
		slices.SortStableFunc(members, byName)
	}
	return members
}

// A Decimal is the exact number Sign × Digits × 10^Exponent.
type Decimal struct {
	Sign     int    // -1, 0 or 1
	Digits   string // without leading or trailing zeros
	Exponent int64  // not negative for a whole number
}

// ParseDecimal reads the Text of a Number. Exponents saturate at 32 bits.
func ParseDecimal(number string) Decimal {
	d := Decimal{Sign: 1}
	if rest, negative := strings.CutPrefix(number, "-"); negative {
		d.Sign, number = -1, rest
	}
	if i := strings.IndexAny(number, "eE"); i >= 0 {
		d.Exponent, _ = strconv.ParseInt(number[i+1:], 10, 32) // the only error is range, with the nearest value
		number = number[:i]
	}
	whole, fraction, _ := strings.Cut(number, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if d.Digits = strings.TrimRight(digits, "0"); d.Digits == "" {
		return Decimal{}
	}
	d.Exponent += int64(len(digits) - len(d.Digits) - len(fraction))
	return d
}

func (d Decimal) compare(e Decimal) int {
	if d.Sign != e.Sign {
		return cmp.Compare(d.Sign, e.Sign)
	}
	size := cmp.Compare(d.Exponent+int64(len(d.Digits)), e.Exponent+int64(len(e.Digits)))
	return d.Sign * cmp.Or(size, strings.Compare(d.Digits, e.Digits))
}

// IsNumber reports whether text is exactly one JSON number.
func IsNumber(text string) bool {
	rest, ok := skipDigits(strings.TrimPrefix(text, "-"))
	if whole := strings.TrimPrefix(text[:len(text)-len(rest)], "-"); !ok || len(whole) > 1 && whole[0] == '0' {
		return false
	}
	if strings.HasPrefix(rest, ".") {
		rest, ok = skipDigits(rest[1:])
	}
	if ok && len(rest) > 1 && rest[0]|0x20 == 'e' {
		if rest = rest[1:]; rest[0] == '+' || rest[0] == '-' {
			rest = rest[1:]
		}
		rest, ok = skipDigits(rest)
	}
	return ok && rest == ""
}

func skipDigits(s string) (rest string, found bool) {
	i := 0
	for i < len(s) && '0' <= s[i] && s[i] <= '9' {
		i++
	}
	return s[i:], i > 0
}
