package calculator

import "math/big"

// math/big has no logarithm or trigonometry, and float64 has too little range
// and precision to sit beside exact arithmetic, so these are power series.

func newFloat() *big.Float          { return new(big.Float).SetPrec(workBits) }
func toFloat(x *big.Rat) *big.Float { return newFloat().SetRat(x) }
func floatOf(n int64) *big.Float    { return newFloat().SetInt64(n) }

func toRat(x *big.Float) *big.Rat {
	r, _ := x.Rat(nil)
	return r
}

// series sums terms that start at first. Term k is the one before it times
// x*a/b, where a and b come from factor(k).
func series(first, x *big.Rat, factor func(k int64) (a, b int64)) *big.Rat {
	sum, term, step, scratch := toFloat(first), toFloat(first), toFloat(x), newFloat()
	for k := int64(1); term.Sign() != 0 && sum.MantExp(nil)-term.MantExp(nil) < workBits; k++ {
		a, b := factor(k)
		term.Mul(term, step)
		term.Mul(term, scratch.SetInt64(a))
		term.Quo(term, scratch.SetInt64(b))
		sum.Add(sum, term)
	}
	return toRat(sum)
}

// arcSeries is atan(x) for sign -1 and atanh(x) for sign 1, for |x| well under 1.
func arcSeries(x *big.Rat, sign int64) *big.Rat {
	return series(x, mul(x, x), func(k int64) (int64, int64) { return sign * (2*k - 1), 2*k + 1 })
}

func pi() *big.Rat { // Machin's formula
	return sub(mul(ratio(16, 1), arcSeries(ratio(1, 5), -1)), mul(ratio(4, 1), arcSeries(ratio(1, 239), -1)))
}

// ln is the natural logarithm of a positive x.
func ln(x *big.Rat) *big.Rat {
	one := ratio(1, 1)
	nearOne := func(x *big.Rat) *big.Rat { return mul(ratio(2, 1), arcSeries(quo(sub(x, one), add(x, one)), 1)) }
	twos := magnitude(x)
	if twos >= -1 && twos <= 1 { // scaling would cancel the digits of a result near 0
		return nearOne(x)
	}
	return add(nearOne(quo(x, twoTo(twos))), mul(ratio(int64(twos), 1), nearOne(ratio(2, 1))))
}

func exp(x *big.Rat) (*big.Rat, error) {
	if abs(x).Cmp(ratio(maxBits, 1)) > 0 {
		if x.Sign() < 0 {
			return nil, errTooSmall
		}
		return nil, errTooLarge
	}
	halvings := max(magnitude(x)+8, 0)
	y := toFloat(series(ratio(1, 1), quo(x, twoTo(halvings)), func(k int64) (int64, int64) { return 1, k }))
	for range halvings {
		y.Mul(y, y)
	}
	return toRat(y), nil
}

// sine is sin(x + quarters*pi/2).
func sine(x *big.Rat, quarters int64) (number, error) {
	if magnitude(x) > trustBits-noiseBits {
		return number{}, errImprecise
	}
	halfTurn := pi()
	x = add(x, mul(halfTurn, ratio(quarters, 2)))
	halfTurns := nearest(quo(x, halfTurn))
	rest := sub(x, mul(halfTurns, halfTurn))
	if halfTurns.Num().Bit(0) == 1 {
		rest = neg(rest)
	}
	n := approximate(series(rest, mul(rest, rest), func(k int64) (int64, int64) { return -1, 2 * k * (2*k + 1) }))
	n.margin = add(n.margin, approximate(x).margin) // pi's own error grows with the angle
	return n, nil
}

func atan(x *big.Rat) *big.Rat {
	const halvings = 4 // of the angle, so that the series is short
	y := toFloat(x)
	for range halvings {
		hypotenuse := newFloat().Mul(y, y)
		hypotenuse.Sqrt(hypotenuse.Add(hypotenuse, floatOf(1)))
		y.Quo(y, hypotenuse.Add(hypotenuse, floatOf(1)))
	}
	return mul(arcSeries(toRat(y), -1), twoTo(halvings))
}

// asin is the inverse sine of an x from -1 to 1.
func asin(x *big.Rat) *big.Rat {
	one := ratio(1, 1)
	cosine := toRat(newFloat().Sqrt(toFloat(sub(one, mul(x, x)))))
	return mul(ratio(2, 1), atan(quo(x, add(one, cosine))))
}
