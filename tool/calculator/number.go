package calculator

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
)

const (
	maxBits   = 33220 // enough for maxDigits decimal digits
	trustBits = 256   // what is relied on in an approximation
	workBits  = 384   // what an approximation is computed with
	noiseBits = 100   // an uncertainty under 2^-noiseBits is rounding noise
	shownBits = 60    // what must be certain for shownDigits to be right
)

var (
	errTooLarge  = fmt.Errorf("the number is too large: the limit is %d digits", maxDigits)
	errTooSmall  = fmt.Errorf("the number is too close to zero: the limit is 1e-%d", maxDigits)
	errImprecise = errors.New("the result cannot be computed accurately; simplify the expression")
	errByZero    = errors.New("division by zero")
)

// A number is a value and how far from the truth it may be. Tracking that lets
// sin(pi) be 0 and tan(pi/2) an error, while a truly tiny result stays as it is.
// Numbers are never changed in place.
type number struct {
	value  *big.Rat
	margin *big.Rat // zero when the value is exact
}

func exact(value *big.Rat) number { return number{value, new(big.Rat)} }

// approximate wraps a value that is right to trustBits.
func approximate(value *big.Rat) number {
	return number{value, mul(abs(value), twoTo(-trustBits))}
}

func (n number) isExact() bool { return n.margin.Sign() == 0 }

// An operation computes a result, taking its arguments as exact.
type operation func(x ...*big.Rat) (number, error)

// apply runs op, and finds the result's margin by moving each argument by its own.
func apply(op operation, args ...number) (number, error) {
	values := make([]*big.Rat, len(args))
	for i, arg := range args {
		values[i] = arg.value
	}
	result, err := op(values...)
	if err != nil {
		return number{}, err
	}
	for i, arg := range args {
		if arg.isExact() {
			continue
		}
		// At the edge of a domain, as in acos(cos(0)), only one way is defined.
		for _, move := range []func(a, b *big.Rat) *big.Rat{add, sub} {
			moved := slices.Clone(values)
			moved[i] = move(arg.value, arg.margin)
			if other, err := op(moved...); err == nil {
				result.margin = add(result.margin, abs(sub(other.value, result.value)))
				break
			}
		}
	}
	return result.tidy()
}

// tidy keeps a number within the size limits and removes rounding noise.
func (n number) tidy() (number, error) {
	switch size := magnitude(n.value); {
	case size > maxBits-8 && abs(n.value).Cmp(pow10(maxDigits)) >= 0:
		return number{}, errTooLarge
	case size < -maxBits:
		return number{}, errTooSmall
	}
	if n.isExact() && bitLength(n.value) <= maxBits {
		return n, nil
	}
	value := toRat(toFloat(n.value))
	margin := add(n.margin, mul(abs(value), twoTo(-workBits)))
	n = number{value, toRat(new(big.Float).SetPrec(16).SetMode(big.AwayFromZero).SetRat(margin))}
	if magnitude(n.margin) < -2*maxBits {
		n.margin = twoTo(-2 * maxBits)
	}
	if magnitude(n.margin) > maxBits {
		return number{}, errImprecise
	}
	return n.snap(ratio(1, 2)), nil
}

// snap moves n to the nearest multiple of step if only noise lies between them.
func (n number) snap(step *big.Rat) number {
	if !n.isExact() && magnitude(n.margin) < -noiseBits {
		near := mul(nearest(quo(n.value, step)), step)
		if abs(sub(near, n.value)).Cmp(n.margin) <= 0 {
			n.value = near
		}
	}
	return n
}

// settled returns n's value for a function with steps, such as floor, where
// the smallest error can change the answer.
func (n number) settled() (*big.Rat, error) {
	if !n.isExact() && magnitude(n.margin) >= -noiseBits {
		return nil, errImprecise
	}
	return n.value, nil
}

// magnitude is log2|x| to within one, and 0 for zero.
func magnitude(x *big.Rat) int {
	if x.Sign() == 0 {
		return 0
	}
	return x.Num().BitLen() - x.Denom().BitLen()
}

func bitLength(x *big.Rat) int { return max(x.Num().BitLen(), x.Denom().BitLen()) }

func ratio(a, b int64) *big.Rat  { return big.NewRat(a, b) }
func whole(n *big.Int) *big.Rat  { return new(big.Rat).SetInt(n) }
func add(a, b *big.Rat) *big.Rat { return new(big.Rat).Add(a, b) }
func sub(a, b *big.Rat) *big.Rat { return new(big.Rat).Sub(a, b) }
func mul(a, b *big.Rat) *big.Rat { return new(big.Rat).Mul(a, b) }
func quo(a, b *big.Rat) *big.Rat { return new(big.Rat).Quo(a, b) }
func abs(x *big.Rat) *big.Rat    { return new(big.Rat).Abs(x) }
func neg(x *big.Rat) *big.Rat    { return new(big.Rat).Neg(x) }
func twoTo(n int) *big.Rat       { return raise(ratio(2, 1), int64(n)) }
func pow10(n int) *big.Rat       { return raise(ratio(10, 1), int64(n)) }

// raise returns x^n. The caller has checked that the result is of a usable size.
func raise(x *big.Rat, n int64) *big.Rat {
	if n < 0 {
		x, n = new(big.Rat).Inv(x), -n
	}
	power := big.NewInt(n)
	return new(big.Rat).SetFrac(new(big.Int).Exp(x.Num(), power, nil), new(big.Int).Exp(x.Denom(), power, nil))
}

func floor(x *big.Rat) *big.Rat { return whole(new(big.Int).Div(x.Num(), x.Denom())) }
func ceil(x *big.Rat) *big.Rat  { return neg(floor(neg(x))) }
func trunc(x *big.Rat) *big.Rat { return whole(new(big.Int).Quo(x.Num(), x.Denom())) }

// nearest rounds to a whole number, halves away from zero.
func nearest(x *big.Rat) *big.Rat { return trunc(add(x, ratio(int64(x.Sign()), 2))) }

// small returns x if it is a whole number no further from zero than limit.
func small(x *big.Rat, limit int64) (int64, bool) {
	if !x.IsInt() || abs(x).Cmp(ratio(limit, 1)) > 0 {
		return 0, false
	}
	return x.Num().Int64(), true
}
