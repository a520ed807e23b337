// Package filepart makes a part of a message from a file that a user attaches.
package filepart

import (
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/textfile"
)

// MaxBytes is the runner's limit on a file. Check it before reading a file whole.
const MaxBytes = 32 << 20

// New returns the file as a part. A text file becomes UTF-8 text, whatever its
// encoding and its extension (some systems take ".ts" for a video).
func New(path string, data []byte) troupe.Part {
	part := troupe.File(path, data)
	if part.IsImage() || part.MediaType == "application/pdf" {
		return part
	}
	if text := textfile.Decode(data, ""); text.Err() == nil {
		part.Data = []byte(text.String())
		if !strings.HasPrefix(part.MediaType, "text/") {
			part.MediaType = "text/plain"
		}
	}
	return part
}
