// Package image lets an agent make pictures and look at them, even if its own
// model handles only text.
//
//	generator, err := image.NewGenerator(image.GeneratorConfig{})
//	...
//	reader, err := image.NewReader(image.ReaderConfig{Model: vision})
//	...
//	agent := &troupe.Assistant{Model: model, Utilities: []*troupe.Utility{generator, reader}}
//
// # Limits
//
// An image is a PNG, JPEG, GIF or WebP of up to 20 MiB and 64 million pixels. Only
// its header is decoded. One question covers up to 10 images and 32 MiB.
package image

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"net/http"

	"golang.org/x/image/webp"
)

const (
	maxImageBytes = 20 << 20
	maxPixels     = 64_000_000
)

// identify returns the media type of an image that is safe to hand on. A small
// file can claim a size that would exhaust whoever decodes it.
func identify(data []byte) (mediaType string, err error) {
	var readHeader func(io.Reader) (image.Config, error)
	switch mediaType = http.DetectContentType(data); mediaType {
	case "image/png":
		readHeader = png.DecodeConfig
	case "image/jpeg":
		readHeader = jpeg.DecodeConfig
	case "image/gif":
		readHeader = gif.DecodeConfig
	case "image/webp":
		readHeader = webp.DecodeConfig
	default:
		return "", errors.New("it is not a PNG, JPEG, GIF or WebP image")
	}
	header, err := readHeader(bytes.NewReader(data))
	switch {
	case err != nil:
		return "", fmt.Errorf("the image is damaged (%w)", err)
	case int64(header.Width)*int64(header.Height) > maxPixels:
		return "", fmt.Errorf("it has %d by %d pixels; the limit is %d million", header.Width, header.Height, maxPixels/1_000_000)
	}
	return mediaType, nil
}
