package pdftext

import (
	"errors"
	"fmt"
	"iter"
	"strings"
)

const maxExcerptPages = 100

// A Page is a part of an excerpt.
type Page struct {
	Number int
	// Text is empty if the page has none.
	Text string
}

// Excerpt reads whole pages, and stops before the one that would take the text
// over limit bytes. It reads at least one and at most 100. If it stops early,
// next is the first page that it left out.
func (d *Document) Excerpt(numbers iter.Seq[int], limit int) (pages []Page, next int, err error) {
	for number := range numbers {
		if len(pages) == maxExcerptPages {
			return pages, number, nil
		}
		text, err := d.Text(number)
		if errors.Is(err, ErrBadPage) {
			text = "[This page is damaged.]"
		} else if err != nil {
			return nil, 0, fmt.Errorf("page %d: %w", number, err)
		}
		if limit -= len(text); limit < 0 && len(pages) > 0 {
			return pages, number, nil
		}
		pages = append(pages, Page{number, text})
	}
	return pages, 0, nil
}

// Format writes pages one after another, each under its number.
func Format(pages []Page, total int) string {
	texts := make([]string, len(pages))
	for i, page := range pages {
		if page.Text == "" {
			page.Text = "[This page has no text. It may be a scan.]"
		}
		texts[i] = fmt.Sprintf("--- Page %d of %d ---\n%s", page.Number, total, page.Text)
	}
	return strings.Join(texts, "\n\n")
}
