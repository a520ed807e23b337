package photo

import (
	"image"
	"image/draw"
)

const channels = 4

// shrink returns a picture upright and within [MaxSide]. Each new pixel is the average of
// the area that it covers. It works a row at a time, so it needs no second full-size image.
func shrink(source image.Image, o orientation) *image.RGBA {
	from := source.Bounds().Size()
	to := from
	if longer := max(from.X, from.Y); longer > MaxSide {
		to = image.Pt(max(from.X*MaxSide/longer, 1), max(from.Y*MaxSide/longer, 1))
	}
	bounds := image.Rect(0, 0, to.X, to.Y)
	if o.isSideways() {
		bounds = image.Rect(0, 0, to.Y, to.X)
	}
	out, row := image.NewRGBA(bounds), image.NewRGBA(image.Rect(0, 0, from.X, 1))
	across, down := splits(from.X, to.X), splits(from.Y, to.Y)
	// narrow has a spare pixel, to which the last old one gives nothing.
	narrow, sum := make([]float32, (to.X+1)*channels), make([]float32, to.X*channels)
	for y, vertical := range down {
		draw.Draw(row, row.Rect, source, source.Bounds().Min.Add(image.Pt(0, y)), draw.Src)
		clear(narrow)
		for x, s := range across {
			pair := narrow[s.into*channels:][:2*channels]
			for c, value := range row.Pix[x*channels:][:channels] {
				pair[c] += s.first * float32(value)
				pair[c+channels] += s.second * float32(value)
			}
		}
		for i := range sum {
			sum[i] += vertical.first * narrow[i]
		}
		if y+1 < len(down) && down[y+1].into == vertical.into {
			continue
		}
		for x := range to.X {
			pixel := out.Pix[out.PixOffset(o.place(x, vertical.into, to)):]
			for c := range channels {
				i := x*channels + c
				pixel[c], sum[i] = uint8(min(sum[i]+0.5, 255)), vertical.second*narrow[i]
			}
		}
	}
	return out
}

// A split says how much of the new pixel into, and of the next, an old pixel covers.
type split struct {
	into          int
	first, second float32
}

// splits measures in units of which an old pixel has to, and a new one has from.
func splits(from, to int) []split {
	all := make([]split, from)
	for i := range all {
		into := i * to / from
		first := min(to, (into+1)*from-i*to)
		all[i] = split{into, float32(first) / float32(from), float32(to-first) / float32(from)}
	}
	return all
}
