package calculator

import (
	"errors"
	"math/big"
)

// power is x[0]^x[1]. It judges the result's size before doing the work.
func power(x ...*big.Rat) (number, error) {
	base, exponent := x[0], x[1]
	switch {
	case exponent.Sign() == 0:
		return exact(ratio(1, 1)), nil
	case base.Sign() == 0 && exponent.Sign() < 0:
		return number{}, errByZero
	case base.Sign() == 0, base.Cmp(ratio(1, 1)) == 0:
		return exact(base), nil
	case base.Sign() < 0:
		// An approximate exponent has a power of two below the line, so it ends here too.
		if exponent.Denom().Bit(0) == 0 {
			return number{}, errors.New("that root or power of a negative number is not a real number")
		}
		n, err := power(neg(base), exponent)
		if err == nil && exponent.Num().Bit(0) == 1 {
			n.value = neg(n.value)
		}
		return n, err
	}
	if root, ok := exactRoot(base, exponent.Denom()); ok {
		if n, ok := small(whole(exponent.Num()), int64(maxBits/(bitLength(root)-1))); ok {
			return exact(raise(root, n)), nil
		}
	}
	return exponential(mul(exponent, ln(base)))
}

func exponential(x ...*big.Rat) (number, error) {
	y, err := exp(x[0])
	if err != nil {
		return number{}, err
	}
	return approximate(y), nil
}

// exactRoot returns the root of a positive x if that is a fraction.
func exactRoot(x *big.Rat, degree *big.Int) (*big.Rat, bool) {
	n, ok := small(whole(degree), int64(bitLength(x)))
	if !ok {
		return nil, false
	}
	if n == 1 {
		return x, true
	}
	root := new(big.Rat).SetFrac(wholeRoot(x.Num(), n), wholeRoot(x.Denom(), n))
	return root, raise(root, n).Cmp(x) == 0
}

// wholeRoot is the nth root of a positive x, rounded down.
func wholeRoot(x *big.Int, n int64) *big.Int {
	// Newton's method crawls at high degrees unless it starts just above the root.
	estimate, _ := exp(quo(ln(whole(x)), ratio(n, 1))) // no larger than x, so in range
	root := ceil(mul(estimate, add(ratio(1, 1), twoTo(-trustBits)))).Num()
	degree, lower := big.NewInt(n), big.NewInt(n-1)
	for {
		next := new(big.Int).Exp(root, lower, nil)
		next.Quo(x, next).Add(next, new(big.Int).Mul(root, lower)).Quo(next, degree)
		if next.Cmp(root) >= 0 {
			return root
		}
		root = next
	}
}
