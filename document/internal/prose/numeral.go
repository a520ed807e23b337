package prose

import (
	"strconv"
	"strings"
)

// Numeral writes a list's number as "1", "a", "A", "i" or "I" would be written.
func Numeral(n int, like string) string {
	var text string
	switch lower := strings.ToLower(like); {
	case n < 1 || n >= 4000 || lower != "a" && lower != "i":
		return strconv.Itoa(n)
	case lower == "a":
		text = strings.Repeat(string(rune('a'+(n-1)%26)), 1+(n-1)/26)
	default:
		letters := strings.Fields("m cm d cd c xc l xl x ix v iv i")
		for i, value := range []int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1} {
			text, n = text+strings.Repeat(letters[i], n/value), n%value
		}
	}
	if like == "A" || like == "I" {
		return strings.ToUpper(text)
	}
	return text
}
