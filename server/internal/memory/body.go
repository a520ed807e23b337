package memory

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	"github.com/troupe/troupe/server/internal/api"
)

const (
	// maxValues bounds a body's JSON, whose values take far more memory than their text.
	maxValues = 200_000
	perValue  = 1 << 10
	// maxBatch bounds a body that is a list, as a batch of MCP calls is.
	maxBatch = 100
)

// ReceiveBody reads the whole body, once there is room for it, and for what it is decoded into.
func (b *Budget) ReceiveBody(r *api.Request, takesForm bool) (err error) {
	if r.Data, err = b.readBody(r); err != nil {
		return err
	}
	r.Body = io.NopCloser(bytes.NewReader(r.Data))
	if _, isForm := r.FormBoundary(); isForm && takesForm {
		return nil
	}
	values, batch := countValues(r.Data)
	switch {
	case values > maxValues:
		return api.TooLarge("the body has %d JSON values, and the limit is %d; send fewer messages or items", values, maxValues)
	case batch > maxBatch:
		return api.TooLarge("the body is a list of %d items, and the limit is %d; send fewer at a time", batch, maxBatch)
	}
	hold, err := b.Take(r, b.values, int64(values)*perValue)
	r.Holds = append(r.Holds, hold)
	return err
}

func (b *Budget) readBody(r *api.Request) ([]byte, error) {
	var body bytes.Buffer
	size := r.ContentLength
	if size < 0 { // the size is not known, and most bodies are small
		if _, err := body.ReadFrom(io.LimitReader(r.Body, SmallInput+1)); err != nil || body.Len() <= SmallInput {
			return body.Bytes(), bodyError(err)
		}
		size = int64(b.settings.MaxBody)
	}
	weight := int64(Copies)
	if r.URL.Path == "/mcp" && size > SmallInput {
		weight *= Copies // the SDK decodes a call several times
	}
	hold, err := b.Take(r, b.bodies, weight*size)
	if err != nil {
		return nil, err
	}
	if r.Holds = append(r.Holds, hold); hold != nil {
		r.AllowBody() // the wait was not the client's time
	}
	body.Grow(int(max(r.ContentLength, 0)) + bytes.MinRead)
	_, err = body.ReadFrom(r.Body)
	hold.Shrink(weight * int64(body.Len()))
	return body.Bytes(), bodyError(err)
}

func bodyError(err error) error {
	if _, over := errors.AsType[*http.MaxBytesError](err); over || err == nil {
		return err
	}
	return api.Invalid("the body did not arrive whole within %v; send it again", api.BodyTimeout)
}

// countValues counts the items of all lists and objects in JSON without decoding it, and
// those of the outermost if that is a list. An empty one counts as having one item.
func countValues(data []byte) (values, batch int) {
	var depth int
	var isList bool
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case ']', '}':
			depth--
		case '[', '{':
			if depth++; depth == 1 {
				isList = data[i] == '['
			}
			fallthrough
		case ',':
			if values++; depth == 1 && isList {
				batch++
			}
		}
	}
	return values, batch
}
