// Package pdftext reads the text of PDFs, and draws their pages.
//
//	err := pdftext.With(ctx, data, func(document *pdftext.Document) error {
//		text, err := document.Text(1)
//		...
//	})
//
// The reader is PDFium, compiled to WebAssembly. Each document gets a sandbox
// of its own, with 256 MiB and 30 seconds; a process has up to four at once.
package pdftext

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"image/jpeg"
	"strings"
	"time"
	"unicode"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// MaxBytes is the size of the largest PDF.
const MaxBytes = 32 << 20

const (
	timeLimit         = 30 * time.Second
	maxPageCharacters = 100_000
	picturePixels     = 1568 // on the long side; vision models shrink anything larger
	pictureQuality    = 85
)

// ErrBadPage is the error for a page that is broken, in a document whose other pages may not be.
var ErrBadPage = errors.New("the page is damaged")

// Is reports whether data starts like a PDF. Readers accept some bytes before the header.
func Is(data []byte) bool { return bytes.Contains(data[:min(len(data), 1024)], []byte("%PDF-")) }

// A Document is an open PDF. Its pages count from 1. It is not safe for concurrent use.
type Document struct {
	// Pages is how many it has.
	Pages int

	reader pdfium.Pdfium
	handle references.FPDF_DOCUMENT
}

// With opens a PDF for as long as use runs.
func With(ctx context.Context, data []byte, use func(*Document) error) error {
	return sharedEngine().with(ctx, data, timeLimit, use)
}

func (e *engine) with(ctx context.Context, data []byte, limit time.Duration, use func(*Document) error) error {
	if !Is(data) {
		return errors.New("the file is not a PDF")
	}
	if err := acquire(ctx, e.slots); err != nil {
		return err
	}
	defer func() { <-e.slots }()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	sandbox, err := e.start(ctx)
	if err != nil {
		return fmt.Errorf("starting the PDF reader: %w", err)
	}
	defer sandbox.Close()
	// The clock starts here, so that compiling the reader is not held against a document.
	timer := time.AfterFunc(limit, func() { cancel(fmt.Errorf("reading the PDF took more than %s; try fewer pages", limit)) })
	defer timer.Stop()

	document, err := open(ctx, sandbox, data)
	if err == nil {
		err = use(document)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func open(ctx context.Context, sandbox pdfium.Pool, data []byte) (*Document, error) {
	reader, err := sandbox.GetInstanceWithContext(context.WithoutCancel(ctx))
	if err != nil {
		return nil, fmt.Errorf("starting the PDF reader: %w", err)
	}
	opened, err := reader.OpenDocument(&requests.OpenDocument{File: &data})
	if err != nil {
		return nil, explain(err)
	}
	count, err := reader.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return nil, explain(err)
	}
	if count.PageCount < 1 {
		return nil, errors.New("the PDF has no pages")
	}
	return &Document{Pages: count.PageCount, reader: reader, handle: opened.Document}, nil
}

// explain words PDFium's failures, which are numbers or the stack of a trap.
func explain(err error) error {
	switch {
	case errors.Is(err, pdfiumerrors.ErrPage):
		return ErrBadPage
	case errors.Is(err, pdfiumerrors.ErrPassword), errors.Is(err, pdfiumerrors.ErrSecurity):
		return errors.New("the PDF is locked; ask for a copy that needs no password")
	case errors.Is(err, pdfiumerrors.ErrFormat), errors.Is(err, pdfiumerrors.ErrFile):
		return errors.New("the PDF is damaged or incomplete")
	}
	return fmt.Errorf("the PDF is damaged, or needs more than the limit of %d MiB of memory", maxMemory>>20)
}

func (d *Document) page(number int) requests.Page {
	return requests.Page{ByIndex: &requests.PageByIndex{Document: d.handle, Index: number - 1}}
}

// Text returns the text of a page, which is empty for a scan.
func (d *Document) Text(number int) (string, error) {
	page, err := d.reader.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: d.page(number)})
	if err != nil {
		return "", explain(err)
	}
	defer d.reader.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: page.TextPage}) //nolint:errcheck // the sandbox goes anyway
	characters, err := d.reader.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: page.TextPage})
	if err != nil {
		return "", explain(err)
	}
	if characters.Count <= 0 {
		return "", nil
	}
	found, err := d.reader.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: page.TextPage, Count: min(characters.Count, maxPageCharacters)})
	if err != nil {
		return "", explain(err)
	}
	text := strings.TrimSpace(strings.Map(printable, found.Text))
	if characters.Count > maxPageCharacters {
		text += fmt.Sprintf("\n[The page was cut after %d characters.]", maxPageCharacters)
	}
	return text, nil
}

// printable drops control characters. PDFium writes U+FFFE for a hyphen that ends
// a line, which may belong to the word or the number.
func printable(r rune) rune {
	switch {
	case r == 0xFFFE || r == 2:
		return '-'
	case r != '\n' && r != '\t' && unicode.IsControl(r):
		return -1
	}
	return r
}

// Picture returns a page as a JPEG, or nil if it is of one colour all over.
func (d *Document) Picture(number int) ([]byte, error) {
	drawn, err := d.reader.RenderPageInPixels(&requests.RenderPageInPixels{
		Page: d.page(number), Width: picturePixels, Height: picturePixels, RenderFlags: enums.FPDF_RENDER_FLAG_ANNOT,
	})
	if err != nil {
		return nil, explain(err)
	}
	defer drawn.Cleanup()
	canvas, ok := drawn.Result.RenderedImage.(*image.RGBA)
	if !ok || canvas.Rect.Empty() {
		return nil, ErrBadPage
	}
	if bytes.Equal(canvas.Pix[4:], canvas.Pix[:len(canvas.Pix)-4]) {
		return nil, nil
	}
	// A page that uses transparency is drawn on nothing, which JPEG would make black.
	paper := image.NewRGBA(canvas.Rect)
	draw.Draw(paper, paper.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(paper, paper.Rect, (*image.NRGBA)(canvas), image.Point{}, draw.Over)
	var picture bytes.Buffer
	err = jpeg.Encode(&picture, paper, &jpeg.Options{Quality: pictureQuality})
	return picture.Bytes(), err
}
