package calculator

import (
	"math/big"
	"strconv"
	"strings"
)

// format writes an exact number in full if its decimals end soon enough, and
// rounds any other.
func (n number) format() (string, error) {
	switch {
	case n.isExact():
		if places, ends := n.value.FloatPrec(); ends && places <= maxDecimals {
			return n.value.FloatString(places), nil
		}
	case n.value.Sign() == 0:
		_, err := n.settled()
		return "0", err
	case magnitude(n.value)-magnitude(n.margin) < shownBits:
		return "", errImprecise
	}

	mantissa, exponent, _ := strings.Cut(new(big.Float).SetPrec(workBits).SetRat(n.value).Text('e', shownDigits-1), "e")
	power, err := strconv.Atoi(exponent)
	if err != nil {
		return "", err
	}
	switch {
	case power < -9, power >= shownDigits && !n.isExact():
		return trimZeros(mantissa) + "e" + strconv.Itoa(power), nil
	case n.isExact():
		// Trailing zeros stay, so that 1 + 1e-30/3 does not pass for exactly 1.
		return n.value.FloatString(max(shownDigits-1-power, minDecimals)), nil
	default:
		return trimZeros(n.value.FloatString(shownDigits - 1 - power)), nil
	}
}

func trimZeros(decimal string) string {
	if !strings.Contains(decimal, ".") {
		return decimal
	}
	return strings.TrimSuffix(strings.TrimRight(decimal, "0"), ".")
}
