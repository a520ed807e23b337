package cli

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/textfile"
)

// maxAttachment is the runner's limit, applied here so that a huge file is never read whole.
const maxAttachment = 32 << 20

func readAttachments(paths []string) ([]troupe.Part, error) {
	var parts []troupe.Part
	for _, path := range paths {
		data, err := readAttachment(path)
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		}
		switch {
		case err != nil:
			return nil, usagef("cannot attach %s: %w", path, err)
		case len(data) == 0:
			return nil, usagef("cannot attach %s: it is empty", path)
		case len(data) > maxAttachment:
			return nil, usagef("cannot attach %s: it is over the limit of %d MiB", path, maxAttachment>>20)
		}
		parts = append(parts, attachment(path, data))
	}
	return parts, nil
}

func readAttachment(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxAttachment+1))
}

// attachment sends text as UTF-8 text, however it was saved and whatever this
// machine makes of its extension (".ts" is a video to some).
func attachment(path string, data []byte) troupe.Part {
	part := troupe.File(path, data)
	if part.IsImage() || part.MediaType == "application/pdf" {
		return part
	}
	if text, err := textfile.Decode(data); err == nil {
		part.Data = []byte(text)
		if !strings.HasPrefix(part.MediaType, "text/") {
			part.MediaType = "text/plain"
		}
	}
	return part
}
