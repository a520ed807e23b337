package dotnet

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// A Decimal is an exact number, so that 2.675 rounds up as it does in .NET.
type Decimal struct {
	negative bool
	// digits does not start with 0, and so is empty for zero. The point comes after point of them.
	digits string
	point  int
}

var decimalPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([-+]?)(\d*|\d{1,3}(?:,\d{3})+)(?:\.(\d*))?(?:[eE]([-+]?\d{1,3}))?$`)
})

// ParseDecimal reads a number such as "-1234.5", "1,234.50" or "1e6".
func ParseDecimal(text string) (Decimal, bool) {
	m := decimalPattern().FindStringSubmatch(strings.TrimSpace(text))
	if m == nil || m[2]+m[3] == "" {
		return Decimal{}, false
	}
	exponent, _ := strconv.Atoi(m[4]) // 0 if there is none
	digits := strings.TrimLeft(strings.ReplaceAll(m[2], ",", "")+m[3], "0")
	return Decimal{m[1] == "-" && digits != "", digits, len(digits) - len(m[3])}.shifted(exponent), true
}

// shifted multiplies by a power of ten.
func (d Decimal) shifted(places int) Decimal {
	if d.digits != "" {
		d.point += places
	}
	return d
}

// rounded keeps so many significant digits, and no zeros at their end. A half goes away from zero.
func (d Decimal) rounded(keep int) Decimal {
	switch {
	case keep < 0:
		d.digits = ""
	case keep >= len(d.digits):
	case d.digits[keep] < '5':
		d.digits = d.digits[:keep]
	default:
		if kept := strings.TrimRight(d.digits[:keep], "9"); kept == "" {
			d.digits, d.point = "1", d.point+1
		} else {
			d.digits = kept[:len(kept)-1] + string(rune(kept[len(kept)-1]+1))
		}
	}
	if d.digits = strings.TrimRight(d.digits, "0"); d.digits == "" {
		return Decimal{}
	}
	return d
}

// split returns the digits on each side of the point, with zeros added up to these lengths.
func (d Decimal) split(wholeLength, fractionLength int) (whole, fraction string) {
	all, point := zeros(-d.point)+d.digits+zeros(d.point-len(d.digits)), max(d.point, 0)
	whole, fraction = all[:point], all[point:]
	return zeros(wholeLength-len(whole)) + whole, fraction + zeros(fractionLength-len(fraction))
}

func zeros(n int) string { return strings.Repeat("0", max(n, 0)) }
