package pdf

import (
	"fmt"
	"iter"
	"strings"
)

const maxExcerptPages = 100

// Excerpt reads whole pages, and stops before the one that would take the text
// over limit bytes. It reads at least one and at most 100. If it stops early,
// next is the first page that it left out.
func (d *Document) Excerpt(numbers iter.Seq[int], limit int) (pages []Page, next int, err error) {
	for number := range numbers {
		if len(pages) == maxExcerptPages {
			return pages, number, nil
		}
		page, err := d.Page(number)
		if err != nil {
			return nil, 0, fmt.Errorf("page %d: %w", number, err)
		}
		if limit -= len(page.Text); limit < 0 && len(pages) > 0 {
			return pages, number, nil
		}
		pages = append(pages, page)
	}
	return pages, 0, nil
}

// Format writes pages one after another, each under its number.
func Format(pages []Page, total int) string {
	texts := make([]string, len(pages))
	for i, page := range pages {
		texts[i] = fmt.Sprintf("--- Page %d of %d ---\n%s", page.Number, total, page)
	}
	return strings.Join(texts, "\n\n")
}
