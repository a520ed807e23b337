package calculator

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var values = map[string]string{
	"6*7": "42", "1234 * 5678": "7006652", "0.1+0.2": "0.3", "7/2": "3.5", "2^64": "18446744073709551616",
	"-2^2": "-4", "2^3^2": "512", "2**-2": "0.25", "(-2)^3": "-8", "2*-3": "-6", "1--1": "2", "10-2-3": "5", "8/4/2": "1",
	"0^0": "1", "1^(9^99)": "1", "(-1)^(10^50+1)": "-1", "-3!": "-6", "0!": "1", "2^3!": "64", "25!": "15511210043330985984000000",
	"7 % 3": "1", "-7 % 3": "2", "7 % -3": "-2", "5.5 mod 2": "1.5", "-7 // 2": "-4", "2^1000 % 1000": "376", "10%3": "1",
	"1/3": "0.3333333333333333", "2/3": "0.6666666666666667", "1/3*3": "1", "10^20/3": "33333333333333333333.3333",
	"1+1e-30/3": "1.000000000000000", "1e-200": "1e-200", "1e-20/3": "3.333333333333333e-21", "2^-20": "0.00000095367431640625",

	"pi": "3.141592653589793", "e": "2.718281828459045", "sqrt(2)": "1.414213562373095", "sqrt(2)^2": "2", "sqrt(0.01)": "0.1",
	"sqrt((10^30+1)^2)": "1000000000000000000000000000001", "cbrt(-27)": "-3", "8^(2/3)": "4", "root(2^9000, 3000)": "8",
	"sin(pi)": "0", "cos(pi/2)": "0", "cos(0)": "1", "sin(30°)": "0.5", "tan(45 deg)": "1", "degrees(atan(1))": "45",
	"acos(cos(0))": "0", "acos(-1)": "3.141592653589793", "sin(1e22)": "-0.8522008497671888", "sin(1e-200)": "1e-200", "sinh(0)": "0",
	"ln(e)": "1", "ln(1)": "0", "log(1000)": "3", "log(8, 2)": "3", "log2(1024)": "10", "log10(1e-5000)": "-5000",
	"exp(1000)": "1.970071114017047e434", "exp(1e-20)-1": "1e-20", "ceil(exp(-1000))": "1", "floor(log(1000))": "3",
	"sqrt(2)*sqrt(2)-2": "0", "(-2)^log2(8)": "-8", "log(1000)!": "6", "(3*pi) % pi": "0", "sqrt(sin(pi))": "0",
	"1000*(1+0.05/365)^(365*30)": "4481.228688524515", "(1+1e-30)^(1e30)": "2.718281828459045",
	"round(2.5)": "3", "round(-2.5)": "-3", "round(2.675, 2)": "2.68", "round(1250, -2)": "1300", "round(pi, 30)": "3.14159265358979323846264338328",
	"floor(-1.5)": "-2", "ceil(-1.5)": "-1", "trunc(-1.5)": "-1", "abs(-3)": "3", "min(3, 1/2, 2)": "0.5", "max(1,234)": "234",
	"sum(1,2,3)": "6", "mean(1,2)": "1.5", "gcd(12, 18)": "6", "lcm(4, 6, 10)": "60", "lcm(0, 0)": "0",

	"6 × 7": "42", "84 ÷ 2": "42", "50 − 8": "42", "6 x 7": "42", "6X7": "42", "6*7 =": "42", "6*7 = ?": "42", "=6*7": "42",
	"\ufeff6\u00a0* 7\r\n": "42", "（６＊７）": "42", "1e3": "1000", "1E-3": "0.001", ".5+5.": "5.5", "010": "10", "0xFF": "255",
	"SQRT(16)": "4", "Math.sqrt(16)": "4", "√16 + 1": "5", "3² + 4²": "25", "10⁻²": "0.01", "2π/pi": "2", "[1+2]*3": "9",
	"2(3+4)": "14", "(1+2)(3+4)": "21", "1_000 + 1": "1001", "1,234,567 + 1": "1234568", "1,234.5 * 2": "2469",
	"15% of 200": "30", "200 * 15%": "30", "15% * 200": "30", "200 * (1 + 10%)": "220", "7% - 3%": "0.04", "7%+3%": "0.1",
}

var refusals = map[string]string{
	"": "empty", " = ": "empty", "1+": "ends", "(1": `")"`, "(1]": `")"`, "1)": "operator", "2 3": "operator", "1 1/2": "operator",
	"2²3": "operator", "1.2.3": "not a number", ".": "not a number", "$5": "a number", "2x+3": `unknown name "x"`, "1+1=2": "equations",
	"foo(1)": `unknown name "foo"`, "sqrt 4": "parentheses", "sqrt(1,2)": "too many", "pow(2)": "too few", "max()": "a number",

	"1,234 * 2": "ambiguous", "1,5": "ambiguous", "1.234,56": "ambiguous", "max(1,000, 2)": "ambiguous", "6/2(1+2)": "ambiguous",
	"1/2pi": "ambiguous", "2^3pi": "ambiguous", "√2pi": "ambiguous", "5!!": "ambiguous", "200 + 10%": "ambiguous",

	"1/0": "by zero", "1%0": "by zero", "0^-1": "by zero", "1/sin(pi)": "by zero", "root(2, 0)": "by zero", "tan(pi/2)": "not defined",
	"sqrt(-1)": "not a real", "(-2)^pi": "not a real", "ln(0)": "above 0", "log(2, 1)": "base", "asin(2)": "-1 to 1",
	"2.5!": "whole", "(-1)!": "whole", "round(1, 0.5)": "whole", "gcd(1.5, 3)": "whole",

	"9^9^9": "too large", "9^9^9^9": "too large", "1e999999999999999999999": "too large", "1000000000!": "too large", "5000!": "too large",
	"exp(1e100)": "too large", "10^10000": "too large", "1e9000*1e9000": "too large", "0.5^1e9": "close to zero", "1e-99999": "close to zero",
	"sin(1e500)": "accurately", "(pi+1e200)-1e200": "accurately", "floor(pi*1e200)": "accurately",

	strings.Repeat("(", maxDepth) + "1": "nested", strings.Repeat("-", maxDepth) + "1": "nested", strings.Repeat("1+", maxLength): "longer",
}

func TestValues(t *testing.T) {
	for expression, want := range values {
		if got, err := evaluate(expression); got != want || err != nil {
			t.Errorf("%s = %q, %v; want %s", expression, got, err, want)
		}
	}
	if got, err := evaluate("10^9999*9"); len(got) != maxDigits {
		t.Errorf("the largest result has %d digits, %v; want %d", len(got), err, maxDigits)
	}
}

func TestRefusals(t *testing.T) {
	for expression, want := range refusals {
		if got, err := evaluate(expression); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s = %q, %v; want an error with %q", shorten(expression), shorten(got), err, want)
		}
	}
}

func TestEveryAdvertisedNameExists(t *testing.T) {
	for name := range strings.SplitSeq(strings.Replace(functionNames, " and ", ", ", 1), ", ") {
		if _, ok := lookup(name); !ok {
			t.Errorf("%s is not defined", name)
		}
	}
}

func TestFunctionsAgreeWithPackageMath(t *testing.T) {
	for name, reference := range map[string]func(float64) float64{
		"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
		"sinh": math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh, "exp": math.Exp, "ln": math.Log, "log": math.Log10,
		"log2": math.Log2, "sqrt": math.Sqrt, "cbrt": math.Cbrt, "floor": math.Floor, "ceil": math.Ceil, "round": math.Round,
	} {
		for i := -24.0; i <= 24; i++ {
			x := i * i * i / 64
			text, err := evaluate(fmt.Sprintf("%s(%v)", name, x))
			got, _ := strconv.ParseFloat(text, 64)
			want := reference(x)
			undefined := math.IsNaN(want) || math.IsInf(want, 0)
			if undefined != (err != nil) || !undefined && math.Abs(got-want) > 1e-13*math.Abs(want) {
				t.Errorf("%s(%v) = %s, %v; want %v", name, x, text, err, want)
			}
		}
	}
}

func TestUndoingAnOperationIsExact(t *testing.T) {
	for seed := range 100 {
		positive := rapid.Int64Range(1, math.MaxInt64)
		a, b, n := positive.Example(seed), positive.Example(seed+1000), seed%40+1
		for _, form := range []string{"%[1]d / %[2]d * %[2]d + 0*%[3]d", "root((%[1]d/%[2]d)^%[3]d, %[3]d) * %[2]d", "(%[1]d + %[2]de-%[3]d) - %[2]d/10^%[3]d"} {
			expression := fmt.Sprintf(form, a, b, n)
			if got, err := evaluate(expression); got != strconv.FormatInt(a, 10) {
				t.Errorf("%s = %s, %v; want %d", expression, got, err, a)
			}
		}
	}
}

func FuzzEvaluate(f *testing.F) {
	for _, table := range []map[string]string{values, refusals} {
		for expression := range table {
			f.Add(expression)
		}
	}
	f.Fuzz(func(t *testing.T, expression string) {
		text, err := evaluate(expression)
		if err != nil {
			if strings.Contains(err.Error(), "\n") {
				t.Fatalf("the error has several lines: %q", err)
			}
			return
		}
		value, ok := new(big.Rat).SetString(text)
		if !ok || len(text) > maxDigits+maxDecimals+2 {
			t.Fatalf("the result %q is not a number within the limits", shorten(text))
		}
		again, err := evaluate(text)
		if back, ok := new(big.Rat).SetString(again); err == nil && (!ok || back.Cmp(value) != 0) {
			t.Fatalf("the result %s reads back as %s", text, again)
		}
	})
}

func BenchmarkEvaluate(b *testing.B) {
	for name, expression := range map[string]string{
		"product": "1234 * 5678", "sine": "sin(pi/7)", "refused": "9^9^9",
		"longest": strings.Repeat("7^9999/3^9999+", maxLength/15) + "1",
		"tiniest": strings.Repeat("atan(", maxDepth-2) + "1e-9999" + strings.Repeat(")", maxDepth-2),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := evaluate(expression); (err != nil) != (name == "refused") {
					b.Fatal(err)
				}
			}
		})
	}
}
