package photo

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
)

// An orientation is EXIF's number, from 1 to 8, for how a picture must be turned.
type orientation uint16

const upright orientation = 1

// A header is what can be known of a picture without decoding it.
type header struct {
	width, height int
	format        string
	orientation   orientation
	// isUnusual is set for TIFF, BMP, CMYK and 16 bits, which some models' servers refuse or misread.
	isUnusual bool
	// memory is about how many bytes decoding takes.
	memory int64
}

func readHeader(data []byte) (h header, ok bool) {
	const maxSide = 1 << 18
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || min(config.Width, config.Height) < 1 || max(config.Width, config.Height) > maxSide {
		return h, false
	}
	h = header{width: config.Width, height: config.Height, format: format, orientation: upright}
	var perPixel float64
	switch format {
	case "jpeg":
		perPixel = h.readJPEG(data)
	case "png":
		perPixel = h.readPNG(data, config.ColorModel)
	case "gif":
		perPixel = 2 // of the first frame, which may be interlaced
	// These are known only in a program that links their decoders.
	case "webp":
		perPixel = h.readWebP(data)
	case "bmp":
		perPixel = pixelSize(config.ColorModel)
	case "tiff": // one strip may hold the whole picture, and the decoder keeps a copy of the file
		h.orientation, perPixel = orientationIn(data), 2*pixelSize(config.ColorModel)
		h.memory = int64(len(data))
	}
	h.isUnusual = format == "bmp" || format == "tiff" || config.ColorModel == color.CMYKModel || isDeep(config.ColorModel)
	h.memory += int64(perPixel * float64(h.width) * float64(h.height))
	return h, perPixel > 0
}

// readJPEG goes through the segments before the pixels, and returns the bytes that a pixel takes.
func (h *header) readJPEG(data []byte) (perPixel float64) {
	const baseline, extended, progressive, scan, exif, adobe = 0xC0, 0xC1, 0xC2, 0xDA, 0xE1, 0xEE
	var converted float64 // the decoder makes a second image of a JPEG in RGB or CMYK
	for rest := data[2:]; len(rest) >= 4 && (rest[0] != 0xFF || rest[1] != scan); {
		marker, end := rest[1], 2+int(binary.BigEndian.Uint16(rest[2:]))
		if rest[0] != 0xFF || marker == 0xFF || marker == 0 { // padding, or stray bytes, which decoders skip
			rest = rest[1:]
			continue
		}
		if end < 4 || end > len(rest) {
			return 0
		}
		body := rest[4:end]
		switch rest = rest[end:]; marker {
		case exif:
			if tiff, ok := bytes.CutPrefix(body, []byte("Exif\x00\x00")); ok && h.orientation == upright {
				h.orientation = orientationIn(tiff)
			}
		case adobe:
			if len(body) >= 12 && body[11] != 1 {
				converted = 4
			}
		case baseline, extended, progressive:
			components := body[min(6, len(body)):]
			if perPixel = samplesPerPixel(components); marker == progressive {
				perPixel *= 5 // every sample also has a coefficient of four bytes
			}
			if len(components) > 9 || bytes.HasPrefix(components, []byte("R")) {
				converted = 4
			}
		}
	}
	if perPixel == 0 {
		return 0
	}
	return perPixel + converted
}

// samplesPerPixel takes three bytes for each component: its name, its sampling across and down, and a table.
func samplesPerPixel(components []byte) float64 {
	all, densest := 0, 1
	for i := 1; i < len(components); i += 3 {
		samples := int(components[i]>>4) * int(components[i]&15)
		all, densest = all+samples, max(densest, samples)
	}
	return float64(all) / float64(densest)
}

// readPNG goes through the chunks, and returns the bytes that a pixel takes at most.
func (h *header) readPNG(data []byte, model color.Model) (perPixel float64) {
	const signature, framing, interlaceAt = 8, 12, 28
	seeThrough := false
	for rest := data[signature:]; len(rest) >= framing; {
		size := int64(binary.BigEndian.Uint32(rest))
		if size > int64(len(rest)-framing) {
			break
		}
		switch string(rest[4:8]) {
		case "eXIf":
			h.orientation = orientationIn(rest[8 : 8+size])
		case "tRNS":
			seeThrough = true
		}
		rest = rest[framing+size:]
	}
	if perPixel = pixelSize(model); model == color.GrayModel && seeThrough {
		perPixel = 4
	}
	if data[interlaceAt] != 0 { // each pass is an image of its own
		perPixel *= 2
	}
	return perPixel
}

func pixelSize(model color.Model) float64 {
	switch _, paletted := model.(color.Palette); {
	case paletted, model == color.GrayModel:
		return 1
	case isDeep(model):
		return 8
	}
	return 4
}

func isDeep(model color.Model) bool {
	return model == color.RGBA64Model || model == color.NRGBA64Model || model == color.Gray16Model
}

// readWebP goes through the chunks, and returns the bytes that a pixel takes at most.
func (h *header) readWebP(data []byte) (perPixel float64) {
	const signature, framing = 12, 8
	for rest := data[signature:]; len(rest) >= framing; {
		size := int64(binary.LittleEndian.Uint32(rest[4:]))
		if size > int64(len(rest)-framing) {
			break
		}
		if string(rest[:4]) == "EXIF" {
			h.orientation = orientationIn(rest[framing : framing+size])
		}
		rest = rest[min(framing+size+size%2, int64(len(rest))):]
	}
	return 8
}

// place returns where a pixel of a picture of this size stands once that is upright.
func (o orientation) place(x, y int, size image.Point) (int, int) {
	if o == 2 || o == 3 || o == 7 || o == 8 {
		x = size.X - 1 - x
	}
	if o == 3 || o == 4 || o == 6 || o == 7 {
		y = size.Y - 1 - y
	}
	if o.isSideways() {
		return y, x
	}
	return x, y
}

func (o orientation) isSideways() bool { return o >= 5 }
