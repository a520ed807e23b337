package pdf

import (
	"bytes"
	"image"
	"image/jpeg"
	"math"
)

const (
	picturePixels  = 1568 // on the long side; vision models shrink anything larger
	pictureQuality = 85
)

// Picture returns a page as a JPEG, or nil if it is damaged or of one colour all over.
func (d *Document) Picture(number int) ([]byte, error) {
	const white, withAnnotations, asRGB = 0xFFFFFFFF, 0x01, 0x10
	d.clock.Reset(d.limit)
	page := d.call("FPDF_LoadPage", d.handle, handle(number-1))
	if page == 0 {
		return nil, d.failure()
	}
	defer d.call("FPDF_ClosePage", page)
	side := func(name string) float64 { return max(1, float64(math.Float32frombits(uint32(d.call(name, page))))) }
	across, down := side("FPDF_GetPageWidthF"), side("FPDF_GetPageHeightF")
	pixels := func(length float64) handle {
		return min(max(handle(math.Round(length/max(across, down)*picturePixels)), 1), picturePixels)
	}
	width, height := pixels(across), pixels(down)
	bitmap := d.call("FPDFBitmap_Create", width, height, 1)
	defer d.call("FPDFBitmap_Destroy", bitmap)
	d.call("FPDFBitmap_FillRect", bitmap, 0, 0, width, height, white)
	d.call("FPDF_RenderPageBitmap", bitmap, page, 0, 0, width, height, 0, withAnnotations|asRGB)
	buffer := d.call("FPDFBitmap_GetBuffer", bitmap)
	if err := d.failure(); err != nil {
		return nil, err
	} else if buffer == 0 {
		return nil, errMemory
	}
	canvas := &image.RGBA{Pix: d.bytes(buffer, 4*width*height), Stride: 4 * int(width), Rect: image.Rect(0, 0, int(width), int(height))}
	if bytes.Equal(canvas.Pix[4:], canvas.Pix[:len(canvas.Pix)-4]) {
		return nil, nil
	}
	var picture bytes.Buffer
	err := jpeg.Encode(&picture, canvas, &jpeg.Options{Quality: pictureQuality})
	return picture.Bytes(), err
}
