package transcript

import (
	"cmp"
	"encoding/base64"
	"iter"
	"net/http"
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
	text = rawjson.View(part.Data)
	declared := strings.HasPrefix(part.MediaType, "text/")
	switch {
	case text == "" || part.IsImage() || part.MediaType == "application/pdf":
		return "", false
	case strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") || declared && strings.Contains(text, "\x00"):
		text := textfile.Decode(part.Data, part.MediaType)
		return text.String(), !text.Binary()
	}
	return strings.TrimPrefix(text, "\ufeff"), declared || utf8.ValidString(text) && !strings.Contains(text, "\x00")
}
