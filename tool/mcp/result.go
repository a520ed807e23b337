package mcp

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/textfile"
)

// resultOf makes one text of a result's texts, and attachments of its files. What
// does not have the protocol's form is passed on as JSON.
func resultOf(raw json.RawMessage) (troupe.Result, error) {
	answer, err := jsonx.Parse(raw)
	if err != nil {
		return troupe.Result{}, fmt.Errorf("the tool ran, but its result cannot be read: %w", err)
	}
	if answer.Get("resultType").Text == "input_required" {
		return troupe.Result{}, fmt.Errorf("%w: %s", errNeedsInput, cut(answer.Get("inputRequests").String(), maxQuotedBytes))
	}
	var c collector
	if c.result(answer); !utf8.Valid(raw) {
		c.say("[The server sent bytes that are not UTF-8. Each is shown as \ufffd.]")
	}
	if c.Text = strings.Join(c.texts, "\n"); c.Text == "" && len(c.Parts) == 0 {
		if c.Text = "The tool returned nothing."; c.Error {
			c.Text = "The tool failed, and gave no reason."
		}
	}
	return c.Result, nil
}

var errNeedsInput = errors.New("the call did not finish, because the server asks for input that this client cannot give")

// A collector gathers the pieces of a result.
type collector struct {
	troupe.Result
	texts []string
}

func (c *collector) say(text string) {
	if text != "" {
		c.texts = append(c.texts, text)
	}
}

// member also finds the name that Python's SDK uses inside, which some servers let out.
func member(v jsonx.Value, name, pythonName string) jsonx.Value {
	if v.Has(name) {
		return v.Get(name)
	}
	return v.Get(pythonName)
}

// except returns the members of v that have a value and none of the names.
func except(v jsonx.Value, names ...string) jsonx.Value {
	return jsonx.NewObject(slices.DeleteFunc(slices.Clone(v.Members), func(m jsonx.Member) bool {
		return m.Value.Kind == jsonx.Null || slices.Contains(names, m.Name)
	})...)
}

func textOf(v jsonx.Value) string {
	if v.Kind < jsonx.Array {
		return v.Text
	}
	return v.String()
}

func (c *collector) result(answer jsonx.Value) {
	if answer.Kind != jsonx.Object {
		c.content(answer)
		return
	}
	c.Error = c.Error || slices.Contains([]string{"true", "True", "1"}, member(answer, "isError", "is_error").Text)
	c.content(answer.Get("content"))
	// Servers should repeat structured content as text, but some only sum it up.
	c.sayOnce(member(answer, "structuredContent", "structured_content"))
	if legacy := answer.Get("toolResult"); legacy.Get("content").Kind == jsonx.Array {
		c.result(legacy)
	} else {
		c.sayOnce(legacy)
	}
	if rest := except(answer, "content", "structuredContent", "structured_content", "toolResult",
		"isError", "is_error", "_meta", "resultType", "result_type"); len(rest.Members) > 0 {
		c.sayOnce(rest)
	}
}

func (c *collector) sayOnce(value jsonx.Value) {
	if !repeats(c.texts, value) {
		c.say(textOf(value))
	}
}

// repeats reports whether texts hold a value, or what Python's SDK has wrapped in it.
func repeats(texts []string, value jsonx.Value) bool {
	if value.Kind <= jsonx.Null || len(value.Members) == 1 && value.Get("result").Kind > jsonx.Null && repeats(texts, value.Get("result")) {
		return true
	}
	return slices.ContainsFunc(texts, func(text string) bool {
		parsed, err := jsonx.Parse([]byte(text))
		return err == nil && jsonx.Equal(parsed, value) || value.Kind == jsonx.String && text == value.Text
	})
}

func (c *collector) content(item jsonx.Value) {
	kind, resource := item.Get("type").Text, item.Get("resource")
	data := cmp.Or(item.Get("data").Text, item.Get("source").Get("data").Text)
	declared := cmp.Or(member(item, "mimeType", "mime_type").Text, item.Get("source").Get("media_type").Text)
	var read []string
	switch {
	case item.Kind == jsonx.Array:
		for _, inner := range item.Items {
			c.content(inner)
		}
		return
	case (kind == "text" || kind == "") && item.Has("text"):
		c.say(textOf(item.Get("text")))
		read = []string{"text"}
	case data != "" && kind != "text" && (kind == "image" || kind == "audio" || declared != ""):
		c.file(cmp.Or(kind, "file"), declared, data)
		read = []string{"data", "source"}
	case kind == "resource_link" && item.Get("uri").Text != "":
		c.say(strings.TrimSpace(fmt.Sprintf("[%s](%s) %s", item.Get("name").Text, item.Get("uri").Text, item.Get("description").Text)))
		read = []string{"name", "uri", "description", "icons"}
	case kind == "resource" && (resource.Has("text") || resource.Get("blob").Text != ""):
		c.resource(resource)
		read = []string{"resource"}
	default:
		c.say(textOf(item))
		return
	}
	if rest := except(item, append(read, "type", "mimeType", "mime_type", "annotations", "_meta")...); len(rest.Members) > 0 {
		c.say(rest.String())
	}
}

func (c *collector) resource(resource jsonx.Value) {
	uri, text, blob := resource.Get("uri").Text, textOf(resource.Get("text")), resource.Get("blob").Text
	if text != "" || blob == "" {
		c.say(uri + ":\n" + text)
	}
	if blob != "" {
		c.file(path.Base(cmp.Or(uri, "file")), member(resource, "mimeType", "mime_type").Text, blob)
	}
}

// plainBase64 undoes the alphabet for URLs, padding and wrapped lines.
var plainBase64 = strings.NewReplacer("-", "+", "_", "/", "=", "", "\r", "", "\n", "")

func (c *collector) file(name, declared, encoded string) {
	if header, after, isURL := strings.Cut(encoded, ";base64,"); isURL {
		declared, encoded = cmp.Or(declared, strings.TrimPrefix(header, "data:")), after
	}
	data, err := base64.RawStdEncoding.DecodeString(plainBase64.Replace(strings.TrimSpace(encoded)))
	if err != nil || len(data) == 0 {
		// It may be an address, an error's text or the file itself.
		c.say(fmt.Sprintf("[%s is not attached, because its data is not base64: %s]", name, cut(encoded, maxQuotedBytes)))
		return
	}
	// Providers refuse an image whose type is wrong, and would in every later request.
	kind := http.DetectContentType(data)
	bare, _, _ := mime.ParseMediaType(declared)
	if !strings.HasPrefix(kind, "image/") && bare != "" && !(troupe.Part{MediaType: bare}).IsImage() {
		kind = bare
	}
	kind, _, _ = strings.Cut(kind, ";")
	if _, subtype, _ := strings.Cut(kind, "/"); path.Ext(name) == "" && len(subtype) <= 4 {
		name += "." + subtype
	}
	c.Parts = append(c.Parts, troupe.Part{MediaType: textfile.WithCharset(kind, declared), Name: name, Data: data})
}
