package web

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"

	"github.com/troupe/troupe/tool/internal/fetch"
)

// markdown returns a page's title and main text, or all of its text, and whether its end is missing.
func markdown(ctx context.Context, source string, address *url.URL, full bool) (text string, cut bool, err error) {
	p, err := parse(source)
	if err != nil {
		return "", false, fmt.Errorf("the page cannot be read: %w", err)
	}
	remove(outermost(p.root, isUnseen))
	content := p.root
	if !full {
		content = mainContent(p)
	}
	tidy := newTidier(address, p.base)
	tidy.visit(content, 0)
	converted, err := newConverter().ConvertNode(content)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return "", false, err
	}
	text = strings.ToValidUTF8(string(converted), "")
	if target := tidy.link(p.refresh); target != "" {
		text += "\n\n[The page sends a browser on to " + target + "]"
	}
	if title := fetch.Line(p.title, maxTitleBytes); title != "" && text != "" {
		// A title is often the first heading and the site's name.
		first, rest, _ := strings.Cut(text, "\n")
		if heading := strings.TrimLeft(first, "#"); heading != first && strings.HasPrefix(" "+title+" ", heading+" ") {
			text = rest
		}
		text = "# " + title + "\n\n" + strings.TrimSpace(text)
	}
	if len(text) > maxSourceBytes {
		return strings.ToValidUTF8(text[:maxSourceBytes], ""), true, nil
	}
	return text, p.cut, nil
}

func newConverter() *converter.Converter {
	c := converter.NewConverter(
		// The reader is a model, to which backslashes are noise.
		converter.WithEscapeMode(converter.EscapeModeDisabled),
		converter.WithPlugins(
			base.NewBasePlugin(),
			commonmark.NewCommonmarkPlugin(
				commonmark.WithLinkEmptyHrefBehavior(commonmark.LinkBehaviorSkip),
				commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip),
				commonmark.WithListEndComment(false),
			),
			strikethrough.NewStrikethroughPlugin(),
			table.NewTablePlugin(
				table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
				table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
				table.WithHeaderPromotion(true),
				table.WithSkipEmptyRows(true),
			),
		),
	)
	// So are the entities that the base plugin writes.
	plain := strings.NewReplacer("&lt;", "<", "&gt;", ">")
	c.Register.TextTransformer(func(_ converter.Context, text string) string { return plain.Replace(text) }, converter.PriorityLate)
	return c
}
