package download

import (
	"fmt"

	"github.com/dustin/go-humanize"
)

// Room returns an error if the disk of the folder dir is known to have less than size free.
func Room(dir string, size int64) error {
	if free, known := freeSpace(dir); known && size > 0 && free < uint64(size) {
		return fmt.Errorf("it needs %s in %s, where %s is free; make room, or set HF_HOME and TROUPE_CACHE to folders on another disk",
			humanize.Bytes(uint64(size)), dir, humanize.Bytes(free))
	}
	return nil
}
