package rawjson

import (
	"unsafe"

	"github.com/troupe/troupe/internal/jsonx"
)

// AppendComma appends a comma, unless dst has just opened an object or an array.
func AppendComma(dst []byte) []byte {
	if last := dst[len(dst)-1]; last == '{' || last == '[' {
		return dst
	}
	return append(dst, ',')
}

// AppendKey starts the next member of the object that is open at the end of dst.
func AppendKey(dst []byte, name string) []byte {
	return append(jsonx.AppendString(AppendComma(dst), name), ':')
}

// View returns data as a string without a copy, so that a request costs no
// allocation for each call or file in it. Neither keep the string nor change data.
func View(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }
