package document

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/document/internal/htmltext"
	"github.com/troupe/troupe/document/internal/prose"
	"github.com/troupe/troupe/internal/textfile"
)

// readText reads a file that is neither a PDF nor a ZIP archive.
func readText(ctx context.Context, part troupe.Part) (troupe.FileText, error) {
	if err := refusalOf(part.Data); err != nil {
		return troupe.FileText{}, err
	}
	_, parameters, _ := strings.Cut(WithOwnCharset(part.MediaType, part.Data), ";")
	decoded := textfile.Decode(part.Data, "text/plain;"+parameters)
	if decoded.Binary() {
		return troupe.FileText{}, refusalOfBinary(part)
	}
	read := troupe.FileText{Text: decoded.String()}
	switch {
	case isHTML(part):
		var out prose.Writer
		if err := htmltext.Read(ctx, read.Text, &out); err != nil {
			return troupe.FileText{}, err
		}
		read = out.Result()
	case strings.HasPrefix(read.Text, `{\rtf`):
		read.Notes = []string{"it was read with its RTF markup (DOCX and PDF are read better)"}
	case strings.EqualFold(path.Ext(part.Name), ".mbox"):
		read.Notes = []string{"it is a mailbox, whose encoded messages and attachments were not decoded (save the messages that matter as EML)"}
	case strings.TrimSpace(read.Text) == "":
		read.Notes = []string{"it is empty"}
	case strings.EqualFold(path.Ext(part.Name), ".eml"):
		read.Notes = []string{"its headers are not those of an email, so it was read as plain text and not decoded"}
	}
	if doubt, ok := errors.AsType[*textfile.EncodingError](decoded.Err()); ok {
		read.Notes = append(read.Notes, "it "+doubt.Cause+" (if it reads wrongly, save it as UTF-8)")
	}
	return read, nil
}

// isHTML lets the content decide only where the name does not say that this is source code or
// Markdown, which may start with a tag. Many programs export HTML under the name of an office file.
func isHTML(part troupe.Part) bool {
	mediaType, _, _ := strings.Cut(strings.ToLower(part.MediaType), ";")
	extension := strings.ToLower(path.Ext(part.Name))
	if slices.Contains([]string{"text/html", "application/xhtml+xml"}, strings.TrimSpace(mediaType)) ||
		slices.Contains([]string{".html", ".htm", ".xhtml"}, extension) {
		return bytes.Contains(part.Data, []byte("<"))
	}
	start := strings.ToLower(strings.TrimSpace(textfile.Decode(part.Data[:min(len(part.Data), 1024)], "").String()))
	switch extension {
	case "", ".txt", ".csv", ".bin", ".dat":
		return strings.HasPrefix(start, "<!doctype html") || strings.HasPrefix(start, "<html")
	case ".xls", ".xlsx", ".doc", ".docx", ".pdf":
		return strings.HasPrefix(http.DetectContentType([]byte(start)), "text/html") || strings.HasPrefix(start, "<meta") || strings.Contains(start, "<html")
	}
	return false
}
