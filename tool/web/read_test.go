package web

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"go.uber.org/goleak"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/pdftest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func serveBody(t *testing.T, contentType, body string) string {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = []string{contentType}
		fmt.Fprint(w, body)
	})
}

func newWeb(t *testing.T, config Config) *troupe.Utility {
	t.Helper()
	utility, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	return utility
}

func readPage(t *testing.T, utility *troupe.Utility, address string, page int) troupe.Result {
	return utility.Tools[len(utility.Tools)-1].Invoke(t.Context(), fmt.Sprintf(`{"url":%q,"page":%d}`, address, page), nil)
}

func readAllowed(t *testing.T, address string) troupe.Result {
	return readPage(t, newWeb(t, Config{AllowHosts: []string{address}}), address, 1)
}

func want(t *testing.T, got troupe.Result, failed bool, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if got.Error != failed || !strings.Contains(got.Text, text) {
			t.Errorf("got error %v with %.300q; want %v with %q", got.Error, got.Text, failed, text)
		}
	}
}

func TestCharsets(t *testing.T) {
	padding := "<!--" + strings.Repeat("x", 2000) + "-->"
	for _, test := range []struct {
		encoding                encoding.Encoding
		contentType, head, text string
	}{
		{charmap.Windows1251, "text/html; charset=windows-1251", `<meta charset="utf-8">`, "Привет"},
		{japanese.ShiftJIS, "text/html", `<META CHARSET=Shift_JIS>`, "こんにちは"},
		{japanese.ISO2022JP, "text/html", `<meta charset="iso-2022-jp">`, "こんにちは"},
		{charmap.KOI8R, "text/html", padding + `<meta http-equiv="Content-Type" content="text/html; charset=koi8-r">`, "Привет"},
		{charmap.ISO8859_7, "application/xhtml+xml", `<?xml version="1.0" encoding="ISO-8859-7"?>`, "Γειά"},
		{unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "text/html; charset=utf-8", "", "Grüße"},
		{unicode.UTF8BOM, "", "", "Grüße"},
		{unicode.UTF8, "text/html", padding, "Grüße"},
		{unicode.UTF8, "TEXT/HTML; charset=nonsense", `<meta charset="utf-16">`, "Grüße"},
		{charmap.Windows1252, "text/html", `<meta charset="iso-8859-1">`, "“Grüße” €"},
	} {
		body, err := test.encoding.NewEncoder().String(test.head + "<p>" + test.text)
		if err != nil {
			t.Fatal(err)
		}
		address := serveBody(t, test.contentType, body)
		if got := readAllowed(t, address).Text; got != "URL: "+address+"\n\n"+test.text {
			t.Errorf("%v: got %q", test.encoding, got)
		}
	}
}

func TestTheUserHearsWhatWasGuessedOrLeftOut(t *testing.T) {
	const greeting = "Viele Grüße aus München, und schöne Feiertage für alle."
	legacy, _ := charmap.Windows1252.NewEncoder().String(greeting)
	for _, test := range []struct{ contentType, body, text, notice string }{
		{"text/html", "<p>" + legacy, greeting, "not UTF-8"},
		{"text/csv", legacy, greeting, "not UTF-8"},
		{"application/pdf", string(pdftest.New(pdftest.Scan + pdftest.Text("Scanned with a phone"))), "It may be a scan", "scanned content of page 1"},
	} {
		got := readAllowed(t, serveBody(t, test.contentType, test.body))
		if want(t, got, false, test.text); len(got.Notices) != 1 || !strings.Contains(got.Notices[0], test.notice) {
			t.Errorf("%s: the notices are %q", test.contentType, got.Notices)
		}
	}
}

func TestAnOfficeFileAtAURLIsRead(t *testing.T) {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, content := range map[string]string{
		"[Content_Types].xml": `<Types/>`,
		"_rels/.rels":         `<Relationships><Relationship Id="a" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/></Relationships>`,
		"word/document.xml":   `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body><w:p><w:r><w:t>Total: 42</w:t></w:r></w:p></w:body></w:document>`,
	} {
		entry, _ := archive.Create(name)
		fmt.Fprint(entry, content)
	}
	archive.Close()
	for _, contentType := range []string{"application/octet-stream", "text/html"} {
		want(t, readAllowed(t, serveBody(t, contentType, file.String())), false, "\n\nTotal: 42")
	}
}

func TestKindsOfContent(t *testing.T) {
	pdf := string(pdftest.New(pdftest.Text("Total: 42")))
	for _, test := range []struct {
		contentType, body, want string
		failed                  bool
	}{
		{"application/json", `{"a":"<b>"}`, `{"a":"<b>"}`, false},
		{"text/plain", "<p>A PDF starts with %PDF-1.7\r\nand so on", "<p>A PDF starts with %PDF-1.7\nand so on", false},
		{"text/html", `<title>App</title><div id="app"></div><script>go()</script>`, "may need JavaScript", false},
		{"application/pdf", pdf, "Page 1 of 1 ---\nTotal: 42", false},
		{"text/html", pdf, "Total: 42", false},
		{"application/pdf", "<html><b>Sign in</b>", "**Sign in**", false},
		{"application/pdf", pdf[:30], "damaged", true},
		{"image/png", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01", "could not be read", true},
	} {
		want(t, readAllowed(t, serveBody(t, test.contentType, test.body)), test.failed, test.want)
	}
	want(t, readAllowed(t, serve(t, http.NotFound)), true, "HTTP 404 Not Found")
}

func TestPagesComeFromOneCopy(t *testing.T) {
	var version atomic.Int32
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, strings.Repeat(fmt.Sprintf("Line of version %d.\n", version.Add(1)), 130))
	})
	utility := newWeb(t, Config{AllowHosts: []string{address}, MaxTextBytes: 1000})
	want(t, readPage(t, utility, address, 0), false, "Page 1 of 3", "with page 2")
	want(t, readPage(t, utility, address+"#part", 2), false, "Page 2 of 3 ---\nLine of version 1.", "with page 3")
	if last := readPage(t, utility, address, 3).Text; !strings.HasSuffix(last, "version 1.") {
		t.Errorf("the last page is %q", last)
	}
	want(t, readPage(t, utility, address, 4), true, "the last is 3")
	want(t, readPage(t, utility, address, -1), true, "the first is 1")
	want(t, readPage(t, utility, address, 1), false, "version 2")
}

func TestAPDFIsPagedByItsOwnPages(t *testing.T) {
	filler := strings.Repeat("word ", 80)
	address := serveBody(t, "application/pdf", string(pdftest.New(pdftest.Text("one", filler), pdftest.Text("two", filler), pdftest.Text("three", filler))))
	utility := newWeb(t, Config{AllowHosts: []string{address}, MaxTextBytes: 1000})
	want(t, readPage(t, utility, address, 3), false, "Page 3 of 3 ---\nthree")
	want(t, readPage(t, utility, address, 1), false, "one", "two", "with page 3")
	want(t, readPage(t, utility, address, 4), true, "the last is 3")
}

func FuzzPaginate(f *testing.F) {
	f.Add("one two\n\nthree\nfour 日本語日本語日本語", uint8(0))
	f.Fuzz(func(t *testing.T, text string, extra uint8) {
		text, limit := strings.ToValidUTF8(text, ""), 8+int(extra)
		pages := paginate(text, limit)
		for _, page := range pages {
			if len(page) > limit || !utf8.ValidString(page) {
				t.Errorf("a page is %q", page)
			}
		}
		if strings.Join(pages, "") != text {
			t.Errorf("%q became %q", text, pages)
		}
	})
}

func TestTheShelfIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s shelf
		for n := range 100 {
			s.put(source{address: fmt.Sprint(n)}, &download{text: "a"})
		}
		if len(s.entries) != shelfEntries || s.get(source{address: "99"}) == nil || s.get(source{"99", true}) != nil {
			t.Errorf("it holds %d", len(s.entries))
		}
		large := &download{pdf: make([]byte, 30<<20)}
		s.put(source{address: "old"}, large)
		if s.put(source{address: "new"}, large); len(s.entries) != 1 || s.get(source{address: "new"}) != large {
			t.Errorf("it holds %d large ones", len(s.entries))
		}
		if time.Sleep(shelfLife); s.get(source{address: "new"}) != nil {
			t.Error("it keeps a document for ever")
		}
	})
}

func TestOnlyAllowedPrivateHostsAreRead(t *testing.T) {
	var reached atomic.Int32
	private := serve(t, func(http.ResponseWriter, *http.Request) { reached.Add(1) })
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if to := r.FormValue("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		fmt.Fprintf(w, `<p><a href="next">%s</a>`, r.FormValue("q"))
	})
	utility := newWeb(t, Config{AllowHosts: []string{site}, Search: "searxng", SearchAddress: private})
	for _, address := range []string{private, site + "?to=" + private, strings.TrimPrefix(private, "http://")} {
		want(t, readPage(t, utility, address, 1), true, "address blocked")
	}
	if reached.Load() != 0 {
		t.Error("the private server was reached")
	}
	for _, address := range []string{"file:///tmp/a.txt", "ftp://site.test", "/a", ""} {
		want(t, readPage(t, utility, address, 1), true, "starts with https://")
	}
	want(t, readPage(t, utility, site+"/"+strings.Repeat("a", 20_000), 1), true, "longer than the limit")
	want(t, readPage(t, utility, site+"?to=/moved/here?q=a", 1), false, "URL: "+site+"/moved/here?q=a", "[a]("+site+"/moved/next)")
	want(t, readPage(t, utility, site+"?q=São Paulo", 1), false, "[São Paulo]")
}

func TestEndlessAndSlowResponsesMeetLimits(t *testing.T) {
	endless := func(start string) string {
		return serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			w.Header().Set("Content-Type", "text/plain")
			packer, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			more := []byte(strings.Repeat("a", 1<<20))
			for _, err := packer.Write([]byte(start)); err == nil; {
				_, err = packer.Write(more)
			}
		})
	}
	address := endless("text")
	want(t, readPage(t, newWeb(t, Config{AllowHosts: []string{address}, MaxTextBytes: 500_000}), address, 11), false, "Page 11 of 11", cutNotice)
	want(t, readAllowed(t, endless("%PDF-1.7")), true, "limit of 32 MiB")
	want(t, readAllowed(t, serveBody(t, "text/html", "<p>start"+strings.Repeat("<input>", maxElements))), false, "start"+cutNotice)

	slow := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	want(t, readPage(t, newWeb(t, Config{AllowHosts: []string{slow}, Timeout: 20 * time.Millisecond}), slow, 1), true, "within 20ms")
}
