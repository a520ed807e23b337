// Package htmltext writes all the text that a browser shows for a page.
//
// It works on the stream of tags and builds no tree, so that a report with a
// table of 100,000 rows needs little more memory than its text.
package htmltext

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/troupe/troupe/document/internal/prose"
)

const (
	maxDepth      = 256
	maxAttributes = 100
)

type reader struct {
	out  *prose.Writer
	open []*element
	// layouts says of each table that is yet to come whether it only arranges the page.
	layouts []bool
	// space is set if white space came since the last word.
	space bool
	// closed is set if an element has ended since the last word, and seam if one has then begun that a style sheet may set apart.
	closed, seam bool
	// marker is a list's bullet or a heading's hashes, which wait for the first word.
	marker string
}

// An element is one whose end tag has not come.
type element struct {
	name     string
	children int
	// isApart is set if its own style sets it off from its neighbours, and spreads if that does so for its children.
	isApart, spreads, hasClass bool
	// end, if set, finishes what the start tag began.
	end func()
	inherited
}

type inherited struct {
	// unseen is for what no page shows, such as a script, and hidden for what this page hides.
	unseen, hidden   bool
	verbatim, struck bool
	// offset is positive for raised text, and negative for lowered.
	offset int
	list   *list
	table  *table
	choice *string
}

// Read writes a page's text.
func Read(ctx context.Context, source string, out *prose.Writer) error {
	layouts, err := survey(ctx, source)
	if err != nil {
		return err
	}
	r := &reader{out: out, open: []*element{{}}, layouts: layouts}
	tokens := html.NewTokenizer(strings.NewReader(source))
	for kind := tokens.Next(); kind != html.ErrorToken && !out.Full && ctx.Err() == nil; kind = tokens.Next() {
		switch kind {
		case html.TextToken:
			r.text(string(tokens.Text()))
		case html.StartTagToken:
			r.start(tagOf(tokens))
		case html.SelfClosingTagToken:
			tokens.NextIsNotRawText()
			t := tagOf(tokens)
			if r.start(t); !void[t.name] {
				r.closeFrom(len(r.open) - 1)
			}
		case html.EndTagToken:
			r.endTag(tagOf(tokens).name)
		}
	}
	r.closeFrom(1)
	out.Note("it was read as a browser shows it, without its markup, scripts and style sheets")
	return context.Cause(ctx)
}

type tag struct {
	name  string
	attrs map[string]string
}

func tagOf(tokens *html.Tokenizer) tag {
	name, more := tokens.TagName()
	t := tag{name: string(name)}
	if more {
		t.attrs = map[string]string{}
	}
	for more && len(t.attrs) < maxAttributes {
		var key, value []byte
		key, value, more = tokens.TagAttr()
		t.attrs[string(key)] = string(value)
	}
	return t
}

func (t tag) has(attribute string) bool {
	_, found := t.attrs[attribute]
	return found
}

var hidingStyle = regexp.MustCompile(`(?i)(^|[;\s])(display\s*:\s*none|visibility\s*:\s*hidden)`)

func (t tag) hides() bool {
	if t.name == "html" || t.name == "body" { // often hidden until a script has run
		return false
	}
	return t.has("hidden") && t.attrs["hidden"] != "until-found" || t.name == "dialog" && !t.has("open") || hidingStyle.MatchString(t.attrs["style"])
}

func set(names string) map[string]bool {
	members := map[string]bool{}
	for name := range strings.FieldsSeq(names) {
		members[name] = true
	}
	return members
}

var (
	void   = set("area base br col embed frame hr img input link meta param source track wbr")
	unseen = set("script style template noscript noembed datalist defs desc metadata annotation annotation-xml xml rp")
	// paragraphs have an empty line around them, and lines only start a line.
	paragraphs = set("address article aside blockquote details dl fieldset figure footer h1 h2 h3 h4 h5 h6 header hr main nav p pre section table title xmp")
	lines      = set("caption center dd dialog div dt figcaption form legend li menu ol summary text textarea tr ul")
	tableParts = set("table caption thead tbody tfoot tr td th")
)

// implied says which open elements a start tag closes, and where the search for them stops.
var implied = func() map[string][2]map[string]bool {
	rules := map[string][2]map[string]bool{}
	for _, rule := range [][3]string{
		{"li", "li", "ul ol menu table"}, {"dt dd", "dt dd", "dl table"}, {"a", "a", "table"}, {"option optgroup", "option", "select"},
		{"rt rp", "rt rp", "ruby"}, {"td th", "td th caption", "table"}, {"tr", "tr td th caption", "table"},
		{"thead tbody tfoot", "thead tbody tfoot tr td th caption", "table"},
	} {
		for name := range strings.FieldsSeq(rule[0]) {
			rules[name] = [2]map[string]bool{set(rule[1]), set(rule[2])}
		}
	}
	return rules
}()

func (r *reader) top() *element { return r.open[len(r.open)-1] }

func (r *reader) start(t tag) {
	if rule, ok := implied[t.name]; ok {
		for i := len(r.open) - 1; i > 0 && !rule[1][r.open[i].name]; i-- {
			if rule[0][r.open[i].name] {
				r.closeFrom(i)
			}
		}
	}
	if paragraphs[t.name] || lines[t.name] {
		r.closeNamed("p")
	}
	if len(r.open) > maxDepth { // tags that are never closed, most likely
		if i := slices.IndexFunc(r.open[1:], func(e *element) bool { return e.end == nil && !tableParts[e.name] }); i >= 0 {
			r.open = slices.Delete(r.open, i+1, i+2)
		} else {
			r.closeFrom(maxDepth)
		}
	}
	parent := r.top()
	e := &element{name: t.name, inherited: parent.inherited}
	e.unseen, e.hidden = e.unseen || unseen[t.name], e.hidden || t.hides()
	var isLayout bool
	if t.name == "table" && len(r.layouts) > 0 {
		isLayout, r.layouts = r.layouts[0], r.layouts[1:]
	}
	if parent.children++; !e.unseen && !e.hidden {
		if tableParts[t.name] {
			r.beginTablePart(t, e, isLayout)
		} else {
			r.applyStyle(t, e, parent)
			r.begin(t, e, parent)
		}
	}
	if !void[t.name] {
		r.open = append(r.open, e)
	}
}

func (r *reader) endTag(name string) {
	switch {
	case name == "br":
		r.start(tag{name: name})
	case name == "body", name == "html": // text after them is still shown
	case isHeading(name):
		for level := '1'; level <= '6'; level++ {
			r.closeNamed("h" + string(level))
		}
	default:
		r.closeNamed(name)
	}
}

// closeNamed closes the innermost element of a name, unless that is outside the present table.
func (r *reader) closeNamed(name string) {
	for i := len(r.open) - 1; i > 0; i-- {
		switch r.open[i].name {
		case name:
			r.closeFrom(i)
			return
		case "table":
			return
		}
	}
}

func (r *reader) closeFrom(depth int) {
	for len(r.open) > depth {
		e := r.top()
		if r.open = r.open[:len(r.open)-1]; e.end != nil {
			e.end()
		}
		if !e.unseen && !e.hidden && !tableParts[e.name] {
			r.separate(e.name)
			r.space, r.closed = r.space || e.isApart, true
		}
	}
}

func isSpace(c rune) bool {
	return c == ' ' || c == '\n' || c == '\t' || c == '\f' || c == '\r' || c == '\u00a0'
}

func (r *reader) text(text string) {
	switch e := r.top(); {
	case e.unseen:
	case e.hidden:
		if strings.TrimSpace(text) != "" {
			r.out.Note("its hidden text was not read")
		}
	case e.verbatim:
		r.word(text)
	default:
		r.space = r.space || strings.IndexFunc(text, isSpace) == 0
		for word := range strings.FieldsFuncSeq(text, isSpace) {
			r.word(word)
			r.space = true
		}
		r.space = strings.TrimRightFunc(text, isSpace) != text
	}
}

// word writes text that is shown, after the space or the marker that waits for it.
func (r *reader) word(text string) {
	if r.seam && r.top().offset == 0 && r.out.EndsWithDigit() && prose.StartsWithDigit(text) {
		r.space = true
	}
	if r.space && !r.out.EndsWith("\n") && !r.out.EndsWith(" ") {
		r.out.Write(" ")
	}
	r.out.Write(r.marker)
	r.space, r.seam, r.closed, r.marker = false, false, false, ""
	if e := r.top(); e.struck {
		r.out.Struck(text)
	} else {
		r.out.Shifted(text, e.offset)
	}
}
