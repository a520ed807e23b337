package web

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/troupe/troupe/document/pdf"
	"github.com/troupe/troupe/internal/secret"
)

// An excerpt is what one call returns. next is the page to read on from, or 0.
type excerpt struct {
	text  string
	notes []string
	next  int
}

func (d *download) page(ctx context.Context, number, limit int) (part excerpt, err error) {
	if d.pdf != nil {
		return pdfPages(ctx, d.pdf, number, limit)
	}
	if part.text, part.next, err = textPage(d.text, number, limit); number == 1 {
		part.notes = d.notes
	}
	return part, err
}

// textPage returns one page of a text, and the number of the next if there is one.
func textPage(whole string, page, limit int) (text string, next int, err error) {
	whole = secret.Mask(whole) // before a page's end can part a secret
	pages := paginate(whole, limit)
	switch {
	case page > len(pages):
		return "", 0, noSuchPage(page, len(pages))
	case len(pages) == 1:
		return whole, 0, nil
	case page < len(pages):
		next = page + 1
	}
	return fmt.Sprintf("--- Page %d of %d ---\n%s", page, len(pages), strings.TrimRight(pages[page-1], " \n")), next, nil
}

// pdfPages returns the pages that fit, from first on.
func pdfPages(ctx context.Context, data []byte, first, limit int) (part excerpt, err error) {
	err = pdf.With(ctx, data, func(file *pdf.Document) (err error) {
		if first > file.Pages {
			return noSuchPage(first, file.Pages)
		}
		rest := func(yield func(int) bool) {
			for number := first; number <= file.Pages; number++ {
				if !yield(number) {
					return
				}
			}
		}
		var pages []pdf.Page
		pages, part.next, err = file.Excerpt(rest, limit)
		part.text, part.notes = pdf.Format(pages, file.Pages), append(pdf.Notes(pages), file.Notes()...)
		return err
	})
	return part, err
}

func noSuchPage(page, last int) error {
	return fmt.Errorf("there is no page %d; the last is %d", page, last)
}

// paginate splits text into pieces of at most limit bytes: between paragraphs if
// it can, else between lines, words or characters.
func paginate(text string, limit int) (pages []string) {
	for len(text) > limit {
		end := limit
		for !utf8.RuneStart(text[end]) {
			end--
		}
		for _, gap := range []string{"\n\n", "\n", " "} {
			if at := strings.LastIndex(text[limit/2:end], gap); at >= 0 {
				end = limit/2 + at + len(gap)
				break
			}
		}
		pages, text = append(pages, text[:end]), text[end:]
	}
	return append(pages, text)
}
