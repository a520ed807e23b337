package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/troupe/troupe/tool/internal/fetch"
	"github.com/troupe/troupe/tool/internal/pdftext"
)

const (
	maxSourceBytes = 5 << 20
	accept         = "text/html, application/xhtml+xml, text/*;q=0.9, application/pdf;q=0.9, */*;q=0.5"
	cutNotice      = "\n\n[The rest is over the size limit, and cannot be read.]"
)

type reader struct {
	client  *http.Client
	timeout time.Duration
	limit   int
	recent  shelf
}

type readArguments struct {
	URL  string `json:"url" jsonschema:"the page's URL"`
	Page int    `json:"page,omitempty" jsonschema:"for a long text, where to read on; by default 1"`
	Full bool   `json:"full,omitempty" jsonschema:"true to get menus and side text too"`
}

// A document is a text, or else a PDF, whose pages are read when they are asked for.
type document struct {
	address string
	text    string
	pdf     []byte
}

func (r *reader) read(ctx context.Context, in readArguments) (string, error) {
	page := cmp.Or(in.Page, 1)
	if page < 1 {
		return "", fmt.Errorf("there is no page %d; the first is 1", page)
	}
	key := source{withScheme(strings.TrimSpace(in.URL)), in.Full}
	// The first page is always fresh. The later ones come from the same copy, so that they join up.
	found := r.recent.get(key)
	if found == nil || page == 1 {
		var err error
		if found, err = r.download(ctx, key); err != nil {
			return "", err
		}
		r.recent.put(key, found)
	}
	text, next, err := found.page(ctx, page, r.limit)
	if err != nil {
		return "", err
	}
	if next > 0 {
		text += fmt.Sprintf("\n\n[There is more. To read on, call again with page %d.]", next)
	}
	return "URL: " + found.address + "\n\n" + text, nil
}

// withScheme reads "example.com/a" as a browser does, and drops the fragment.
func withScheme(address string) string {
	address, _, _ = strings.Cut(address, "#")
	if start, _, _ := strings.Cut(address, "/"); strings.Contains(start, ".") && !strings.HasSuffix(start, ":") && !strings.Contains(start, "@") {
		return "https://" + address
	}
	return address
}

func (r *reader) download(ctx context.Context, from source) (*document, error) {
	limited, cancel := fetch.Within(ctx, r.timeout)
	defer cancel()
	file, err := fetch.Get(limited, r.client, from.address, accept, pdftext.MaxBytes)
	if err != nil {
		return nil, err
	}
	found := &document{address: fetch.Line(file.URL.Redacted(), maxLinkBytes)}
	kind := kindOf(file)
	if kind == "application/pdf" {
		if file.Cut {
			return nil, fmt.Errorf("the PDF is larger than the limit of %d MiB", pdftext.MaxBytes>>20)
		}
		found.pdf = file.Data
		return found, nil
	}
	cut := len(file.Data) > maxSourceBytes
	text, ok := decode(file.Data[:min(len(file.Data), maxSourceBytes)], file.ContentType)
	if !ok {
		return nil, fmt.Errorf("%s is not a web page, a text or a PDF, but %.100s", found.address, kind)
	}
	if kind == "text/html" {
		var long bool
		if text, long, err = markdown(ctx, text, file.URL, from.full); err != nil {
			return nil, err
		}
		cut = cut || long
	}
	if found.text = strings.TrimSpace(text); found.text == "" {
		found.text = "[The page has no text. It may need JavaScript, which is not run.]"
	}
	if cut {
		found.text += cutNotice
	}
	return found, nil
}
