// Package document turns a file into the text that a person would read in it.
//
//	text, err := document.Read(ctx, troupe.File("prices.xlsx", data))
//
// It reads text, CSV, HTML, email, PDF, and the files of Word, Excel, PowerPoint and LibreOffice.
// To let an assistant read the files that users attach, set its ReadFile to [Read].
package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	// With these linked, an assistant converts such pictures to a kind that models take.
	_ "golang.org/x/image/bmp"
	_ "golang.org/x/image/tiff"
	_ "golang.org/x/image/webp"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/document/internal/office"
	"github.com/troupe/troupe/document/internal/prose"
)

const (
	maxFileBytes   = 32 << 20
	maxTime        = 2 * time.Minute
	largeFileBytes = 8 << 20
)

var (
	// These bound the memory of the whole process. PDFs have a bound of their own.
	readers, largeReaders = make(chan struct{}, 2), make(chan struct{}, 1)

	errSlow = errors.New("it takes more than 2 minutes to read; split it, or send the part that matters")
)

// Read returns the text of the file in part.Data, with notes on what it left out or guessed.
// It goes by the content, and by the media type and name only where that leaves doubt.
//
// An error gives the cause and the remedy in words for the file's sender, without the
// file's name. Read is safe for concurrent use, but waits for its turn if others are being read.
func Read(ctx context.Context, part troupe.Part) (troupe.FileText, error) {
	if ctx.Err() != nil {
		return troupe.FileText{}, context.Cause(ctx)
	}
	if len(part.Data) > maxFileBytes {
		return troupe.FileText{}, fmt.Errorf("it is larger than the limit of %d MiB; split it, or send the part that matters", maxFileBytes>>20)
	}
	if !isZip(part.Data) && isPDF(part.Data) && !isMail(part) {
		return readPDF(ctx, part.Data)
	}
	queues := []chan struct{}{readers}
	if isLarge(part) {
		queues = []chan struct{}{largeReaders, readers}
	}
	for _, queue := range queues {
		select {
		case queue <- struct{}{}:
			defer func() { <-queue }()
		case <-ctx.Done():
			return troupe.FileText{}, context.Cause(ctx)
		}
	}
	if len(queues) > 1 {
		// Or the heap would stay at twice what this took, while the caller stores the text and the next file is read.
		defer debug.FreeOSMemory()
	}
	ctx, cancel := context.WithTimeoutCause(ctx, maxTime, errSlow)
	defer cancel()
	if isMail(part) {
		return readMail(ctx, part.Data)
	}
	return readSingle(ctx, part)
}

// isLarge reports whether reading a file may take much memory. An email may hold files that unpack to far more than its size.
func isLarge(part troupe.Part) bool {
	if isZip(part.Data) && office.UnpackedSize(part.Data) > largeFileBytes {
		return true
	}
	return len(part.Data) > largeFileBytes || len(part.Data) > largeFileBytes/32 && isMail(part)
}

func isZip(data []byte) bool { return bytes.HasPrefix(data, []byte("PK\x03\x04")) }

// readSingle reads a file that is not an email.
func readSingle(ctx context.Context, part troupe.Part) (troupe.FileText, error) {
	switch {
	case isZip(part.Data):
		var out prose.Writer
		if err := office.Read(ctx, part.Data, &out); err != nil {
			return troupe.FileText{}, err
		}
		return out.Result(), nil
	case isPDF(part.Data):
		return readPDF(ctx, part.Data)
	}
	return readText(ctx, part)
}
