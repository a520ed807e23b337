// Package document turns a file into the text that a person would read in it.
//
//	text, err := document.Read(ctx, troupe.File("prices.xlsx", data))
//
// It reads text, CSV, HTML, PDF and office files. To let an assistant read the
// files that users attach, set its ReadFile to [Read].
package document

import (
	"bytes"
	"context"
	"errors"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/textfile"
)

// Read returns the text of the file in part.Data, with notes on what it left out or guessed.
// It goes by the content, and by the media type and name only where that leaves doubt.
//
// An error gives the cause and the remedy in words for the file's sender, without the
// file's name. Read is safe for concurrent use.
func Read(ctx context.Context, part troupe.Part) (troupe.FileText, error) {
	if err := ctx.Err(); err != nil {
		return troupe.FileText{}, err
	}
	switch {
	case isPDF(part.Data):
		return readPDF(ctx, part.Data)
	case bytes.HasPrefix(part.Data, []byte("PK\x03\x04")):
		return troupe.FileText{}, errors.New("it is an archive; unpack it and send the files")
	}
	text := textfile.Decode(part.Data, part.MediaType)
	if text.Binary() {
		return troupe.FileText{}, errors.New("it is not text")
	}
	read := troupe.FileText{Text: text.String()}
	if note := text.Note("It"); note != "" {
		read.Notes = []string{note}
	}
	return read, nil
}
