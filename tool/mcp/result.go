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

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
)

// resultOf makes one text of a result's texts, and attachments of its files.
func resultOf(raw json.RawMessage) (troupe.Result, error) {
	answer, err := jsonx.Parse(raw)
	if err != nil {
		return troupe.Result{}, fmt.Errorf("the tool ran, but its result cannot be read: %w", err)
	}
	if answer.Get("resultType").Text == "input_required" {
		return troupe.Result{}, errors.New("the server asks for input that this client cannot give, so the call did not finish")
	}
	result := troupe.Result{Error: answer.Get("isError").IsTrue()}
	var texts []string
	for _, item := range answer.Get("content").Items {
		text, file := contentOf(item)
		if file != nil {
			result.Parts = append(result.Parts, *file)
		} else if text != "" {
			texts = append(texts, text)
		}
	}
	// Servers should repeat structured content as text, but some only sum it up.
	if structured := answer.Get("structuredContent"); structured.Kind > jsonx.Null && !repeats(texts, structured) {
		texts = append(texts, structured.String())
	}
	if result.Text = strings.Join(texts, "\n"); result.Text == "" && len(result.Parts) == 0 {
		if result.Text = "The tool returned nothing."; result.Error {
			result.Text = "The tool failed, and gave no reason."
		}
	}
	return result, nil
}

// repeats reports whether texts hold a value, or the one member that wraps it.
func repeats(texts []string, value jsonx.Value) bool {
	if len(value.Members) == 1 && repeats(texts, value.Members[0].Value) {
		return true
	}
	return slices.ContainsFunc(texts, func(text string) bool {
		parsed, err := jsonx.Parse([]byte(text))
		return err == nil && jsonx.Equal(parsed, value) || value.Kind == jsonx.String && text == value.Text
	})
}

func contentOf(item jsonx.Value) (text string, file *troupe.Part) {
	switch kind := item.Get("type").Text; kind {
	case "text":
		return item.Get("text").Text, nil
	case "image", "audio":
		return fileOf(kind, item.Get("mimeType").Text, item.Get("data").Text)
	case "resource_link":
		return strings.TrimSpace(fmt.Sprintf("[%s](%s) %s", item.Get("name").Text, item.Get("uri").Text, item.Get("description").Text)), nil
	case "resource":
		resource := item.Get("resource")
		uri := resource.Get("uri").Text
		if blob := resource.Get("blob").Text; blob != "" {
			return fileOf(path.Base(cmp.Or(uri, "file")), resource.Get("mimeType").Text, blob)
		}
		return uri + ":\n" + resource.Get("text").Text, nil
	default:
		return fmt.Sprintf("[content of the unknown type %.40q was left out]", kind), nil
	}
}

func fileOf(name, declared, encoded string) (note string, file *troupe.Part) {
	if _, after, isURL := strings.Cut(encoded, ";base64,"); isURL {
		encoded = after
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\r\n"))
	if err != nil || len(data) == 0 {
		return fmt.Sprintf("[%s was left out: its data is not base64]", name), nil
	}
	// Providers refuse an image whose type is wrong, and would in every later request.
	kind := http.DetectContentType(data)
	declared, _, _ = mime.ParseMediaType(declared)
	if !strings.HasPrefix(kind, "image/") && declared != "" && !(troupe.Part{MediaType: declared}).IsImage() {
		kind = declared
	}
	kind, _, _ = strings.Cut(kind, ";")
	if _, subtype, _ := strings.Cut(kind, "/"); path.Ext(name) == "" && len(subtype) <= 4 {
		name += "." + subtype
	}
	return "", &troupe.Part{MediaType: kind, Name: name, Data: data}
}
