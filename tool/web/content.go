package web

import (
	"slices"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Readability cannot be stopped, and goes over the text many times for each level
// of nesting. A page that would cost it more than this only loses its menus.
const (
	maxArticleElements = 15_000
	maxArticleWeight   = 8 << 20
)

// minArticleBytes of prose make an article, however much else is on its page.
const minArticleBytes = 1000

// mainContent returns the part of a page that a person came for.
func mainContent(p *page) *html.Node {
	content := p.root
	whole := textBytes(content)
	if furniture := outermost(content, isFurniture); textBytes(furniture...) < whole {
		remove(furniture)
	}
	isMain := func(node *html.Node) bool {
		return node.DataAtom == atom.Main || attribute(node.Attr, "role") == "main"
	}
	if mains := outermost(content, isMain); len(mains) == 1 && textBytes(mains[0])*4 > textBytes(content) {
		return mains[0] // the author's word is better than a guess
	}
	if p.elements > maxArticleElements || weight(content, 1) > maxArticleWeight {
		return content
	}
	parser := readability.NewParser()
	parser.KeepClasses = true // they name the language of code
	article, err := parser.ParseDocument(content, nil)
	if err != nil || article.Node == nil {
		return content
	}
	// On a page that is no article, such as a list of links, it keeps next to nothing.
	kept := textBytes(article.Node)
	links := outermost(article.Node, func(node *html.Node) bool { return node.DataAtom == atom.A })
	if kept*3 > textBytes(content) || kept-textBytes(links...) > minArticleBytes {
		return article.Node
	}
	return content
}

// isUnseen reports whether an element shows no text in a browser, or is a control.
func isUnseen(node *html.Node) bool {
	switch node.DataAtom {
	case atom.Svg, atom.Template, atom.Select, atom.Datalist, atom.Input:
		return true
	case atom.Html, atom.Body: // often hidden until a script has run
		return false
	}
	return slices.ContainsFunc(node.Attr, func(a html.Attribute) bool {
		return a.Key == "hidden" && a.Val != "until-found" ||
			a.Key == "style" && strings.Contains(strings.ToLower(strings.ReplaceAll(a.Val, " ", "")), "display:none")
	})
}

// isFurniture reports whether an element belongs to the site, and not to the page.
func isFurniture(node *html.Node) bool {
	switch attribute(node.Attr, "role") {
	case "navigation", "banner", "contentinfo", "search", "dialog":
		return true
	}
	switch node.DataAtom {
	case atom.Nav, atom.Dialog:
		return true
	case atom.Footer, atom.Aside:
		for parent := range node.Ancestors() {
			if parent.DataAtom == atom.Article || parent.DataAtom == atom.Section || parent.DataAtom == atom.Blockquote {
				return false
			}
		}
		return true
	}
	return false
}

// outermost returns the elements below root that match and lie in none that does.
func outermost(root *html.Node, matches func(*html.Node) bool) (found []*html.Node) {
	for child := range root.ChildNodes() {
		if child.Type == html.ElementNode && matches(child) {
			found = append(found, child)
		} else {
			found = append(found, outermost(child, matches)...)
		}
	}
	return found
}

func remove(nodes []*html.Node) {
	for _, node := range nodes {
		node.Parent.RemoveChild(node)
	}
}

func textBytes(roots ...*html.Node) (size int) {
	for _, root := range roots {
		for node := range root.Descendants() {
			if node.Type == html.TextNode {
				size += len(strings.TrimSpace(node.Data))
			}
		}
	}
	return size
}

// weight counts each byte of text, and some for each node, once for every element around it.
func weight(node *html.Node, depth int) int {
	total := (len(node.Data) + 16) * depth
	for child := range node.ChildNodes() {
		total += weight(child, depth+1)
	}
	return total
}
