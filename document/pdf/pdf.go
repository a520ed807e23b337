// Package pdf reads a PDF a page at a time, and draws its pages. To get the text of a
// whole file, use package document.
//
//	err := pdf.With(ctx, data, func(document *pdf.Document) error {
//		page, err := document.Page(1)
//		...
//	})
//
// The reader is PDFium, compiled to WebAssembly. Each document gets a sandbox of its own,
// with 256 MiB, and 30 seconds for a page. A process has up to four at once.
package pdf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"
)

// MaxBytes is the size of the largest PDF.
const MaxBytes = 32 << 20

const (
	timeLimit = 30 * time.Second
	// maxJunkBytes may stand before a PDF, and after it.
	maxJunkBytes = 64 << 10
)

var errMemory = fmt.Errorf("the PDF is damaged, or needs more than the limit of %d MiB of memory", maxMemory>>20)

// Is reports whether data is a PDF. Servers and scanners put all kinds of things before the header.
func Is(data []byte) bool {
	start := headerAt(data)
	if start < 0 || bytes.HasPrefix(data, []byte("PK\x03\x04")) {
		return false
	}
	// A text may well mention the header.
	end := bytes.TrimRight(data[max(start, len(data)-maxJunkBytes):], "\x00\r\n\t ")
	return len(bytes.Trim(data[:start], "\ufeff\x00\r\n\t ")) == 0 || bytes.HasSuffix(end, []byte("%%EOF")) ||
		start < 1024 && bytes.Contains(end, []byte("startxref")) && bytes.Contains(data, []byte("endstream"))
}

func headerAt(data []byte) int {
	return bytes.Index(data[:min(len(data), maxJunkBytes)], []byte("%PDF-"))
}

// A Document is an open PDF. Its pages count from 1. It is not safe for concurrent use.
type Document struct {
	// Pages is how many it has.
	Pages int

	*sandbox
	handle, form handle
	// clock stops the sandbox when one step has taken limit.
	clock *time.Timer
	limit time.Duration
	// finder has the tables up to the page lastRead.
	finder   tableFinder
	lastRead int
}

// With opens a PDF for as long as use runs.
func With(ctx context.Context, data []byte, use func(*Document) error) error {
	return sharedEngine().with(ctx, data, timeLimit, use)
}

func (e *engine) with(ctx context.Context, data []byte, limit time.Duration, use func(*Document) error) error {
	if headerAt(data) < 0 {
		return errors.New("the file is not a PDF")
	} else if len(data) > MaxBytes {
		return fmt.Errorf("the PDF is larger than the limit of %d MiB; split it", MaxBytes>>20)
	}
	if err := acquire(ctx, e.slots); err != nil {
		return err
	}
	defer func() { <-e.slots }()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	d := &Document{limit: limit}
	pool, err := e.start(ctx)
	if err == nil {
		defer pool.Close()
		d.sandbox, err = newSandbox(ctx, pool)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return fmt.Errorf("starting the PDF reader: %w", err)
	}
	// The clock starts here, so that compiling the reader is not held against a document.
	d.clock = time.AfterFunc(limit, func() { cancel(fmt.Errorf("reading a page of the PDF took more than %s", limit)) })
	defer d.clock.Stop()
	if err := d.open(data[headerAt(data):]); err != nil {
		return err
	}
	return use(d)
}

func (d *Document) open(data []byte) error {
	const needsPassword, unknownCipher = 4, 5
	d.handle = d.call("FPDF_LoadMemDocument", d.put(data), handle(len(data)), 0)
	code := d.call("FPDF_GetLastError")
	d.Pages = int(d.count("FPDF_GetPageCount", d.handle))
	switch {
	case d.err != nil:
		return d.failure()
	case d.handle == 0 && (code == needsPassword || code == unknownCipher):
		return errors.New("the PDF is locked; it takes a copy that needs no password")
	case d.handle == 0:
		return errors.New("the PDF is damaged or incomplete")
	case d.Pages == 0:
		return errors.New("the PDF has no pages")
	}
	// The fields of a form need an environment. This one is of version 1, with no callbacks.
	d.form = d.call("FPDFDOC_InitFormFillEnvironment", d.handle, d.put(append([]byte{1}, make([]byte, 255)...)))
	return d.failure()
}

// failure words why the sandbox has stopped, if it has. Its own error is the stack of a trap.
func (d *Document) failure() error {
	switch {
	case d.err == nil:
		return nil
	case d.ctx.Err() != nil:
		return context.Cause(d.ctx)
	}
	return errMemory
}
