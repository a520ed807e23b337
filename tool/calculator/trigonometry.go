package calculator

import (
	"errors"
	"math/big"
)

func degree() *big.Rat { return quo(pi(), ratio(180, 1)) }

func sin(x ...*big.Rat) (number, error) { return sine(x[0], 0) }
func cos(x ...*big.Rat) (number, error) { return sine(x[0], 1) }

func tan(x ...number) (number, error) {
	rise, err := apply(sin, x...)
	if err != nil {
		return number{}, err
	}
	run, err := apply(cos, x...)
	if err != nil {
		return number{}, err
	}
	if run.value.Sign() == 0 {
		return number{}, errors.New("tan is not defined at that angle")
	}
	return apply(divide, rise, run)
}

func arcsine(x ...*big.Rat) (number, error) {
	if abs(x[0]).Cmp(ratio(1, 1)) > 0 {
		return number{}, errors.New("asin and acos need a number from -1 to 1")
	}
	return approximate(asin(x[0])), nil
}

func arccosine(x ...*big.Rat) (number, error) {
	angle, err := arcsine(x...)
	if err != nil {
		return number{}, err
	}
	right := approximate(mul(pi(), ratio(1, 2)))
	return number{sub(right.value, angle.value), add(right.margin, angle.margin)}, nil
}

// hyperbolic makes a function of e^x and e^-x.
func hyperbolic(combine func(up, down *big.Rat) *big.Rat) function {
	return smooth(1, func(x ...*big.Rat) (number, error) {
		up, err := exp(x[0])
		if err != nil {
			return number{}, errTooLarge
		}
		n := approximate(combine(up, new(big.Rat).Inv(up)))
		n.margin = add(n.margin, twoTo(-trustBits)) // near 0 the two cancel
		return n, nil
	})
}
