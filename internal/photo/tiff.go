package photo

import (
	"bytes"
	"encoding/binary"
	"iter"
)

// IsTIFF reports whether data starts as a TIFF file does.
func IsTIFF(data []byte) bool {
	return bytes.HasPrefix(data, []byte("II*\x00")) || bytes.HasPrefix(data, []byte("MM\x00*"))
}

// LaterPages returns how many pages of a TIFF file are missing from its copy, which has only the first.
func LaterPages(data []byte) (count int) {
	const kindTag, thumbnailOrMask = 254, 1 | 4
	if !IsTIFF(data) {
		return 0
	}
	isFirst := true
	for d := range directories(data) {
		if !isFirst && d.number(kindTag)&thumbnailOrMask == 0 {
			count++
		}
		isFirst = false
	}
	return count
}

// orientationIn looks in the first directory of a TIFF file, or of EXIF data, which has the same layout.
func orientationIn(tiff []byte) orientation {
	const tag = 0x0112
	for d := range directories(bytes.TrimPrefix(tiff, []byte("Exif\x00\x00"))) { // some programs write JPEG's prefix everywhere
		if value := d.number(tag); value >= 1 && value <= 8 {
			return orientation(value)
		}
		break
	}
	return upright
}

const entrySize = 12

// A directory describes one picture in a TIFF file.
type directory struct {
	order   binary.ByteOrder
	entries []byte
}

func directories(tiff []byte) iter.Seq[directory] {
	return func(yield func(directory) bool) {
		if len(tiff) < 8 {
			return
		}
		var order binary.ByteOrder = binary.BigEndian
		if tiff[0] == 'I' {
			order = binary.LittleEndian
		}
		// Directories do not overlap, so a chain of more bytes than the file has is a loop.
		size, seen := int64(len(tiff)), map[int64]bool{}
		for start, left := int64(order.Uint32(tiff[4:])), size; start != 0 && start+2 <= size && left > 0 && !seen[start]; {
			end := start + 2 + entrySize*int64(order.Uint16(tiff[start:]))
			if !yield(directory{order, tiff[start+2 : min(end, size)]}) || end+4 > size || len(seen) > 1<<16 {
				return
			}
			seen[start], left, start = true, left-(end-start), int64(order.Uint32(tiff[end:]))
		}
	}
}

// number returns a tag's value, or 0 if there is none.
func (d directory) number(tag uint16) uint32 {
	const long = 4
	for entry := d.entries; len(entry) >= entrySize; entry = entry[entrySize:] {
		switch {
		case d.order.Uint16(entry) != tag:
		case d.order.Uint16(entry[2:]) == long:
			return d.order.Uint32(entry[8:])
		default:
			return uint32(d.order.Uint16(entry[8:]))
		}
	}
	return 0
}
