package liquid

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/troupe/troupe/internal/suggest"
)

// An expression translates the inside of one tag. After its first error it is
// at the end of its input, so callers need not check at each step.
type expression struct {
	*translator
	// token is the next one, or "" at the end.
	token string
	rest  string
	count int
	err   error
}

// maxTokens also bounds how deep an expression nests.
const maxTokens = 1000

var tokenPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?s:-?\d+(\.\d+)?|[\pL_][\pL\pM\pN_-]*\??|[=!<>]=|<>|\.\.|.)`)
})

func (e *expression) fail(err error) {
	if e.err == nil {
		e.err = err
	}
	e.token, e.rest = "", ""
}

func (e *expression) unexpected() {
	if e.token == "" {
		e.fail(errors.New("it ends too early; finish the expression"))
	}
	e.fail(fmt.Errorf("unexpected %.40q; remove it, or put text in straight quotes", e.token))
}

func (e *expression) advance() string {
	taken := e.token
	e.rest = strings.TrimLeftFunc(e.rest, unicode.IsSpace)
	n := len(tokenPattern().FindString(e.rest))
	if isString(e.rest) {
		n = quotedLength(e.rest)
	}
	switch e.count++; {
	case n < 0:
		e.fail(errors.New("a string is not closed; add its quote"))
	case e.count > maxTokens:
		e.fail(fmt.Errorf("it has more than %d parts; split it up", maxTokens))
	default:
		e.token, e.rest = e.rest[:n], e.rest[n:]
	}
	return taken
}

// accept takes the next token if it is one of these.
func (e *expression) accept(tokens ...string) bool {
	found := slices.Contains(tokens, e.token)
	if found {
		e.advance()
	}
	return found
}

func (e *expression) expect(token string) {
	if !e.accept(token) {
		e.fail(fmt.Errorf("%q is missing; add it", token))
	}
}

func (e *expression) word() string {
	if first, _ := utf8.DecodeRuneInString(e.token); first != '_' && !unicode.IsLetter(first) {
		e.unexpected()
	}
	return e.advance()
}

func (e *expression) name() string { return identifier(e.word()) }

func (e *expression) condition() string {
	left := e.comparison()
	if operator := e.token; e.accept("and", "or") {
		return fmt.Sprintf("(%s %s %s)", left, operator, e.condition())
	}
	return left
}

func (e *expression) comparison() string {
	left := e.filtered()
	operator := e.token
	if !e.accept("==", "!=", "<>", "<", ">", "<=", ">=", "contains", "startswith", "endswith") {
		return left
	}
	right := e.filtered()
	switch operator {
	case "==":
		return equality(left, right)
	case "!=", "<>":
		return "(" + equality(left, right) + " == false)"
	case "startswith", "endswith":
		return apply(left, "__"+operator, right)
	}
	return fmt.Sprintf("(%s %s %s)", left, operator, right)
}

func equality(left, right string) string {
	if left == "__empty" || left == "__blank" {
		left, right = right, left
	}
	if right == "__empty" || right == "__blank" {
		return apply(left, right)
	}
	return fmt.Sprintf("(%s == %s)", left, right)
}

func (e *expression) filtered() string {
	value := e.value()
	for e.accept("|") {
		filter := e.word()
		if _, known := publicFilters()[filter]; !known {
			e.fail(fmt.Errorf("unknown filter %q%s", filter, suggest.Hint(filter, slices.Sorted(maps.Keys(publicFilters())))))
		}
		args := e.arguments(filter)
		literals := []string{e.literal(value)}
		for _, arg := range args {
			literals = append(literals, e.literal(arg))
		}
		if err := checkFormat(filter, literals); err != nil {
			e.fail(err)
		}
		value = apply(value, filter, args...)
	}
	return value
}

// arguments reads those of a filter. The only one with a name, format_string's culture, comes first.
func (e *expression) arguments(filter string) (args []string) {
	if filter == "format_string" {
		args = []string{"nil"}
	}
	for more := e.accept(":"); more; more = e.accept(",") {
		if filter == "format_string" && e.token == "culture" && strings.HasPrefix(strings.TrimSpace(e.rest), ":") {
			e.advance()
			e.advance()
			args[0] = e.value()
		} else {
			args = append(args, e.value())
		}
	}
	return args
}

// literal returns the text of a translated value that is a string, and "" for any other.
func (e *expression) literal(value string) string {
	index, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(value, constantsName+"["), "]"))
	if err != nil || !strings.HasPrefix(value, constantsName) {
		return ""
	}
	return e.constants[index]
}

// apply writes a call of a filter. Each takes the rendering first, to be charged to it.
func apply(value, filter string, args ...string) string {
	return fmt.Sprintf("(%s | %s: %s)", value, filter, strings.Join(append([]string{renderingName}, args...), ", "))
}

func (e *expression) value() string {
	value := e.operand()
	for {
		switch {
		case e.accept("."):
			if member := e.word(); identifier(member) == member {
				value += "." + member
			} else {
				value += "[" + e.constant(member) + "]"
			}
		case e.accept("["):
			value += "[" + e.value() + "]"
			e.expect("]")
		default:
			return value
		}
	}
}

func (e *expression) operand() string {
	switch token := e.token; {
	case isString(token):
		return e.constant(unquote(e.advance()))
	case strings.ContainsAny(token, "0123456789") && strings.Trim(token, "-.0123456789") == "":
		if len(token) > 18 {
			e.fail(errors.New("a number has more than 18 digits; put it in quotes"))
		}
		return e.advance()
	case e.accept("empty", "blank"):
		return "__" + token
	case e.accept("nil", "null"):
		return "nil"
	case e.accept("true", "false"):
		return token
	case e.accept("("):
		inner := e.condition()
		if e.accept("..") {
			inner = apply(inner, "__range", e.value())
		}
		e.expect(")")
		return inner
	}
	return e.name()
}

// alternatives reads the values of a "when" or a "cycle".
func (e *expression) alternatives() string {
	values := []string{e.value()}
	for e.accept(",", "or") {
		values = append(values, e.value())
	}
	return strings.Join(values, ", ")
}

func (e *expression) loop() string {
	variable := e.name()
	e.expect("in")
	loop := variable + " in " + apply(e.filtered(), "__list")
	for {
		switch modifier := e.token; {
		case e.accept(","):
		case e.accept("reversed"):
			loop += " reversed"
		case e.accept("limit", "offset", "cols"):
			e.expect(":")
			loop += " " + modifier + ": " + apply(e.value(), "__integer")
		default:
			return loop
		}
	}
}

// cycle stands in for the engine's tag, which is not safe for concurrent use.
// Cycles advance together if they have the same name, or else the same text.
func (e *expression) cycle(source string) string {
	group, values := e.constant(source), e.alternatives()
	if e.accept(":") {
		group, values = values, e.alternatives()
	}
	return apply("nil", "__cycle", group, values)
}

func isString(text string) bool { return text != "" && (text[0] == '"' || text[0] == '\'') }

// unquote decodes backslash escapes, and keeps a backslash that starts none.
func unquote(token string) string {
	var out strings.Builder
	for rest := token[1 : len(token)-1]; rest != ""; {
		r, _, tail, err := strconv.UnquoteChar(rest, 0)
		switch {
		case strings.HasPrefix(rest, `\"`), strings.HasPrefix(rest, `\'`):
			r, tail = rune(rest[1]), rest[2:]
		case err != nil:
			r, tail = '\\', rest[1:]
		}
		out.WriteRune(r)
		rest = tail
	}
	return out.String()
}

// identifier respells a name that the engine would not take for a variable.
func identifier(name string) string {
	foreign := strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf })
	if foreign || strings.HasPrefix(name, "__") || slices.Contains([]string{"and", "or", "in", "contains", "nil", "true", "false"}, name) {
		return fmt.Sprintf("_x%x", name)
	}
	return name
}
