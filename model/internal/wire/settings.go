package wire

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
)

// CheckSettings refuses what cannot be written as a request.
func (c *Client) CheckSettings(s *troupe.Settings) error {
	var err error
	var scanner Scanner
	notFinite := func(value *float64) bool { return value != nil && (math.IsNaN(*value) || math.IsInf(*value, 0)) }
	switch {
	case notFinite(s.Temperature) || notFinite(s.TopP):
		err = errors.New("temperature or topP is not a finite number")
	case len(s.Extra) > 0 && string(s.Extra) != "null" && !scanner.IsObject(s.Extra):
		err = errors.New("extra is not a JSON object")
	case !slices.Contains([]string{"", "none", "minimal", "low", "medium", "high", "xhigh", "max"}, s.Reasoning):
		err = fmt.Errorf("reasoning is %.40q, not none, minimal, low, medium or high", s.Reasoning)
	default:
		return nil
	}
	return c.Error(nil, err.Error(), "correct the model's settings")
}

// A Writer appends JSON, and places the commas.
type Writer struct{ Out []byte }

// Raw appends text as it is.
func (w *Writer) Raw(text string) { w.Out = append(w.Out, text...) }

// Item appends text as the start of the next item or member.
func (w *Writer) Item(text string) { w.Out = append(AppendComma(w.Out), text...) }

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

// Extra returns the members of settings that were checked.
func Extra(s *troupe.Settings) (extra jsonx.Value) {
	if len(s.Extra) > 0 {
		extra, _ = jsonx.Parse(s.Extra)
	}
	return extra
}
