package calculator

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
)

// A function is what a name or an operator stands for.
type function struct {
	fewest, most int // arguments
	call         func(args ...number) (number, error)
}

const functionNames = "sqrt, cbrt, root, pow, exp, ln, log, log2, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, " +
	"degrees, radians, abs, round, floor, ceil, trunc, min, max, sum, mean, mod, gcd, lcm, factorial, pi and e"

// lookup finds an operator, or a function or constant by its lower-case name.
func lookup(name string) (function, bool) {
	const many = maxLength
	var f function
	switch name {
	case "+":
		f = smooth(2, exactly(add))
	case "-":
		f = smooth(2, exactly(sub))
	case "*":
		f = smooth(2, exactly(mul))
	case "/":
		f = smooth(2, divide)
	case "//":
		f = function{2, 2, floorDivide}
	case "%", "mod":
		f = function{2, 2, modulo}
	case "^", "pow", "power":
		f = smooth(2, power)
	case "pi":
		f = smooth(0, func(...*big.Rat) (number, error) { return approximate(pi()), nil })
	case "e":
		f = smooth(0, func(...*big.Rat) (number, error) { return exponential(ratio(1, 1)) })
	case "sqrt":
		f = withSecond(power, ratio(1, 2))
	case "cbrt":
		f = withSecond(power, ratio(1, 3))
	case "root", "nthroot":
		f = smooth(2, nthRoot)
	case "exp":
		f = smooth(1, exponential)
	case "ln":
		f = smooth(1, logarithm)
	case "log":
		f = function{1, 2, func(x ...number) (number, error) {
			return apply(logarithm, append(x, exact(ratio(10, 1)))[:2]...)
		}}
	case "log10":
		f = withSecond(logarithm, ratio(10, 1))
	case "log2":
		f = withSecond(logarithm, ratio(2, 1))
	case "sin":
		f = smooth(1, sin)
	case "cos":
		f = smooth(1, cos)
	case "tan":
		f = function{1, 1, tan}
	case "asin", "arcsin":
		f = smooth(1, arcsine)
	case "acos", "arccos":
		f = smooth(1, arccosine)
	case "atan", "arctan":
		f = smooth(1, func(x ...*big.Rat) (number, error) { return approximate(atan(x[0])), nil })
	case "sinh":
		f = hyperbolic(func(up, down *big.Rat) *big.Rat { return mul(sub(up, down), ratio(1, 2)) })
	case "cosh":
		f = hyperbolic(func(up, down *big.Rat) *big.Rat { return mul(add(up, down), ratio(1, 2)) })
	case "tanh":
		f = hyperbolic(func(up, down *big.Rat) *big.Rat { return quo(sub(up, down), add(up, down)) })
	case "radians":
		f = smooth(1, func(x ...*big.Rat) (number, error) { return approximate(mul(x[0], degree())), nil })
	case "degrees":
		f = smooth(1, func(x ...*big.Rat) (number, error) { return approximate(quo(x[0], degree())), nil })
	case "abs":
		f = smooth(1, func(x ...*big.Rat) (number, error) { return exact(abs(x[0])), nil })
	case "round":
		f = rounding(nearest)
	case "floor":
		f = rounding(floor)
	case "ceil", "ceiling":
		f = rounding(ceil)
	case "trunc":
		f = rounding(trunc)
	case "min":
		f = function{1, many, func(x ...number) (number, error) { return slices.MinFunc(x, compare), nil }}
	case "max":
		f = function{1, many, func(x ...number) (number, error) { return slices.MaxFunc(x, compare), nil }}
	case "sum":
		f = function{1, many, fold(exactly(add))}
	case "mean", "avg", "average":
		f = function{1, many, mean}
	case "gcd":
		f = function{2, many, fold(gcd)}
	case "lcm":
		f = function{2, many, fold(lcm)}
	case "factorial", "fact":
		f = smooth(1, factorial)
	}
	return f, f.call != nil
}

func smooth(arguments int, op operation) function {
	return function{arguments, arguments, func(x ...number) (number, error) { return apply(op, x...) }}
}

func withSecond(op operation, second *big.Rat) function {
	return function{1, 1, func(x ...number) (number, error) { return apply(op, x[0], exact(second)) }}
}

func exactly(op func(a, b *big.Rat) *big.Rat) operation {
	return func(x ...*big.Rat) (number, error) { return exact(op(x[0], x[1])), nil }
}

func fold(op operation) func(...number) (number, error) {
	return func(x ...number) (total number, err error) {
		total = x[0]
		for _, n := range x[1:] {
			if total, err = apply(op, total, n); err != nil {
				break
			}
		}
		return total, err
	}
}

func compare(a, b number) int { return a.value.Cmp(b.value) }

func mean(x ...number) (number, error) {
	total, err := fold(exactly(add))(x...)
	if err != nil {
		return number{}, err
	}
	return apply(divide, total, exact(ratio(int64(len(x)), 1)))
}

func divide(x ...*big.Rat) (number, error) {
	if x[1].Sign() == 0 {
		return number{}, errByZero
	}
	return exact(quo(x[0], x[1])), nil
}

func floorDivide(x ...number) (number, error) {
	quotient, err := apply(divide, x...)
	if err != nil {
		return number{}, err
	}
	return rounding(floor).call(quotient)
}

// modulo's result has the sign of the divisor.
func modulo(x ...number) (number, error) {
	times, err := floorDivide(x...)
	if err != nil {
		return number{}, err
	}
	return apply(func(x ...*big.Rat) (number, error) { return exact(sub(x[0], mul(x[1], times.value))), nil }, x...)
}

// rounding takes a number and, optionally, how many decimal places to keep.
func rounding(toWhole func(*big.Rat) *big.Rat) function {
	return function{1, 2, func(x ...number) (number, error) {
		places, ok := small(append(x, exact(new(big.Rat)))[1].value, maxDecimals)
		if !ok {
			return number{}, fmt.Errorf("decimal places must be a whole number from -%d to %[1]d", maxDecimals)
		}
		scale := pow10(int(places))
		scaled, err := number{mul(x[0].value, scale), mul(x[0].margin, scale)}.snap(ratio(1, 2)).settled()
		if err != nil {
			return number{}, err
		}
		return exact(quo(toWhole(scaled), scale)).tidy()
	}}
}

func nthRoot(x ...*big.Rat) (number, error) {
	exponent, err := divide(ratio(1, 1), x[1])
	if err != nil {
		return number{}, err
	}
	return power(x[0], exponent.value)
}

// logarithm is that of x[0], natural or to the base x[1].
func logarithm(x ...*big.Rat) (number, error) {
	switch {
	case x[0].Sign() <= 0:
		return number{}, errors.New("a logarithm needs a number above 0")
	case len(x) == 1:
		return approximate(ln(x[0])), nil
	case x[1].Sign() <= 0 || x[1].Cmp(ratio(1, 1)) == 0:
		return number{}, errors.New("a logarithm's base must be above 0, and not 1")
	}
	return approximate(quo(ln(x[0]), ln(x[1]))), nil
}

func factorial(x ...*big.Rat) (number, error) {
	if !x[0].IsInt() || x[0].Sign() < 0 {
		return number{}, errors.New("a factorial needs a whole number, 0 or more")
	}
	n, ok := small(x[0], maxDigits)
	if !ok {
		return number{}, errTooLarge
	}
	return exact(whole(new(big.Int).MulRange(1, n))), nil
}

func gcd(x ...*big.Rat) (number, error) {
	if !x[0].IsInt() || !x[1].IsInt() {
		return number{}, errors.New("gcd and lcm need whole numbers")
	}
	return exact(whole(new(big.Int).GCD(nil, nil, x[0].Num(), x[1].Num()))), nil
}

func lcm(x ...*big.Rat) (number, error) {
	common, err := gcd(x...)
	if err != nil || common.value.Sign() == 0 {
		return common, err
	}
	return divide(abs(mul(x[0], x[1])), common.value)
}
