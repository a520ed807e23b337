package photo

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"
	_ "golang.org/x/image/webp"
)

// corners is red, green, blue and white, in reading order.
func corners(width, height int) *image.NRGBA {
	picture := image.NewNRGBA(image.Rect(0, 0, width, height))
	for i, fill := range []color.NRGBA{{255, 0, 0, 255}, {0, 255, 0, 255}, {0, 0, 255, 255}, {255, 255, 255, 255}} {
		quarter := image.Rect(0, 0, width/2, height/2).Add(image.Pt(i%2*width/2, i/2*height/2))
		draw.Draw(picture, quarter, image.NewUniform(fill), image.Point{}, draw.Src)
	}
	return picture
}

func cornersOf(picture image.Image) (letters string) {
	last := picture.Bounds().Max.Sub(image.Pt(1, 1))
	for _, at := range []image.Point{{}, {last.X, 0}, {0, last.Y}, last} {
		r, g, b, _ := picture.At(at.X, at.Y).RGBA()
		letters += string("-BG-R--W"[r>>15<<2|g>>15<<1|b>>15])
	}
	return letters
}

func asJPEG(picture image.Image) []byte {
	var out bytes.Buffer
	_ = jpeg.Encode(&out, picture, nil)
	return out.Bytes()
}

func asPNG(picture image.Image) []byte {
	var out bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, picture)
	return out.Bytes()
}

func asTIFF(picture image.Image) []byte {
	var out bytes.Buffer
	_ = tiff.Encode(&out, picture, &tiff.Options{Compression: tiff.Deflate})
	return out.Bytes()
}

func chunk(body string) []byte {
	framed := append(binary.BigEndian.AppendUint32(nil, uint32(len(body)-4)), body...)
	return binary.BigEndian.AppendUint32(framed, crc32.ChecksumIEEE([]byte(body)))
}

// turned gives a JPEG its EXIF data in one byte order, and a PNG in the other.
func turned(data []byte, o byte) []byte {
	if data[0] == 0xFF {
		exif := "Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(o) + "\x00\x00"
		return slices.Concat(data[:2], []byte{0xFF, 0xE1, 0, byte(len(exif) + 2)}, []byte(exif), data[2:])
	}
	return slices.Concat(data[:33], chunk("eXIfII*\x00\x08\x00\x00\x00\x01\x00\x12\x01\x03\x00\x01\x00\x00\x00"+string(o)+"\x00\x00\x00"), data[33:])
}

func scaled(t *testing.T, data []byte) (image.Image, string) {
	t.Helper()
	out, _ := Scale(t.Context(), data)
	picture, format, err := image.Decode(bytes.NewReader(out))
	if err != nil {
		t.Fatal(err)
	}
	return picture, format
}

func TestACopyIsSmallAndUpright(t *testing.T) {
	for format, data := range map[string][]byte{"jpeg": asJPEG(corners(3000, 60)), "png": asPNG(corners(3000, 60))} {
		for i, want := range []string{"RGBW", "GRWB", "WBGR", "BWRG", "RBGW", "BRWG", "WGBR", "GWRB"} {
			size := image.Pt(MaxSide, 40)
			if i >= 4 {
				size = image.Pt(40, MaxSide)
			}
			picture, got := scaled(t, turned(data, byte(i+1)))
			if got != format || picture.Bounds().Size() != size || cornersOf(picture) != want {
				t.Errorf("%s, orientation %d: a %s of %v with %s, want %v with %s", format, i+1, got, picture.Bounds().Size(), cornersOf(picture), size, want)
			}
		}
	}
	if picture, _ := scaled(t, turned(asJPEG(corners(64, 32)), 6)); picture.Bounds().Dx() != 32 {
		t.Errorf("a small photo became %v", picture.Bounds())
	}
}

func TestUntidyEXIFStillTurnsAPhoto(t *testing.T) {
	sideways := turned(asJPEG(corners(64, 32)), 6)
	for name, data := range map[string][]byte{
		"stray bytes between segments": bytes.Replace(sideways, []byte{0xFF, 0xDB}, []byte{0, 0, 0xFF, 0xDB}, 1),
		"a second block":               turned(turned(asJPEG(corners(64, 32)), 1), 6),
		"a tag of four bytes":          bytes.Replace(sideways, []byte("\x03\x00\x00\x00\x01\x00\x06\x00\x00"), []byte("\x04\x00\x00\x00\x01\x00\x00\x00\x06"), 1),
		"WebP":                         sample(t, "sideways.webp"),
	} {
		if out, _ := Scale(t.Context(), data); out == nil {
			t.Errorf("%s: there is no copy", name)
		} else if picture, _ := scaled(t, data); cornersOf(picture) != "BRWG" {
			t.Errorf("%s: the corners are %s", name, cornersOf(picture))
		}
	}
}

// sample returns a file with the picture of corners, written by Pillow.
func sample(t *testing.T, name string) []byte {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestUnusualPicturesBecomePlainOnes(t *testing.T) {
	deep := image.NewNRGBA64(image.Rect(0, 0, 64, 32))
	draw.Draw(deep, deep.Rect, corners(64, 32), image.Point{}, draw.Src)
	var wide, bitmap bytes.Buffer
	_ = bmp.Encode(&bitmap, corners(64, 32))
	_ = gif.Encode(&wide, corners(9000, 18), nil)
	for name, data := range map[string][]byte{"CMYK": sample(t, "cmyk.jpg"), "16 bits": asPNG(deep), "a wide GIF": wide.Bytes(),
		"BMP": bitmap.Bytes(), "TIFF": asTIFF(corners(64, 32))} {
		picture, _ := scaled(t, data)
		if model := picture.ColorModel(); model != color.RGBAModel && model != color.YCbCrModel || cornersOf(picture) != "RGBW" || picture.Bounds().Dx() > MaxSide {
			t.Errorf("%s became a %T of %v with %s", name, picture, picture.Bounds(), cornersOf(picture))
		}
	}
}

func TestTheLaterPagesOfATIFFAreCounted(t *testing.T) {
	const start, page, thumbnail = "II*\x00\x08\x00\x00\x00", "\x00\x00", "\x01\x00\xfe\x00\x04\x00\x01\x00\x00\x00\x01\x00\x00\x00"
	next := func(offset byte) string { return string([]byte{offset, 0, 0, 0}) }
	for data, want := range map[string]int{
		string(asTIFF(corners(2, 2))):                                  0,
		start + page + next(14) + page + next(20) + page + next(0):     2,
		start + page + next(14) + thumbnail + next(0):                  0,
		start + page + next(14) + page + next(8):                       1,
		start + page + next(14) + thumbnail + next(32) + page + "\x00": 1,
	} {
		if got := LaterPages([]byte(data)); got != want {
			t.Errorf("%q: got %d, want %d", data, got, want)
		}
	}
}

func TestPixelsAreAveraged(t *testing.T) {
	stripes := image.NewGray(image.Rect(0, 0, 3000, 3))
	for i := range stripes.Pix {
		stripes.Pix[i] = byte(i % 3 / 2 * 240)
	}
	picture, _ := scaled(t, asPNG(stripes))
	for x, want := range []uint32{0, 160, 0, 160} {
		if got, _, _, alpha := picture.At(x, 1).RGBA(); got>>8 != want || alpha != 0xFFFF {
			t.Errorf("pixel %d is %d with alpha %d, want %d", x, got>>8, alpha, want)
		}
	}
}

func TestAHeavyPNGBecomesAJPEGUnlessItIsTransparent(t *testing.T) {
	noise := image.NewNRGBA(image.Rect(0, 0, 2100, 240))
	for i := range noise.Pix {
		if noise.Pix[i] = 255; i%4 != 3 {
			noise.Pix[i] = byte(rand.N(256))
		}
	}
	if _, format := scaled(t, asPNG(noise)); format != "jpeg" {
		t.Errorf("an opaque picture became a %s", format)
	}
	noise.Pix[3] = 0
	if _, format := scaled(t, asPNG(noise)); format != "png" {
		t.Errorf("a transparent picture became a %s", format)
	}
}

func TestSomePicturesAreLeftAlone(t *testing.T) {
	wide := asJPEG(corners(3000, 16))
	for name, data := range map[string][]byte{
		"small": asJPEG(corners(MaxSide, 16)), "cut off": wide[:len(wide)/2], "GIF": []byte("GIF89a"), "empty": nil,
	} {
		if out, err := Scale(t.Context(), data); out != nil || err != nil {
			t.Errorf("%s: %d bytes, %v", name, len(out), err)
		}
	}
}

// With every share taken, a picture that would be decoded waits until its context ends.
func TestDecodingKeepsToItsMemory(t *testing.T) {
	release, _ := take(t.Context(), shares)
	defer release()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	jpegOf := func(marker byte, width, height uint16) []byte {
		data := asJPEG(corners(16, 16))
		before, _, _ := bytes.Cut(data, []byte{0xFF, 0xC0})
		frame := data[len(before):]
		frame[1] = marker
		binary.BigEndian.PutUint32(frame[5:], uint32(height)<<16|uint32(width))
		return data
	}
	small := asPNG(corners(2, 2))
	for name, c := range map[string]struct {
		data    []byte
		decoded bool
	}{
		"50 megapixels":              {jpegOf(0xC0, 8160, 6120), true},
		"200 megapixels":             {jpegOf(0xC0, 16320, 12240), false},
		"12 megapixels, progressive": {jpegOf(0xC2, 4032, 3024), true},
		"50 megapixels, progressive": {jpegOf(0xC2, 8160, 6120), false},
		"a PNG of 16,384 squared":    {slices.Concat(small[:8], chunk("IHDR\x00\x00\x40\x00\x00\x00\x40\x00\x08\x06\x00\x00\x00"), small[33:]), false},
	} {
		if out, err := Scale(ctx, c.data); out != nil || errors.Is(err, context.Canceled) != c.decoded {
			t.Errorf("%s: %d bytes, %v", name, len(out), err)
		}
	}
}

func FuzzScale(f *testing.F) {
	f.Add(turned(asJPEG(corners(8, 4)), 6))
	f.Add(turned(asPNG(corners(8, 4)), 3))
	f.Add(asTIFF(corners(8, 4)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if pages := LaterPages(data); pages > len(data) {
			t.Errorf("it has %d more pages", pages)
		}
		out, err := Scale(t.Context(), data)
		if h, ok := readHeader(out); err != nil || out != nil && (!ok || max(h.width, h.height) > MaxSide || h.orientation != upright) {
			t.Errorf("the copy is %+v, %v", h, err)
		}
	})
}
