package openapi

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/tool/openapi/internal/spec"
)

// conversationFiles are all that a call can upload. Nothing is read from disk.
type conversationFiles struct {
	ctx  context.Context
	turn *troupe.Turn
}

// open returns the latest file that text names, or else a file that holds the text.
// A name that matches no file is a slip, and must not be uploaded as content.
func (c conversationFiles) open(key, text string) (troupe.Part, error) {
	var history []troupe.Message
	if c.turn != nil {
		history = c.turn.History()
	}
	var names []string
	for _, message := range slices.Backward(history) {
		for _, part := range slices.Backward(message.Parts) {
			if part.MediaType == "" || part.URL != "" || part.Name == "" {
				continue
			}
			if strings.EqualFold(part.Name, strings.TrimSpace(text)) {
				var err error
				part.Data, err = c.turn.Open(c.ctx, part)
				return part, err
			}
			names = append(names, part.Name)
		}
	}
	if looksLikeFileName(text) {
		return troupe.Part{}, fmt.Errorf("%s: this conversation has no file %q; it has %s", key, text, cmp.Or(spec.Shorten(strings.Join(names, ", "), 1000), "none"))
	}
	return troupe.Part{Name: "file.txt", MediaType: "text/plain", Data: []byte(text)}, nil
}

func looksLikeFileName(text string) bool {
	extension := strings.ToLower(strings.TrimPrefix(path.Ext(text), "."))
	return len(text) <= 255 && !strings.ContainsAny(text, "\n\t{<,=@") && strings.Count(text, " ") < 4 &&
		len(extension) >= 2 && len(extension) <= 5 && extension[0] >= 'a' && strings.Trim(extension, "abcdefghijklmnopqrstuvwxyz0123456789") == ""
}
