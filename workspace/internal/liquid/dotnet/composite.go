package dotnet

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"sync"
)

var formatItem = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{\{|\}\}|\{(\d+) *(?:, *(-?\d+) *)?(?::([^{}]*))?\}|[{}]`)
})

// Composite fills in a text such as "{0} costs {1,8:C}". Of its count values, write gives one in a format.
func Composite(text string, count int, write func(index int, format string) (string, error)) (string, error) {
	var failure error
	filled := formatItem().ReplaceAllStringFunc(text, func(item string) string {
		if item == "{{" || item == "}}" || failure != nil {
			return item[:1]
		}
		m := formatItem().FindStringSubmatch(item)
		index, _ := strconv.Atoi(m[1]) // the largest int if it is too long
		width, _ := strconv.Atoi(cmp.Or(m[2], "0"))
		switch {
		case m[1] == "":
			failure = fmt.Errorf("the text has a stray %s; write an item such as {0} or {0:N2}, or double the brace", item)
		case index >= count:
			failure = fmt.Errorf("there is no value for %.40s; give one, or count from {0}", item)
		case width > maxWidth || width < -maxWidth:
			failure = fmt.Errorf("%.40s is wider than %d characters; narrow it", item, maxWidth)
		default:
			item, failure = write(index, m[3])
			return fmt.Sprintf("%*s", width, item)
		}
		return ""
	})
	return filled, failure
}
