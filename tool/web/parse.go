package web

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	maxElements  = 50_000
	maxLines     = 200_000
	maxDepth     = 80
	maxLinkBytes = 2048
	maxAttribute = 256
	// disguise marks a formatting element while it is parsed. The parser would
	// repeat each unclosed one in every later block, making gigabytes of a small page.
	disguise = "troupe-"
)

// A page is HTML of a bounded size and depth.
type page struct {
	root        *html.Node
	title, base string
	// refresh is where a meta element sends a browser.
	refresh         string
	elements, lines int
	cut             bool
}

// parse reads a page. One that is nested too deeply keeps only its paragraphs and links.
func parse(source string) (*page, error) {
	p, err := parseTags(source, false)
	if err != nil || deeperThan(p.root, maxDepth) {
		return parseTags(source, true)
	}
	return p, nil
}

func parseTags(source string, flat bool) (p *page, err error) {
	p = &page{}
	if p.root, err = html.Parse(strings.NewReader(p.filter(source, flat))); err != nil {
		return nil, err
	}
	for node := range p.root.Descendants() {
		if name, ok := strings.CutPrefix(node.Data, disguise); ok && node.Type == html.ElementNode {
			rename(node, name)
		}
	}
	return p, nil
}

// filter rewrites HTML with only the tags and attributes that bear on its text.
func (p *page) filter(source string, flat bool) string {
	var out strings.Builder
	tokens := html.NewTokenizer(strings.NewReader(source))
	var inside atom.Atom // the start tag just before
	for ends := 0; tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		switch token.Type {
		case html.TextToken:
			p.writeText(&out, token.Data, inside)
		case html.StartTagToken, html.SelfClosingTagToken:
			if token.Type == html.SelfClosingTagToken || token.DataAtom == atom.Noscript || token.DataAtom == atom.Noframes {
				tokens.NextIsNotRawText()
			}
			p.note(token)
			if keep(&token, flat) {
				p.elements++
				out.WriteString(token.String())
			}
		case html.EndTagToken:
			if keep(&token, flat) {
				ends++ // a stray </p> or </br> makes an element too
				out.WriteString(token.String())
			}
		}
		if inside = 0; token.Type == html.StartTagToken {
			inside = token.DataAtom
		}
		if p.cut = max(p.elements, ends) > maxElements || p.lines > maxLines; p.cut {
			break
		}
	}
	return out.String()
}

func (p *page) writeText(out *strings.Builder, text string, inside atom.Atom) {
	if inside == atom.Noscript && strings.HasPrefix(strings.TrimSpace(text), "<") {
		return // markup, which a browser escaped when it saved the page
	}
	switch inside {
	case atom.Title:
		if p.title == "" {
			p.title = text
		}
	case atom.Script, atom.Style, atom.Iframe, atom.Noembed, atom.Textarea:
	default:
		for line := range strings.Lines(text) {
			if p.lines += strings.Count(line, "\n"); p.lines > maxLines {
				break
			}
			out.WriteString(html.EscapeString(line))
		}
	}
}

func (p *page) note(tag html.Token) {
	switch {
	case tag.DataAtom == atom.Base && p.base == "":
		p.base = attribute(tag.Attr, "href")
	case tag.DataAtom == atom.Meta && strings.EqualFold(attribute(tag.Attr, "http-equiv"), "refresh"):
		_, target, _ := strings.Cut(attribute(tag.Attr, "content"), "=")
		p.refresh = strings.Trim(target, `"' `)
	}
}

// keep reports whether a tag is needed, and makes it safe to parse.
func keep(tag *html.Token, flat bool) bool {
	switch tag.DataAtom {
	case atom.Script, atom.Style, atom.Iframe, atom.Noembed, atom.Textarea, atom.Title, atom.Meta, atom.Link, atom.Base,
		atom.Noscript, atom.Noframes, atom.Frameset, atom.Font, atom.U, atom.Big, atom.Small, atom.Nobr, atom.Wbr:
		return false
	case atom.A, atom.Br, atom.Img:
	case atom.B, atom.Strong, atom.I, atom.Em, atom.Code, atom.Tt, atom.S, atom.Strike:
		if tag.Data = disguise + tag.Data; flat {
			return false
		}
	case atom.Xmp, atom.Plaintext:
		tag.Data = "pre"
		fallthrough
	default:
		if flat {
			tag.Data, tag.Attr = "p", nil
			return tag.Type != html.EndTagToken && tag.DataAtom != atom.Span
		}
	}
	seen := map[string]bool{}
	tag.Attr = slices.DeleteFunc(tag.Attr, func(a html.Attribute) bool {
		limit := 0
		switch a.Key {
		case "href", "src":
			limit = maxLinkBytes
		case "alt", "class", "id", "role", "hidden", "aria-hidden", "style", "colspan", "rowspan", "start":
			limit = maxAttribute
		}
		if limit == 0 || len(a.Val) > limit || seen[a.Key] {
			return true
		}
		seen[a.Key] = true
		return false
	})
	return true
}

func deeperThan(node *html.Node, depth int) bool {
	for child := range node.ChildNodes() {
		if depth == 0 || deeperThan(child, depth-1) {
			return true
		}
	}
	return false
}

func attribute(attributes []html.Attribute, key string) string {
	for _, a := range attributes {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

func rename(node *html.Node, name string) {
	node.Data, node.DataAtom = name, atom.Lookup([]byte(name))
}
