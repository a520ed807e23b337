package eval

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/troupe/troupe"
)

func checkAttachment(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("there is no file %s to attach; a path starts at the folder of the case's file", path)
	case err != nil:
		return err
	case !info.Mode().IsRegular() || info.Size() == 0 || info.Size() > troupe.MaxFileSize:
		return fmt.Errorf("cannot attach %s: it must be a file of 1 byte to %d MiB", path, troupe.MaxFileSize>>20)
	}
	return nil
}
