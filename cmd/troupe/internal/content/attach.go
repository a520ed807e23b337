package content

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
)

// ReadAttachments turns the files of --attach into parts of a message.
func ReadAttachments(paths []string) ([]troupe.Part, error) {
	var parts []troupe.Part
	for _, path := range paths {
		data, err := readAttachment(path)
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		}
		switch {
		case err != nil:
			return nil, console.Usagef("cannot attach %s: %w", path, err)
		case len(data) == 0:
			return nil, console.Usagef("cannot attach %s: it is empty", path)
		case len(data) > troupe.MaxFileSize:
			return nil, console.Usagef("cannot attach %s: it is over the limit of %d MiB", path, troupe.MaxFileSize>>20)
		}
		parts = append(parts, troupe.File(path, data))
	}
	return parts, nil
}

func readAttachment(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, troupe.MaxFileSize+1))
}
