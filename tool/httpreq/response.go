package httpreq

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readResponse returns the body as text. Any status but 2xx is an error that holds the body.
func readResponse(response *http.Response, limit int) (string, error) {
	status := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", response.StatusCode, http.StatusText(response.StatusCode)))
	body, err := io.ReadAll(io.LimitReader(response.Body, int64(limit)+1))
	if err != nil {
		return "", fmt.Errorf("%s, but the response broke off: %w", status, err)
	}
	text, isText := decode(body[:min(len(body), limit)], response.Header.Get("Content-Type"))
	if isText && len(body) > limit {
		text = fmt.Sprintf("%s\n[The response was cut after %d bytes.]", strings.TrimSuffix(text, "\ufffd"), limit)
	}
	if response.StatusCode/100 == 2 {
		return cmp.Or(text, status), nil
	}
	if wait := response.Header.Get("Retry-After"); wait != "" {
		status += fmt.Sprintf(" (Retry-After: %.40s)", strings.ToValidUTF8(wait, ""))
	}
	return "", errors.New(strings.TrimSpace(status + "\n" + text))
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
