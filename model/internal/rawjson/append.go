package rawjson

import (
	"unsafe"

	"github.com/troupe/troupe/internal/jsonx"
)

// AppendEscaped appends text to a JSON string that is open at the end of dst.
func AppendEscaped(dst []byte, text string) []byte {
	// The opening quote lands on the last byte, which is then put back.
	at := len(dst) - 1
	last := dst[at]
	dst = jsonx.AppendString(dst[:at], text)
	dst[at] = last
	return dst[:len(dst)-1]
}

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
