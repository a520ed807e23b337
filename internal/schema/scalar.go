package schema

import (
	"math/big"
	"net/mail"
	"slices"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/troupe/troupe/internal/jsonx"
)

func (c *checker) checkString(n *node, v jsonx.Value) {
	if n.pattern != nil {
		if matches, sure := c.match(n.pattern, v.Text); !sure {
			c.doubts++
		} else if !matches {
			c.mustBe(func() string { return "text that matches the pattern " + shorten(n.pattern.exact().String(), 200) }, v)
		}
	}
	switch {
	case c.blank && isNeverBlank(n.format):
		c.failures++
	case c.excuse(n.format != ""):
	default:
		if wanted, ok := fitsFormat(n.format, v.Text); !ok {
			c.mustBe(func() string { return wanted }, v)
		}
	}
}

func isNeverBlank(format string) bool {
	words := strings.FieldsFunc(strings.ToLower(format), func(r rune) bool { return r < 'a' || r > 'z' })
	return !slices.Contains(words, "reference") && slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains(neverBlank, word)
	})
}

// neverBlank has a word of each such format's name: date-time, uuid4, ipv6, int64.
var neverBlank = strings.Fields(`date time datetime timestamp duration email hostname ipv ipvanyaddress cidrv
	uri url iri uuid guid ulid cuid nanoid int uint decimal double float`)

// fitsFormat checks the formats that models get wrong. Any other asks nothing.
func fitsFormat(format, text string) (wanted string, ok bool) {
	switch format {
	case "date":
		return "a date such as 2025-01-31", parses(time.DateOnly, text)
	case "date-time":
		return "a date and time with a zone, such as 2025-01-31T14:30:00Z", parses(time.RFC3339, text)
	case "time":
		// RFC 3339 wants a zone, but an opening hour has none and a model would invent it.
		return "a time such as 14:30:00", parses(time.TimeOnly, text) || parses("15:04:05Z07:00", text)
	case "email":
		address, err := mail.ParseAddress(text)
		return "an email address such as name@example.com", err == nil && (address.Address == text || address.String() == "<"+text+">")
	}
	return "", true
}

// parses is stricter than time.Parse, which takes a one-digit hour and a comma.
func parses(layout, text string) bool {
	_, err := time.Parse(layout, text)
	return err == nil && strings.IndexByte(text, ':') == strings.IndexByte(layout, ':') && !strings.Contains(text, ",")
}

func (c *checker) checkBound(b bound, v jsonx.Value) {
	kind, size, unit := jsonx.Number, 0, ""
	switch b.keyword {
	case "minLength", "maxLength":
		kind, size, unit = jsonx.String, utf8.RuneCountInString(v.Text), "character"
	case "minItems", "maxItems":
		kind, size, unit = jsonx.Array, len(v.Items), "item"
	case "minProperties", "maxProperties":
		kind, size, unit = jsonx.Object, len(v.Members), "key"
	}
	if v.Kind != kind {
		return
	}
	text := v.Text
	if unit != "" {
		v = jsonx.NewInt(int64(size))
	}
	relation, ok := b.holds(v)
	switch {
	case ok:
	case c.foreign && c.excuse(unit == "" && b.holdsRoughly(v) || b.keyword == "minLength" && b.holdsInUTF16(text)):
	case unit == "":
		c.mustBe(func() string { return relation + b.limit.Text }, v)
	default:
		if b.limit.Text != "1" {
			unit += "s"
		}
		c.fail(func() string {
			return c.path.subject() + " must have " + relation + b.limit.Text + " " + unit + ", not " + v.Text
		})
	}
}

func (b bound) holds(number jsonx.Value) (relation string, ok bool) {
	switch order := jsonx.Compare(number, b.limit); {
	case b.keyword == "multipleOf":
		return "a multiple of ", isMultiple(jsonx.ParseDecimal(number.Text), jsonx.ParseDecimal(b.limit.Text))
	case b.keyword == "exclusiveMinimum":
		return "greater than ", order > 0
	case b.keyword == "exclusiveMaximum":
		return "less than ", order < 0
	case strings.HasPrefix(b.keyword, "min"):
		return "at least ", order >= 0
	default:
		return "at most ", order <= 0
	}
}

// holdsInUTF16 counts as JavaScript, Java and .NET do, where an emoji is two characters.
func (b bound) holdsInUTF16(text string) bool {
	_, ok := b.holds(jsonx.NewInt(int64(len(utf16.Encode([]rune(text))))))
	return ok
}

// isMultiple works modulo the unit, so that a huge number costs linear time.
func isMultiple(number, unit jsonx.Decimal) bool {
	if number.Sign == 0 || unit.Sign == 0 {
		return true
	}
	if number.Exponent < unit.Exponent {
		return false
	}
	modulus, _ := new(big.Int).SetString(unit.Digits, 10)
	ten, rest, digit := big.NewInt(10), new(big.Int), new(big.Int)
	for _, d := range number.Digits {
		rest.Mul(rest, ten).Add(rest, digit.SetInt64(int64(d-'0'))).Rem(rest, modulus)
	}
	scale := new(big.Int).Exp(ten, big.NewInt(number.Exponent-unit.Exponent), modulus)
	return rest.Mul(rest, scale).Rem(rest, modulus).Sign() == 0
}
