package console

import (
	"fmt"
	"slices"
	"strings"
)

// TitleWidth is how many columns a table gives to a title or a description.
const TitleWidth = 60

// Counted returns a number with its noun, such as "2 errors".
func Counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// JoinFilled joins the texts that are not empty.
func JoinFilled(separator string, texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), separator)
}
