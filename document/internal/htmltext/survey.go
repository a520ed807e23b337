package htmltext

import (
	"context"
	"errors"
	"io"
	"strings"
	"unicode"

	"golang.org/x/net/html"
)

const maxGaps = 1 << 20

var errHugeTag = errors.New("it has an HTML tag that is too large to read; print the page to PDF and send that")

// survey is a first pass, which fails on a page that is not safe to read. It says of each table
// whether it only arranges the page, as in an email: it holds other tables and has no header cells.
func survey(ctx context.Context, source string) (layouts []bool, err error) {
	type open struct {
		index  int
		headed bool
	}
	var stack []open
	guard := &tagGuard{source: source}
	tokens := html.NewTokenizer(guard)
	for kind := tokens.Next(); kind != html.ErrorToken && ctx.Err() == nil; kind = tokens.Next() {
		guard.start, guard.gaps = guard.start+len(tokens.Raw()), 0
		name, _ := tokens.TagName()
		if kind == html.SelfClosingTagToken {
			tokens.NextIsNotRawText()
		}
		switch last := len(stack) - 1; {
		case string(name) == "table" && kind != html.EndTagToken:
			if last >= 0 && !stack[last].headed {
				layouts[stack[last].index] = true
			}
			stack, layouts = append(stack[:min(len(stack), maxDepth)], open{index: len(layouts)}), append(layouts, false)
		case string(name) == "table" && last >= 0:
			stack = stack[:last]
		case string(name) == "th" && last >= 0:
			stack[last].headed = true
		}
	}
	if errors.Is(tokens.Err(), errHugeTag) {
		return nil, errHugeTag
	}
	return layouts, nil
}

// A tagGuard feeds the tokenizer, which would keep millions of one tag's attributes in memory.
// A tag's length cannot be the limit, because it may hold a whole picture.
type tagGuard struct {
	source string
	// start is where the present token starts, and gaps counts the places in it where an attribute might.
	read, start, gaps int
}

func (g *tagGuard) Read(buffer []byte) (int, error) {
	n := copy(buffer[:min(len(buffer), 64<<10)], g.source[g.read:])
	if g.read += n; n == 0 {
		return 0, io.EOF
	}
	if token := g.source[g.start:]; len(token) > 1 && token[0] == '<' && (token[1] == '/' || unicode.IsLetter(rune(token[1]))) {
		for _, b := range buffer[:n] {
			if b <= ' ' || strings.IndexByte(`/"'`, b) >= 0 {
				g.gaps++
			}
		}
	}
	if g.gaps > maxGaps {
		return 0, errHugeTag
	}
	return n, nil
}
