package pdf

import (
	"context"
	"fmt"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/document/pdf"
	"github.com/troupe/troupe/tool/internal/attached"
)

const (
	maxScans        = 5
	scanInstruction = "You read a page of a document for someone who cannot see it."
	scanQuestion    = "Write out all the text on this page, and describe any pictures or charts."
)

// An excerpt is the pages that one call returns.
type excerpt struct {
	pages []pdf.Page
	scans []scan
	total int
	next  int // the first page left out, or 0
	// outside are the notes on what the file holds besides its pages.
	outside []string
}

// A scan is the picture of a page whose text cannot be read from the file.
type scan struct {
	page *pdf.Page
	jpeg []byte
}

// drawScans ends the excerpt early if it has too many.
func (e *excerpt) drawScans(document *pdf.Document) error {
	for i := range e.pages {
		page := &e.pages[i]
		if !page.Gap.NeedsVision() {
			continue
		}
		if len(e.scans) == maxScans {
			e.pages, e.next = e.pages[:i], page.Number
			break
		}
		switch picture, err := document.Picture(page.Number); {
		case err != nil:
			return fmt.Errorf("page %d: %w", page.Number, err)
		case picture == nil:
			page.Gap = pdf.Whole
		default:
			e.scans = append(e.scans, scan{page, picture})
		}
	}
	return nil
}

// readScans asks about one page at a time, so that each answer has its page. It
// fails only if nothing else would be left.
func (e *excerpt) readScans(ctx context.Context, vision troupe.Model, request string) error {
	question := scanQuestion
	if request = strings.TrimSpace(request); request != "" {
		question += " Take most care over what bears on this request: " + request
	}
	var failures []error
	for _, scan := range e.scans {
		picture := troupe.Part{Name: fmt.Sprintf("Page %d", scan.page.Number), MediaType: "image/jpeg", Data: scan.jpeg}
		text, err := attached.Look(ctx, vision, scanInstruction, question, picture)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			failures = append(failures, err)
			scan.page.Text += fmt.Sprintf("\n[This page needs a vision model, and %v]", err)
		default:
			scan.page.Text += "\n[A vision model read the picture of this page as follows.]\n" + text
			scan.page.Gap = pdf.Whole
		}
	}
	if len(failures) == len(e.pages) {
		return failures[0]
	}
	return nil
}
