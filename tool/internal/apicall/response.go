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
	"unicode/utf8"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/secret"
	"github.com/troupe/troupe/internal/textfile"
	"github.com/troupe/troupe/tool/internal/fetch"
)

const maxFileBytes = 32 << 20 // the most that a result's file may have

// ReadResult returns the body as text, or as a file if it is not text, or the status if
// there is none. Any status but 2xx is an error that holds the body.
func (o *Options) ReadResult(response *http.Response) (troupe.Result, error) {
	body, err := readBody(response, nil, o.textLimit+secret.Margin)
	if err != nil {
		return troupe.Result{}, err
	}
	if response.StatusCode/100 != 2 || !o.isFile(response, body) {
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
	text := o.show(response, body)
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

// show returns a body as a model should read it.
func (o *Options) show(response *http.Response, body []byte) string {
	decoded := o.decode(response, body)
	text := strings.ReplaceAll(strings.TrimPrefix(decoded.Raw, "\ufeff"), "\x00", "")
	if decoded.Binary() {
		return fmt.Sprintf("[The response is not text: %s.]", http.DetectContentType(body))
	}
	if len(body) > o.textLimit {
		end := min(o.textLimit, len(text)*o.textLimit/len(body)+utf8.UTFMax, len(text)) // UTF-16 shrinks
		text = strings.ToValidUTF8(secret.Cut(text, 0, end, response.Request.Header.Get("Authorization")), "")
		text = fmt.Sprintf("%s\n[The response was cut after %d bytes.]", text, o.textLimit)
	}
	return text + decoded.Remark("The response")
}

func (o *Options) decode(response *http.Response, body []byte) textfile.Text {
	if len(body) > o.textLimit {
		return textfile.DecodeStart(body, response.Header.Get("Content-Type"))
	}
	return textfile.Decode(body, response.Header.Get("Content-Type"))
}

// isFile judges by the start of a body. Servers label any text as
// application/octet-stream, so that type counts only if the text is in doubt.
func (o *Options) isFile(response *http.Response, start []byte) bool {
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	family, subtype, _ := strings.Cut(mediaType, "/")
	text := o.decode(response, start)
	switch {
	case len(start) == 0:
		return false
	case text.Binary(), subtype == "pdf", family == "audio", family == "video", family == "image" && subtype != "svg+xml":
		return true
	case family == "text", strings.HasSuffix(subtype, "json"), strings.HasSuffix(subtype, "xml"):
		return false
	}
	return text.Err() != nil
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
