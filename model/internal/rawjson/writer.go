package rawjson

import (
	"encoding/base64"
	"slices"
	"strconv"

	"github.com/troupe/troupe/internal/jsonx"
)

// A Writer appends JSON, and places the commas.
type Writer struct{ Out []byte }

// Raw appends text as it is.
func (w *Writer) Raw(text string) { w.Out = append(w.Out, text...) }

// Item appends text as the start of the next item or member.
func (w *Writer) Item(text string) { w.Out = append(AppendComma(w.Out), text...) }

// Comma starts the next item.
func (w *Writer) Comma() { w.Out = AppendComma(w.Out) }

// Key starts the next member.
func (w *Writer) Key(name string) { w.Out = AppendKey(w.Out, name) }

// Number appends a whole number.
func (w *Writer) Number(n int) { w.Out = strconv.AppendInt(w.Out, int64(n), 10) }

// Escaped appends text to a string that is open.
func (w *Writer) Escaped(text string) {
	// The opening quote lands on the last byte, which is then put back.
	at := len(w.Out) - 1
	last := w.Out[at]
	out := jsonx.AppendString(w.Out[:at], text)
	out[at] = last
	w.Out = out[:len(out)-1]
}

// Member appends a member whose value is already JSON, unless that is nil.
func (w *Writer) Member(name string, value []byte) {
	if value != nil {
		w.Out = append(AppendKey(w.Out, name), value...)
	}
}

// Quote appends a string.
func (w *Writer) Quote(text string) { w.Out = jsonx.AppendString(w.Out, text) }

// Text appends a member that is a string, unless that is empty.
func (w *Writer) Text(name, text string) {
	if text != "" {
		w.Out = jsonx.AppendString(AppendKey(w.Out, name), text)
	}
}

// Texts appends a member that is a list of strings, unless that is empty.
func (w *Writer) Texts(name string, texts []string) {
	if len(texts) == 0 {
		return
	}
	w.Out = append(AppendKey(w.Out, name), '[')
	for _, text := range texts {
		w.Out = jsonx.AppendString(AppendComma(w.Out), text)
	}
	w.Raw("]")
}

// Int appends a member that is a whole number.
func (w *Writer) Int(name string, n int) {
	w.Out = strconv.AppendInt(AppendKey(w.Out, name), int64(n), 10)
}

// Float appends a member that is a number, unless that is nil.
func (w *Writer) Float(name string, value *float64) {
	if value != nil {
		w.Out = strconv.AppendFloat(AppendKey(w.Out, name), *value, 'g', -1, 64)
	}
}

// Base64 appends a member that holds data.
func (w *Writer) Base64(name string, data []byte) {
	w.Out = append(base64.StdEncoding.AppendEncode(append(AppendKey(w.Out, name), '"'), data), '"')
}

// Open starts a member that is an object. Pass the result to [Writer.Close].
func (w *Writer) Open(name string) (start int) {
	start = len(w.Out)
	w.Out = append(AppendKey(w.Out, name), '{')
	return start
}

// Close ends the object, or takes it back if it is empty.
func (w *Writer) Close(start int) {
	if w.Out[len(w.Out)-1] == '{' {
		w.Out = w.Out[:start]
	} else {
		w.Raw("}")
	}
}

// Override applies a user's members to the whole request that is in Out. Each
// replaces the request's own, but the objects named in merged gain members
// instead, and null removes one.
func (w *Writer) Override(extra jsonx.Value, merged ...string) {
	if len(extra.Members) == 0 {
		return
	}
	// Members are not parsed, as the messages may be large. A number's text is written as it is.
	request := jsonx.NewObject()
	var s Scanner
	s.Reset(w.Out)
	for members := s.Object(); s.Next(&members); {
		request.Set(string(members.Key), jsonx.Value{Kind: jsonx.Number, Text: string(s.Raw())})
	}
	if s.Failed() {
		request, _ = jsonx.Parse(w.Out) // nested more deeply than a scanner goes
	}
	for name, value := range extra.All() {
		if slices.Contains(merged, name) && value.Kind == jsonx.Object && request.Has(name) {
			own, _ := jsonx.Parse(request.Get(name).Append(nil))
			for inner, value := range value.All() {
				setOrDelete(&own, inner, value)
			}
			value = own
		}
		setOrDelete(&request, name, value)
	}
	w.Out = request.Append(w.Out[:0])
}

func setOrDelete(object *jsonx.Value, name string, value jsonx.Value) {
	if value.Kind == jsonx.Null {
		object.Delete(name)
	} else {
		object.Set(name, value)
	}
}
