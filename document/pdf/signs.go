package pdf

import "math"

// maxSigns is how many are looked at on a page.
const maxSigns = 500

var mirrored = map[string]string{"<": ">", ">": "<", "≤": "≥", "≥": "≤", "≦": "≧", "≧": "≦", "⩽": "⩾", "⩾": "⩽", "≪": "≫", "≫": "≪"}

// asShown names a sign such as "<" by its ink. In right-to-left text, some files name its meaning
// and others its shape, and PDFium mirrors some again. A sign that cannot be seen counts as unread.
func (r *contentReader) asShown(g glyph, object handle, outer matrix) glyph {
	if !r.hasRight || mirrored[g.text] == "" {
		return g
	}
	less, greater := min(g.text, mirrored[g.text]), max(g.text, mirrored[g.text])
	r.signs++
	switch lean := r.lean(g, object, outer); {
	case lean > 0.15:
		g.text, g.asShown = less, true
	case lean < -0.15:
		g.text, g.asShown = greater, true
	default:
		g.text = "\ufffd"
	}
	return g
}

// lean returns how far the top of a glyph's ink is to the right of its middle, as a share of its width.
func (r *contentReader) lean(g glyph, object handle, outer matrix) float64 {
	const pixelsPerEm, maxPixels, channels = 32, 4 << 20, 4
	own := r.bounds(object)
	scale := pixelsPerEm / g.size * math.Hypot(outer.a, outer.b)
	if pixels := own.area() * scale * scale; r.signs > maxSigns || pixels > maxPixels || math.IsNaN(pixels) {
		return 0
	}
	bitmap := r.call("FPDFTextObj_GetRenderedBitmap", r.handle, r.page, object, handle(math.Float32bits(float32(scale))))
	if bitmap == 0 {
		return 0
	}
	defer r.call("FPDFBitmap_Destroy", bitmap)
	width, height, stride := r.count("FPDFBitmap_GetWidth", bitmap), r.count("FPDFBitmap_GetHeight", bitmap), r.count("FPDFBitmap_GetStride", bitmap)
	data := r.bytes(r.call("FPDFBitmap_GetBuffer", bitmap), stride*height)
	across, down := own.width()/float64(width), own.height()/float64(height)
	turn := upright(g.angle)
	place, toUpright := turn.box(g.box), matrix{a: across, d: -down, e: own.x0 + across/2, f: own.y1 - down/2}.then(outer).then(turn)
	top, margin := point{y: math.Inf(1)}, 0.08*place.width()
	for y := range height {
		for x := range width {
			if data[y*stride+x*channels+3] < 96 {
				continue
			}
			if p := toUpright.point(point{float64(x), float64(y)}); p.x > place.x0+margin && p.x < place.x1-margin && p.y < top.y {
				top = p
			}
		}
	}
	if math.IsInf(top.y, 1) {
		return 0
	}
	return (top.x - place.centre().x) / place.width()
}
