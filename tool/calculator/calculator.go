// Package calculator gives an agent arithmetic that it can rely on.
//
//	agent := &troupe.Assistant{Model: model, Utilities: []*troupe.Utility{calculator.New()}}
//
// # Expressions
//
// The operators are + - * / ^ (or **), ! (factorial), // (division, rounded
// down) and % or mod (the remainder, with the divisor's sign). -2^2 is -4 and
// 2^3^2 is 512. Names, in any letter case:
//
//	pi e
//	sqrt cbrt root(x, n) pow(x, y) exp ln log (base 10) log(x, base) log2
//	sin cos tan asin acos atan sinh cosh tanh degrees radians
//	round floor ceil trunc (each takes optional decimal places; halves round away from zero)
//	abs min max sum mean mod gcd lcm factorial
//
// Angles are in radians, unless written 30° or 30 deg. Also understood are
// × ÷ − √ π, 3², 6 x 7, 2(3+4), 1e3, 0xFF, 1,234,567, 15% of 200 and a trailing =.
// What can be read in two ways is refused: 1,234, 6/2(1+2), 200 + 10% and 5!!.
//
// # Precision
//
// Fractions are exact: 0.1+0.2 is 0.3, and 2^64 has all its digits. An exact
// result is written in full if it has at most 100 decimals. Any other is rounded
// to 16 significant digits, but a fraction keeps its whole part and 4 decimals.
// Irrational steps are right to 77 digits; a difference smaller than that counts
// as none, so sin(pi) is 0, and a result that needs more is an error.
//
// # Limits
//
// A call takes up to 100 expressions of 2,000 characters, nested 100 deep, and
// gets 30 seconds. Every step must be under 1e10000, and 0 or over about 1e-10000.
package calculator

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/troupe/troupe"
)

const (
	maxExpressions = 100
	maxLength      = 2000   // characters in an expression
	maxDepth       = 100    // brackets, signs and powers inside one another
	maxDigits      = 10_000 // in a result, or any step towards it
	maxDecimals    = 100    // written out in an exact result
	minDecimals    = 4      // kept when a large fraction is rounded
	shownDigits    = 16     // significant, in a rounded result
	timeout        = 30 * time.Second
)

// New returns the utility "calculator", with one read-only tool of that name.
//
// The result for one expression is its value. For several it is a line each,
// and an error result only if all of them failed.
func New() *troupe.Utility {
	// The words are few because a CPU reads only tens of tokens a second.
	tool := troupe.Func("calculator", "Compute math: + - * / % ^ !, sqrt, ln, sin (radians), etc.", calculate)
	tool.ReadOnly = true
	tool.Timeout = timeout
	tool.Indication = "Calculating"
	return &troupe.Utility{
		Name:        "calculator",
		Description: "Exact arithmetic and common functions.",
		Prompt:      troupe.Text("For any arithmetic, call the calculator tool, then answer with its result."),
		Tools:       []*troupe.Tool{tool},
	}
}

type arguments struct {
	Expressions []string `json:"expressions" jsonschema:"whole formulas"`
}

func calculate(ctx context.Context, in arguments) (troupe.Result, error) {
	if isSplit(in.Expressions) {
		in.Expressions = []string{strings.Join(in.Expressions, " ")}
	}
	switch count := len(in.Expressions); {
	case count == 0 || count > maxExpressions:
		return troupe.Result{}, fmt.Errorf("give 1 to %d expressions, not %d", maxExpressions, count)
	case count == 1:
		value, err := evaluate(in.Expressions[0])
		return troupe.Result{Text: value}, err
	}
	lines := make([]string, len(in.Expressions))
	allFailed := true
	for i, expression := range in.Expressions {
		if err := ctx.Err(); err != nil {
			return troupe.Result{}, err
		}
		label := shorten(strings.TrimRight(strings.Join(strings.Fields(expression), " "), "=? "))
		if value, err := evaluate(expression); err != nil {
			lines[i] = label + ": error: " + err.Error()
		} else {
			lines[i], allFailed = label+" = "+value, false
		}
	}
	return troupe.Result{Text: strings.Join(lines, "\n"), Error: allFailed}, nil
}

// isSplit spots one expression that was sent as a list of numbers and operators, as
// small models do. A longer piece is left alone: it might have needed brackets.
func isSplit(pieces []string) bool {
	for i, piece := range pieces {
		piece = strings.TrimSpace(piece)
		isOperator := len(piece) == 1 && strings.ContainsAny(piece, "+-*/^")
		isNumber := piece != "" && strings.Trim(piece, "0123456789.") == ""
		if i%2 == 0 && !isNumber || i%2 == 1 && !isOperator {
			return false
		}
	}
	return len(pieces) >= 3 && len(pieces)%2 == 1
}
