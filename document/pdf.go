package document

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/document/pdf"
)

// A PDF is read up to the page that passes one of these limits.
const (
	maxPDFPages = 10_000
	maxPDFText  = 32 << 20
	maxPDFTime  = 90 * time.Second
)

func isPDF(data []byte) bool { return pdf.Is(data) }

func readPDF(ctx context.Context, data []byte) (read troupe.FileText, err error) {
	err = pdf.With(ctx, data, func(file *pdf.Document) error {
		outside, started := file.Notes(), time.Now()
		var text strings.Builder
		var pages []pdf.Page
		for number := 1; number <= file.Pages; number++ {
			page, err := file.Page(number)
			if err != nil && (number == 1 || ctx.Err() != nil) {
				return err
			}
			if err == nil && (number > maxPDFPages || text.Len() > maxPDFText || time.Since(started) > maxPDFTime) {
				err = errors.New("it is too long; split it")
			}
			if err != nil {
				read.Notes = []string{fmt.Sprintf("only %d of its %d pages were read: %v", number-1, file.Pages, err)}
				break
			}
			if number > 1 {
				text.WriteByte('\f')
			}
			text.WriteString(page.Text)
			pages = append(pages, pdf.Page{Number: number, Gap: page.Gap})
		}
		read.Text, read.Notes = text.String(), slices.Concat(read.Notes, pdf.Notes(pages), outside)
		return nil
	})
	return read, err
}
