package web

import (
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/troupe/troupe/tool/internal/fetch"
)

// Markdown repeats an indent on every line, a full address in every link and a
// row's width in every row, so a small page could make a huge text.
const (
	maxIndents    = 6
	maxLinksBytes = 2 << 20
	maxTableCells = 200_000
	maxSpan       = 100
)

// A tidier prepares HTML for conversion.
type tidier struct {
	base             *url.URL
	linkBytes, cells int
}

func newTidier(address *url.URL, base string) *tidier {
	public := *address
	public.User = nil
	if declared, err := public.Parse(strings.TrimSpace(base)); err == nil && fetch.IsWeb(declared) {
		return &tidier{base: declared}
	}
	return &tidier{base: &public}
}

func (t *tidier) visit(node *html.Node, indents int) {
	switch node.DataAtom {
	case atom.A:
		node.Attr = []html.Attribute{{Key: "href", Val: t.link(attribute(node.Attr, "href"))}}
	case atom.Img:
		// One with no description is most likely an ornament.
		source, alt := "", strings.TrimSpace(attribute(node.Attr, "alt"))
		if alt != "" {
			source = t.link(attribute(node.Attr, "src"))
		}
		node.Attr = []html.Attribute{{Key: "src", Val: source}, {Key: "alt", Val: alt}}
	case atom.Ul, atom.Ol, atom.Blockquote:
		if indents++; indents > maxIndents {
			rename(node, "div")
		}
		if _, err := strconv.ParseInt(attribute(node.Attr, "start"), 10, 16); err != nil {
			node.Attr = nil
		}
	case atom.Table:
		if t.isGrid(node) {
			escapeBars(node)
		} else {
			unravel(node)
		}
	case atom.Sup:
		// Or 10² would read as 102.
		if text := node.FirstChild; text != nil && text.Type == html.TextNode && strings.IndexAny(text.Data, "-−0123456789") == 0 {
			text.Data = "^" + text.Data
		}
	}
	for child := range node.ChildNodes() {
		joinText(child)
		t.visit(child, indents)
	}
}

// joinText takes in the text nodes that follow one, which the converter would do in quadratic time.
func joinText(node *html.Node) {
	if node.Type != html.TextNode {
		return
	}
	texts := []string{node.Data}
	for next := node.NextSibling; next != nil && next.Type == html.TextNode; next = node.NextSibling {
		texts = append(texts, next.Data)
		node.Parent.RemoveChild(next)
	}
	node.Data = strings.Join(texts, "")
}

// link returns the full address of a link, or nothing if it is of no use to a model.
func (t *tidier) link(reference string) string {
	reference = strings.TrimSpace(reference)
	if reference == "" || reference[0] == '#' || t.linkBytes > maxLinksBytes {
		return ""
	}
	target, err := t.base.Parse(reference)
	if err != nil || !fetch.IsWeb(target) && target.Scheme != "mailto" && target.Scheme != "tel" {
		return ""
	}
	address := target.String()
	if t.linkBytes += len(address); len(address) > maxLinkBytes {
		return ""
	}
	return address
}

// isGrid reports whether Markdown can show a table as one. Others only lay a page out.
func (t *tidier) isGrid(table *html.Node) bool {
	rows, row, widest, spanning := 0, 0, 0, 0
	for node := range table.Descendants() {
		switch node.DataAtom {
		case atom.Table, atom.Ul, atom.Ol, atom.Blockquote, atom.Pre, atom.Hr, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
			return false
		case atom.Tr:
			rows, row = rows+1, 0
		case atom.Td, atom.Th:
			columns, height := span(node, "colspan"), span(node, "rowspan")
			if max(columns, height) > maxSpan {
				return false
			}
			if height > 1 {
				spanning += columns * height
			}
			row += columns
			widest = max(widest, row)
		}
	}
	cells := rows*widest + spanning*maxSpan
	if widest < 2 || widest > maxSpan || t.cells+cells > maxTableCells || attribute(table.Attr, "role") == "presentation" {
		return false
	}
	t.cells += cells
	return true
}

func span(cell *html.Node, key string) int {
	n, _ := strconv.Atoi(attribute(cell.Attr, key))
	return max(n, 1)
}

func escapeBars(table *html.Node) {
	for node := range table.Descendants() {
		if node.Type == html.TextNode {
			node.Data = strings.ReplaceAll(node.Data, "|", `\|`)
		}
	}
}

// unravel makes each row of a table a block, with its cells side by side.
func unravel(node *html.Node) {
	if node.DataAtom == atom.Td || node.DataAtom == atom.Th {
		rename(node, "span")
		node.AppendChild(&html.Node{Type: html.TextNode, Data: " "})
		return
	}
	for child := range node.ChildNodes() {
		switch child.DataAtom {
		case atom.Caption, atom.Thead, atom.Tbody, atom.Tfoot, atom.Tr, atom.Td, atom.Th:
			unravel(child)
		}
	}
	rename(node, "div")
}
