// Package photo makes the copy of a picture that a model gets: upright, in plain colours, and no
// larger than providers would keep it.
//
//	scaled, err := photo.Scale(ctx, data) // nil if the original will do
package photo

import (
	"bytes"
	"context"
	"image"
	_ "image/gif" // a large GIF is scaled too
	"image/jpeg"
	"image/png"
)

const (
	// MaxSide is the longer side of a copy, in pixels.
	MaxSide = 2000
	// maxPlain is the size in bytes above which a picture is worth compressing again.
	maxPlain = 1 << 20
	quality  = 85

	// The pictures that a process decodes at once share shares × shareSize bytes.
	shares, shareSize = 6, 16 << 20
)

var (
	taken = make(chan struct{}, shares)
	// taking is held by whoever collects shares, so that no two wait with a part of theirs.
	taking = make(chan struct{}, 1)
)

// Scale returns a JPEG or PNG copy of a picture. It returns nil if the picture will do as
// it is, cannot be decoded, or would take too much memory to decode. The only error is
// that of ctx, while other pictures are being decoded.
func Scale(ctx context.Context, data []byte) ([]byte, error) {
	h, ok := readHeader(data)
	fits := max(h.width, h.height) <= MaxSide && h.orientation == upright && !h.isUnusual
	if !ok || fits && (len(data) <= maxPlain || h.format == "gif") || h.memory > shares*shareSize {
		return nil, nil
	}
	release, err := take(ctx, int(h.memory+shareSize-1)/shareSize)
	if err != nil {
		return nil, err
	}
	defer release()
	if scaled := h.convert(data); !fits || len(scaled) < len(data) {
		return scaled, nil
	}
	return nil, nil
}

func take(ctx context.Context, want int) (release func(), err error) {
	held := 0
	release = func() {
		for range held {
			<-taken
		}
	}
	select {
	case taking <- struct{}{}:
		defer func() { <-taking }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	for held < want {
		select {
		case taken <- struct{}{}:
			held++
		case <-ctx.Done():
			release()
			return nil, context.Cause(ctx)
		}
	}
	return release, nil
}

// convert keeps a PNG a PNG, whose small print is sharper, unless that is as large as a photo.
func (h header) convert(data []byte) []byte {
	source, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil
	}
	small := shrink(source, h.orientation)
	var out bytes.Buffer
	if h.format != "jpeg" {
		if png.Encode(&out, small) == nil && (out.Len() <= maxPlain || !small.Opaque()) {
			return out.Bytes()
		}
		out.Reset()
	}
	if jpeg.Encode(&out, small, &jpeg.Options{Quality: quality}) != nil {
		return nil
	}
	return out.Bytes()
}
