package apicall

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"path"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/secret"
	"github.com/troupe/troupe/tool/internal/fetch"
)

const maxFileBytes = 32 << 20 // the most that a result's file may have

// ReadText returns the body as text, or the status if there is none. Any status
// but 2xx is an error that holds the body.
func (o *Options) ReadText(response *http.Response) (string, error) {
	body, err := readBody(response, nil, o.textLimit+secret.Margin)
	if err != nil {
		return "", err
	}
	return o.text(response, body)
}

// ReadResult is like ReadText, but a body that is not text becomes a file.
func (o *Options) ReadResult(response *http.Response) (troupe.Result, error) {
	body, err := readBody(response, nil, o.textLimit+secret.Margin)
	if err != nil {
		return troupe.Result{}, err
	}
	if response.StatusCode/100 != 2 || !isFile(body, response.Header.Get("Content-Type")) {
		text, err := o.text(response, body)
		return troupe.Result{Text: text}, err
	}
	if body, err = readBody(response, body, maxFileBytes); err != nil {
		return troupe.Result{}, err
	}
	if len(body) > maxFileBytes {
		return troupe.Result{Text: fmt.Sprintf("%s. The response is a file of more than %d MiB, which is too large to keep.", fetch.Status(response.StatusCode), maxFileBytes>>20)}, nil
	}
	file := fileOf(response, body)
	return troupe.Result{
		Text:  fmt.Sprintf("%s. The response is the attached file %s (%s, %d bytes).", fetch.Status(response.StatusCode), file.Name, file.MediaType, len(body)),
		Parts: []troupe.Part{file},
	}, nil
}

// readBody adds to start until the body ends or is one byte over the limit.
func readBody(response *http.Response, start []byte, limit int) ([]byte, error) {
	body := bytes.NewBuffer(start)
	if _, err := body.ReadFrom(io.LimitReader(response.Body, int64(limit+1-len(start)))); err != nil {
		err = fmt.Errorf("%s, but the response broke off: %w", fetch.Status(response.StatusCode), err)
		if changesThings(response.Request) {
			return nil, Unanswered(err)
		}
		return nil, Harmless(err)
	}
	return body.Bytes(), nil
}

func (o *Options) text(response *http.Response, body []byte) (string, error) {
	text, isText := decode(body[:min(len(body), o.textLimit)], response.Header.Get("Content-Type"))
	if isText && len(body) > o.textLimit {
		text = strings.TrimSuffix(text, "\ufffd")
		if longer, _ := decode(body, response.Header.Get("Content-Type")); strings.HasPrefix(longer, text) {
			text = secret.Cut(longer, 0, len(text), response.Request.Header.Get("Authorization"))
		}
		text = fmt.Sprintf("%s\n[The response was cut after %d bytes.]", text, o.textLimit)
	}
	status := fetch.Status(response.StatusCode)
	if response.StatusCode/100 == 2 {
		return cmp.Or(text, status), nil
	}
	if wait := response.Header.Get("Retry-After"); wait != "" {
		status += fmt.Sprintf(" (Retry-After: %.40s)", strings.ToValidUTF8(wait, ""))
	}
	err := errors.New(strings.TrimSpace(status + "\n" + text))
	// A server can fail after it has acted, and a gateway after it has passed the request on.
	refused := response.StatusCode == http.StatusNotImplemented || response.StatusCode == http.StatusServiceUnavailable
	if response.StatusCode/100 == 5 && !refused && changesThings(response.Request) {
		err = Unanswered(err)
	}
	return "", err
}

// decode returns a body as UTF-8, by its byte order mark or declared charset,
// or else a notice that it is not text.
func decode(body []byte, contentType string) (text string, isText bool) {
	_, parameters, _ := mime.ParseMediaType(contentType)
	encoding, err := htmlindex.Get(parameters["charset"])
	if err != nil {
		encoding = unicode.UTF8
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), body)
	sniffed := http.DetectContentType(body)
	if err != nil || bytes.IndexByte(decoded, 0) >= 0 || sniffed == "application/pdf" {
		return fmt.Sprintf("[The response is not text: %s.]", sniffed), false
	}
	return strings.ToValidUTF8(string(decoded), "\ufffd"), true
}

// isFile judges by the start of a body. Servers label any text as
// application/octet-stream, so that type counts only if decoding loses bytes.
func isFile(start []byte, contentType string) bool {
	mediaType, _, _ := mime.ParseMediaType(contentType)
	family, subtype, _ := strings.Cut(mediaType, "/")
	text, isText := decode(start, contentType)
	switch {
	case len(start) == 0:
		return false
	case !isText, subtype == "pdf", family == "audio", family == "video", family == "image" && subtype != "svg+xml":
		return true
	case family == "text", strings.HasSuffix(subtype, "json"), strings.HasSuffix(subtype, "xml"):
		return false
	}
	return strings.Contains(strings.TrimSuffix(text, "\ufffd"), "\ufffd")
}

func fileOf(response *http.Response, body []byte) troupe.Part {
	_, disposition, _ := mime.ParseMediaType(response.Header.Get("Content-Disposition"))
	name := path.Base(strings.ReplaceAll(cmp.Or(disposition["filename"], response.Request.URL.Path), `\`, "/"))
	name = strings.Map(func(r rune) rune {
		if r < ' ' || r == 0x7f || strings.ContainsRune(`/:*?"<>|`, r) {
			return -1
		}
		return r
	}, fmt.Sprintf("%.100s", name))
	file := troupe.File(cmp.Or(strings.Trim(name, ". "), "response"), body)
	declared, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if !file.IsImage() && file.MediaType != "application/pdf" && declared != "" && declared != "application/octet-stream" {
		file.MediaType = declared
	}
	return file
}
