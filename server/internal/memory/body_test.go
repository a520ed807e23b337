package memory

import (
	"bytes"
	"encoding/json"
	"testing"
)

// The count is that of the items which a decoder finds.
func FuzzCountValues(f *testing.F) {
	for _, seed := range []string{`{"a":[1,2,{"b":"],\"[,\\"}],"c":{}}`, `[[],[1],"x"]`, `"\`, `]]],[`, ``} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		values, batch := countValues(data)
		if !json.Valid(data) {
			return
		}
		want, wantBatch := itemsIn(t, data)
		if values != want || batch != wantBatch {
			t.Errorf("got %d and %d, want %d and %d", values, batch, want, wantBatch)
		}
	})
}

func itemsIn(t *testing.T, data []byte) (values, batch int) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	first, _ := decoder.Token()
	if first != json.Delim('[') && first != json.Delim('{') {
		return 0, 0
	}
	var items int
	for ; decoder.More(); items++ {
		if first == json.Delim('{') {
			_, _ = decoder.Token()
		}
		var item json.RawMessage
		if err := decoder.Decode(&item); err != nil {
			t.Fatal(err)
		}
		inner, _ := itemsIn(t, item)
		values += inner
	}
	if items = max(items, 1); first == json.Delim('[') {
		batch = items
	}
	return values + items, batch
}
