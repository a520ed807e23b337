package document

import (
	"bytes"
	"context"
	"errors"

	"github.com/troupe/troupe"
)

func isPDF(data []byte) bool {
	return bytes.HasPrefix(data, []byte("%PDF-"))
}

func readPDF(context.Context, []byte) (troupe.FileText, error) {
	return troupe.FileText{}, errors.New("it is a PDF; give the agent the pdf utility")
}
