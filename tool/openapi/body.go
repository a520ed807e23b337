package openapi

import (
	"bytes"
	"cmp"
	"fmt"
	"mime/multipart"
	"net/textproto"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/tool/openapi/internal/spec"
	"github.com/troupe/troupe/tool/openapi/internal/style"
)

const maxBodyBytes = 64 << 20

var errBodyTooLarge = fmt.Errorf("the body is larger than the limit of %d MiB", maxBodyBytes>>20)

// writeBody returns no media type if there is no body to send.
func (op *operation) writeBody(files conversationFiles, values map[spec.Location][]value) (body []byte, mediaType string, err error) {
	fields, whole := values[spec.InField], values[spec.InBody]
	if fields == nil && whole == nil && !op.body.Required {
		return nil, "", nil
	}
	if err := op.checkNeeds(fields); err != nil {
		return nil, "", err
	}
	switch {
	case whole != nil && op.body.Kind == spec.Raw:
		return op.rawBody(files, whole[0])
	case whole != nil && op.body.Kind == spec.JSON:
		return whole[0].Append(nil), op.body.MediaType, nil
	case whole != nil && whole[0].Kind != jsonx.Object:
		return []byte(style.Plain(whole[0].Value)), op.body.MediaType, nil
	case whole != nil:
		for name, v := range whole[0].All() {
			fields = append(fields, value{binding{name, spec.Encoding{Format: style.Format{Name: name}, In: spec.InField}}, v})
		}
	}
	if op.body.Kind == spec.JSON {
		object := jsonx.NewObject()
		for _, field := range fields {
			object.Members = append(object.Members, jsonx.Member{Name: field.Name, Value: field.Value})
		}
		return object.Append(nil), op.body.MediaType, nil
	}
	fields = slices.DeleteFunc(fields, func(v value) bool { return v.Kind == jsonx.Null })
	if op.body.Kind == spec.Multipart {
		return op.multipartBody(files, fields)
	}
	return op.formBody(fields)
}

func (op *operation) checkNeeds(fields []value) error {
	for _, b := range op.arguments {
		if b.In == spec.InField && slices.Contains(op.body.Needs, b.Name) && !slices.ContainsFunc(fields, func(v value) bool { return v.key == b.key }) {
			return fmt.Errorf("%s is required", b.key)
		}
	}
	return nil
}

func (op *operation) rawBody(files conversationFiles, v value) ([]byte, string, error) {
	if !v.File {
		return []byte(v.Text), cmp.Or(op.body.MediaType, "text/plain"), nil
	}
	file, err := files.open(v.key, v.Text)
	return file.Data, cmp.Or(op.body.MediaType, file.MediaType), err
}

// formBody repeats the name for a list and writes an object as JSON, where no style is given.
func (op *operation) formBody(fields []value) ([]byte, string, error) {
	for i := range fields {
		if field := &fields[i]; field.Style == "" {
			field.Style, field.Explode = style.Form, true
			if field.Kind == jsonx.Object {
				field.MediaType = "application/json"
			}
		}
	}
	pairs, err := op.pairs(spec.InField, fields, style.Escape)
	return []byte(style.Join(pairs, "&")), op.body.MediaType, err
}

func (op *operation) multipartBody(files conversationFiles, fields []value) ([]byte, string, error) {
	if err := op.checkNames(spec.InField, fields); err != nil {
		return nil, "", err
	}
	var body bytes.Buffer
	form := partWriter{multipart.NewWriter(&body)}
	for _, field := range fields {
		if field.Style != "" && !field.File {
			for _, pair := range field.Pairs(field.Value, style.Verbatim) {
				form.add(pair.Name, "", "", []byte(pair.Value))
			}
			continue
		}
		items := []jsonx.Value{field.Value}
		if field.Kind == jsonx.Array && (field.File || !field.IsJSON()) {
			items = field.Items
		}
		for _, item := range items {
			if err := form.addItem(files, field.binding, item); err != nil {
				return nil, "", err
			}
			if body.Len() > maxBodyBytes {
				return nil, "", errBodyTooLarge
			}
		}
	}
	err := form.Close()
	return body.Bytes(), op.body.MediaType + "; boundary=" + form.Boundary(), err
}

// A partWriter writes to memory, which cannot fail.
type partWriter struct{ *multipart.Writer }

func (w partWriter) addItem(files conversationFiles, field binding, item jsonx.Value) error {
	switch {
	case field.File:
		file, err := files.open(field.key, item.Text)
		if err != nil {
			return err
		}
		w.add(field.Name, file.Name, cmp.Or(field.MediaType, file.MediaType), file.Data)
	case field.IsJSON(), field.MediaType == "" && item.Kind >= jsonx.Array:
		w.add(field.Name, "", cmp.Or(field.MediaType, "application/json"), item.Append(nil))
	default:
		w.add(field.Name, "", field.MediaType, []byte(style.Plain(item)))
	}
	return nil
}

func (w partWriter) add(name, fileName, mediaType string, data []byte) {
	quote := strings.NewReplacer(`"`, "%22", `\`, `\\`, "\r", "%0D", "\n", "%0A").Replace
	disposition := `form-data; name="` + quote(name) + `"`
	if fileName != "" {
		disposition += `; filename="` + quote(fileName) + `"`
	}
	header := textproto.MIMEHeader{"Content-Disposition": {disposition}}
	if mediaType != "" {
		header.Set("Content-Type", oneLine(mediaType))
	}
	part, _ := w.CreatePart(header)
	_, _ = part.Write(data)
}

func oneLine(text string) string { return strings.NewReplacer("\r", "", "\n", "").Replace(text) }
