package document

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/mail"
	"net/textproto"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/document/internal/prose"
	"github.com/troupe/troupe/internal/textfile"
)

const (
	maxMailDepth = 16
	maxMailParts = 200
	// maxMailBytes limits the decoded parts together. An attached message counts again for its own parts.
	maxMailBytes = 2 * maxFileBytes
)

// isMail also knows a page that was saved as one file (MHTML), which some programs name .doc or .xls.
func isMail(file troupe.Part) bool {
	extension := strings.ToLower(path.Ext(file.Name))
	named := slices.Contains([]string{".eml", ".mht", ".mhtml"}, extension) || strings.HasPrefix(strings.ToLower(file.MediaType), "message/rfc822")
	if !named && !slices.Contains([]string{"", ".txt", ".bin", ".dat", ".doc", ".xls", ".msg"}, extension) {
		return false
	}
	message, err := openMail(file.Data[:min(len(file.Data), 256<<10)])
	if err != nil {
		return false
	}
	has := func(name string) bool { return message.Header.Get(name) != "" }
	return has("MIME-Version") && has("Content-Type") || named && (has("From") || has("Subject") || has("Content-Type"))
}

func openMail(data []byte) (*mail.Message, error) {
	data = bytes.TrimLeft(data, "\ufeff\r\n")
	if bytes.Contains(data, []byte("\r")) && !bytes.Contains(data, []byte{0}) { // mime/multipart needs one kind of line end, but a binary part must stay whole
		data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	if bytes.HasPrefix(data, []byte("From ")) { // the line that starts it in a mailbox
		_, data, _ = bytes.Cut(data, []byte("\n"))
	}
	return mail.ReadMessage(bytes.NewReader(data))
}

type mailReader struct {
	out         prose.Writer
	parts, size int
}

func readMail(ctx context.Context, data []byte) (troupe.FileText, error) {
	var r mailReader
	r.message(ctx, data, 0)
	if ctx.Err() != nil {
		return troupe.FileText{}, context.Cause(ctx)
	}
	return r.out.Result(), nil
}

const damagedMail = "a part of it is damaged or incomplete, and was read only as far as possible"

func (r *mailReader) message(ctx context.Context, data []byte, depth int) {
	message, err := openMail(data)
	if err != nil {
		r.out.Note(damagedMail)
		return
	}
	for _, name := range []string{"From", "Reply-To", "To", "Cc", "Bcc", "Date", "Subject"} {
		if value := strings.Join(message.Header[name], ", "); value != "" {
			r.out.Line()
			r.out.Write(name, ": ", r.words(value))
		}
	}
	r.part(ctx, textproto.MIMEHeader(message.Header), message.Body, depth)
}

// words decodes a header's value.
func (r *mailReader) words(value string) string {
	decoded, err := (&mime.WordDecoder{CharsetReader: charset.NewReaderLabel}).DecodeHeader(value)
	text := textfile.Decode([]byte(cmp.Or(decoded, value)), "")
	if err != nil || text.Err() != nil {
		r.out.Note("one of its headers is in an unknown encoding, and may read wrongly")
	}
	return text.String()
}

func (r *mailReader) part(ctx context.Context, header textproto.MIMEHeader, body io.Reader, depth int) {
	if r.parts++; r.parts > maxMailParts || depth > maxMailDepth || r.size > maxMailBytes {
		r.out.Note("it has too many parts, or too many inside each other, and some were not read")
		return
	}
	contentType := cmp.Or(header.Get("Content-Type"), "text/plain")
	kind, parameters, _ := mime.ParseMediaType(contentType)
	if strings.HasPrefix(kind, "multipart/") {
		r.several(ctx, multipart.NewReader(body, parameters["boundary"]), kind == "multipart/alternative", depth+1)
		return
	}
	switch strings.ToLower(header.Get("Content-Transfer-Encoding")) {
	case "base64":
		body = base64.NewDecoder(base64.StdEncoding, transform.NewReader(body, runes.Remove(runes.In(unicode.White_Space))))
	case "quoted-printable":
		body = quotedprintable.NewReader(body)
	}
	data, err := io.ReadAll(body)
	if r.size += len(data); err != nil {
		r.out.Note(damagedMail)
	}
	_, disposition, _ := mime.ParseMediaType(header.Get("Content-Disposition"))
	name := r.words(cmp.Or(disposition["filename"], parameters["name"]))
	r.file(ctx, troupe.Part{MediaType: contentType, Name: name, Data: data}, kind, depth)
}

// several reads a multipart. Of alternatives it keeps the last that has text, which is the one that mail programs show.
func (r *mailReader) several(ctx context.Context, parts *multipart.Reader, alternatives bool, depth int) {
	var shown string
	for r.parts <= maxMailParts && ctx.Err() == nil && !r.out.Full {
		part, err := parts.NextRawPart()
		if err != nil {
			if err != io.EOF { // a wrapped EOF is one that came too early
				r.out.Note(damagedMail)
			}
			break
		}
		// An invitation's calendar entry is sent as an alternative, but is shown beside the text.
		if !alternatives || strings.HasPrefix(strings.ToLower(part.Header.Get("Content-Type")), "text/calendar") {
			r.out.Block(shown)
			shown = ""
			r.part(ctx, part.Header, part, depth)
		} else {
			shown = cmp.Or(r.out.Capture(func() { r.part(ctx, part.Header, part, depth) }), shown)
		}
	}
	r.out.Block(shown)
}

// file writes a message's body or one of its attachments.
func (r *mailReader) file(ctx context.Context, file troupe.Part, kind string, depth int) {
	isBody := file.Name == "" && (kind == "text/plain" || kind == "text/html")
	switch {
	case strings.HasPrefix(kind, "image/"):
		r.out.Gap()
		r.out.Placeholder("picture", file.Name)
		return
	case kind == "text/css" && file.Name == "", isBody && len(bytes.TrimSpace(file.Data)) == 0:
		return
	case !isBody:
		r.out.Block("# Attachment: ", cmp.Or(file.Name, kind))
		if isMail(file) {
			r.message(ctx, file.Data, depth+1)
			return
		}
	}
	text, err := readSingle(ctx, file)
	r.out.Block(text.Text)
	subject := fmt.Sprintf("its attachment %.80q", cmp.Or(file.Name, kind))
	if err != nil && !errors.Is(err, context.Cause(ctx)) {
		r.out.Block("[not read]")
		r.out.Note(subject + " was not read, because " + err.Error())
	}
	for _, note := range text.Notes {
		if !isBody {
			note = "in " + subject + ", " + note
		}
		r.out.Note(note)
	}
}
