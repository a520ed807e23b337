package transcript

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/textfile"
	"github.com/troupe/troupe/model/internal/rawjson"
)

// Content yields a message as texts that are not blank, and files that the
// service takes. A text file comes in full; of another the model hears only that
// it exists. A nil takes means no files.
func Content(m *troupe.Message, takes func(troupe.Part) bool) iter.Seq[troupe.Part] {
	return func(yield func(troupe.Part) bool) {
		if !IsBlank(m.Text) && !yield(troupe.Part{Text: m.Text}) {
			return
		}
		for _, part := range m.Parts {
			if part.MediaType != "" {
				if part = identify(part); takes == nil || len(part.Data) == 0 && part.URL == "" || !takes(part) {
					part = troupe.Part{Text: fileAsText(part)}
				}
			}
			if hasContent(part) && !yield(part) {
				return
			}
		}
	}
}

// identify unpacks a data URL, and corrects the media type of a picture, as services compare it with the content.
func identify(part troupe.Part) troupe.Part {
	if rest, ok := strings.CutPrefix(part.URL, "data:"); ok {
		_, encoded, _ := strings.Cut(rest, ";base64,")
		if data, err := base64.StdEncoding.DecodeString(encoded); err == nil && len(part.Data) == 0 {
			part.Data = data
		}
		part.URL = ""
	}
	kind, _, _ := strings.Cut(part.MediaType, ";")
	part.MediaType = cmp.Or(strings.ToLower(strings.TrimSpace(kind)), "application/octet-stream")
	if part.IsImage() && len(part.Data) > 0 {
		if kind := http.DetectContentType(part.Data); strings.HasPrefix(kind, "image/") {
			part.MediaType = kind
		}
	}
	return part
}

func fileAsText(part troupe.Part) string {
	title := "[The file " + strings.TrimSpace(cmp.Or(part.Name, part.URL)+" ("+part.MediaType+")")
	if text, ok := FileText(&part); ok {
		return title + " reads:]\n\n" + text
	}
	return title + " cannot be shown to you]"
}

// FileText returns the content of a file, if that is text.
func FileText(part *troupe.Part) (text string, ok bool) {
	text, ok, _ = decode(part)
	return text, ok
}

func decode(part *troupe.Part) (text string, ok bool, doubt error) {
	if len(part.Data) == 0 || part.IsImage() || part.MediaType == "application/pdf" {
		return "", false, nil
	}
	if utf8.Valid(part.Data) && !slices.Contains(part.Data, 0) { // each request has the file again, so it is not copied
		return strings.TrimPrefix(rawjson.View(part.Data), "\ufeff"), true, nil
	}
	decoded := textfile.Decode(part.Data, part.MediaType)
	return decoded.String(), !decoded.Binary() && (decoded.Err() == nil || strings.HasPrefix(part.MediaType, "text/")), decoded.Err()
}

// ReportLosses yields a notice for each file that the model has not yet replied to, and
// that it gets neither as it is nor as sure text. It returns false if yield does.
func ReportLosses(request *troupe.Request, takes func(troupe.Part) bool, yield func(troupe.Chunk, error) bool) bool {
	first := len(request.Messages)
	for first > 0 && request.Messages[first-1].Role != troupe.RoleAssistant {
		first--
	}
	for _, m := range request.Messages[first:] {
		for _, part := range m.Parts {
			if notice := loss(part, takes); notice != "" && !yield(troupe.Chunk{Notice: notice, Lasting: true}, nil) {
				return false
			}
		}
	}
	return true
}

func loss(part troupe.Part, takes func(troupe.Part) bool) string {
	if part.MediaType == "" {
		return ""
	}
	if part = identify(part); (len(part.Data) > 0 || part.URL != "") && takes(part) {
		return ""
	}
	switch _, ok, doubt := decode(&part); {
	case ok && doubt != nil:
		return fmt.Sprintf("%q: %v", part.Name, doubt)
	case ok || len(part.Data) == 0 && part.URL == "" && part.Size == 0: // an empty file hides nothing
		return ""
	}
	return fmt.Sprintf("the model did not get the file %q, because it does not take files of the type %s", part.Name, part.MediaType)
}
