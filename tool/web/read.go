package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/document"
	"github.com/troupe/troupe/document/pdf"
	"github.com/troupe/troupe/internal/textfile"
	"github.com/troupe/troupe/tool/internal/fetch"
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

// A download is a text, or else a PDF, whose pages are read when they are asked for.
type download struct {
	address string
	text    string
	pdf     []byte
	// notes say what the text lacks.
	notes []string
}

func (r *reader) read(ctx context.Context, in readArguments) (troupe.Result, error) {
	page := cmp.Or(in.Page, 1)
	if page < 1 {
		return troupe.Result{}, fmt.Errorf("there is no page %d; the first is 1", page)
	}
	key := source{withScheme(strings.TrimSpace(in.URL)), in.Full}
	// The first page is always fresh. The later ones come from the same copy, so that they join up.
	found := r.recent.get(key)
	if found == nil || page == 1 {
		var err error
		if found, err = r.download(ctx, key); err != nil {
			return troupe.Result{}, err
		}
		r.recent.put(key, found)
	}
	part, err := found.page(ctx, page, r.limit)
	if err != nil {
		return troupe.Result{}, err
	}
	result := troupe.Result{Text: "URL: " + found.address + "\n\n"}
	if notes := strings.Join(part.notes, "; "); notes != "" {
		result.Text += "[About this file: " + notes + ".]\n\n"
		result.Notices = []string{"the file at " + found.address + ": " + notes}
	}
	if result.Text += part.text; part.next > 0 {
		result.Text += fmt.Sprintf("\n\n[There is more. To read on, call again with page %d.]", part.next)
	}
	return result, nil
}

// withScheme reads "example.com/a" as a browser does, and drops the fragment.
func withScheme(address string) string {
	address, _, _ = strings.Cut(address, "#")
	if start, _, _ := strings.Cut(address, "/"); strings.Contains(start, ".") && !strings.HasSuffix(start, ":") && !strings.Contains(start, "@") {
		return "https://" + address
	}
	return address
}

func (r *reader) download(ctx context.Context, from source) (*download, error) {
	limited, cancel := fetch.Within(ctx, r.timeout)
	defer cancel()
	file, err := fetch.Get(limited, r.client, from.address, accept, pdf.MaxBytes)
	if err != nil {
		return nil, err
	}
	found := &download{address: fetch.Line(file.URL.Redacted(), maxLinkBytes)}
	isPDF := pdf.Is(file.Data)
	file.ContentType = document.WithOwnCharset(file.ContentType, file.Data)
	start := textfile.Decode(file.Data[:min(len(file.Data), maxSourceBytes)], file.ContentType)
	isText, cut := !isPDF && !start.Binary(), false
	if isText && len(file.Data) > maxSourceBytes {
		file.Data, cut = file.Data[:maxSourceBytes], true
	}
	switch {
	case file.Cut && !isText:
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB", pdf.MaxBytes>>20)
	case isPDF:
		found.pdf = file.Data
		return found, nil
	case isText && isHTML(file.ContentType, start.String()):
		var long bool
		if found.text, long, err = markdown(ctx, start.String(), file.URL, from.full); err != nil {
			return nil, err
		}
		if cut = cut || long; strings.TrimSpace(found.text) == "" {
			found.text = "[The page has no text. It may need JavaScript, which is not run.]"
		}
		if note := start.Note("it"); note != "" {
			found.notes = []string{note}
		}
	default:
		read, err := document.Read(ctx, troupe.Part{MediaType: file.ContentType, Name: path.Base(file.URL.Path), Data: file.Data})
		if err != nil {
			return nil, fmt.Errorf("%s could not be read: %w", found.address, err)
		}
		found.text, found.notes = strings.ReplaceAll(read.Text, "\f", "\n\n"), read.Notes
	}
	if found.text = cmp.Or(strings.TrimSpace(found.text), "[The file has no text.]"); cut {
		found.text += cutNotice
		found.notes = append(found.notes, "its end is over the size limit, and was left out")
	}
	return found, nil
}

// isHTML goes by the content where a server says nothing, or calls its sign-in page a PDF.
func isHTML(contentType, text string) bool {
	declared, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	switch strings.TrimSpace(declared) {
	case "text/html", "application/xhtml+xml":
		return true
	case "", "application/octet-stream", "application/pdf":
		return strings.HasPrefix(http.DetectContentType([]byte(text[:min(len(text), 512)])), "text/html")
	}
	return false
}
