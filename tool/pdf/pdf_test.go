package pdf

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/pdftest"
	"github.com/troupe/troupe/model/modeltest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func read(t *testing.T, config Config, arguments string, files ...troupe.Part) troupe.Result {
	t.Helper()
	utility, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	return utility.Tools[0].Invoke(t.Context(), arguments, nil, files...)
}

func file(name string, pages ...string) troupe.Part { return troupe.File(name, pdftest.New(pages...)) }

func want(t *testing.T, got troupe.Result, failed bool, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if got.Error != failed || !strings.Contains(got.Text, text) {
			t.Errorf("got error %v with %q; want %v with %q", got.Error, got.Text, failed, text)
		}
	}
}

func TestTheAgentGetsTextAndNeverTheFile(t *testing.T) {
	utility, err := New(Config{})
	if err != nil {
		t.Fatal(err)
	}
	model := modeltest.New(modeltest.Call("read_pdf", `{"pages":2}`), modeltest.Say("42"))
	runner := troupe.NewRunner(&troupe.Assistant{Model: model, Utilities: []*troupe.Utility{utility}})
	if _, err := troupe.Ask[string](t.Context(), runner, "c", troupe.User("Total?", file("bill.pdf", pdftest.Text("Dear Ann"), pdftest.Text("Total: 42")))); err != nil {
		t.Fatal(err)
	}
	messages := model.Requests()[1].Messages
	if part := messages[0].Parts[0]; part.Data != nil || part.MediaType != "" || !strings.Contains(part.Text, `"bill.pdf"`) {
		t.Errorf("the model was sent %+v", part)
	}
	if got := messages[2].Text; got != "bill.pdf\n\n--- Page 2 of 2 ---\nTotal: 42" {
		t.Errorf("the result is %q", got)
	}
}

func TestChoosingAFile(t *testing.T) {
	files := []troupe.Part{file("a.pdf", pdftest.Text("first")), file("a.pdf", pdftest.Text("second")), troupe.File("b.txt", []byte("no"))}
	want(t, read(t, Config{}, `{}`, files...), false, "a (2).pdf\n", "second", `Also attached: "a.pdf"`)
	want(t, read(t, Config{}, `{"file":"A.PDF"}`, files...), false, "first")
	want(t, read(t, Config{}, `{"file":"b.txt"}`, files...), true, `there is "a.pdf", "a (2).pdf"`)
	want(t, read(t, Config{}, `{}`, files[2]), true, "no PDF is attached")
	want(t, read(t, Config{}, `{}`, troupe.Part{Name: "c.pdf", MediaType: "application/octet-stream", Data: []byte("text")}), true, "c.pdf: the file is not a PDF")
}

func TestALongPDFComesInParts(t *testing.T) {
	var pages []string
	for number := 1; number <= 9; number++ {
		pages = append(pages, pdftest.Text(fmt.Sprint("leaf ", number), strings.Repeat("word ", 80)))
	}
	long, config := file("long.pdf", pages...), Config{MaxTextBytes: 1000}
	got := read(t, config, `{"pages":"2,4-5,8-99"}`, long)
	want(t, got, false, "leaf 2", "leaf 4", `pages "5,8-9"`)
	if strings.Count(got.Text, "leaf") != 2 {
		t.Errorf("got %s", got.Text)
	}
	if got := read(t, config, `{"pages":"8-"}`, long); !strings.Contains(got.Text, "leaf 9") || strings.Contains(got.Text, "There is more") {
		t.Errorf("got %s", got.Text)
	}
	want(t, read(t, config, `{"pages":"10"}`, long), true, "the last is 9")
}

func TestScansGoToTheVisionModel(t *testing.T) {
	mixed := file("scan.pdf", slices.Concat([]string{pdftest.Text("typed"), ""}, slices.Repeat([]string{pdftest.Drawing}, 7))...)
	vision := modeltest.Func(func(request *troupe.Request) modeltest.Reply {
		message := request.Messages[0]
		if picture := message.Parts[1]; http.DetectContentType(picture.Data) != picture.MediaType || !strings.Contains(message.Text, "Who signed?") {
			t.Errorf("asked %q about a %s", message.Text, picture.MediaType)
		}
		return modeltest.Say("seen " + message.Parts[1].Name)
	})
	want(t, read(t, Config{Vision: vision}, `{"user_request":"Who signed?"}`, mixed), false,
		"typed", "Page 2 of 9 ---\n[This page is blank.]", "seen Page 3\n\n--- Page 4", "seen Page 7", `pages "8-9"`)
	if asked := len(vision.Requests()); asked != maxScans {
		t.Errorf("the vision model was asked %d times", asked)
	}
	want(t, read(t, Config{}, `{"pages":"3"}`, mixed), false, "no text. It may be a scan")

	broken := modeltest.Func(func(*troupe.Request) modeltest.Reply { return modeltest.Reply{Err: errors.New("no credit")} })
	want(t, read(t, Config{Vision: broken}, `{"pages":"1,3"}`, mixed), false, "typed", "no credit")
	want(t, read(t, Config{Vision: broken}, `{"pages":"3"}`, mixed), true, "no credit")
}

func TestAScanWithALineOfTextGoesToTheVisionModel(t *testing.T) {
	ocr := "3 Tr " + pdftest.Text(slices.Repeat([]string{"These words were recognised."}, 8)...)
	scans := file("scan.pdf", pdftest.Scan+pdftest.Text("Scanned with CamScanner"), pdftest.Scan+pdftest.Text("2"), pdftest.Scan+ocr)
	vision := modeltest.Func(func(request *troupe.Request) modeltest.Reply {
		return modeltest.Say("seen " + request.Messages[0].Parts[1].Name)
	})
	got := read(t, Config{Vision: vision}, `{}`, scans)
	want(t, got, false, "Scanned with CamScanner", "seen Page 1", "seen Page 2", "were recognised")
	if len(vision.Requests()) != 2 || got.Notices != nil {
		t.Errorf("after %d questions, the notices are %q", len(vision.Requests()), got.Notices)
	}
}

func TestWithoutVisionTheModelAndTheSenderAreTold(t *testing.T) {
	utility, err := New(Config{})
	if err != nil {
		t.Fatal(err)
	}
	model := modeltest.New(modeltest.Call("read_pdf", `{}`), modeltest.Say("I cannot read it."))
	runner := troupe.NewRunner(&troupe.Assistant{Model: model, Utilities: []*troupe.Utility{utility}})
	var notices []string
	for event, err := range runner.Send(t.Context(), "c", troupe.User("Total?", file("bill.pdf", pdftest.Scan+pdftest.Text("Scanned with a phone")))) {
		if err != nil {
			t.Fatal(err)
		}
		if event.Type == troupe.EventNotice && event.Seq > 0 {
			notices = append(notices, event.Text)
		}
	}
	if len(notices) != 1 || !strings.Contains(notices[0], `"bill.pdf": the scanned content of page 1 was not read`) {
		t.Errorf("the stored notices are %q", notices)
	}
	if got := model.Requests()[1].Messages[2].Text; !strings.Contains(got, "its picture was not read") {
		t.Errorf("the result is %q", got)
	}
}

func TestAPDFAttachedAsAURLIsGuarded(t *testing.T) {
	data := pdftest.New(pdftest.Text("remote"))
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = w.Write(data)
	}))
	defer server.Close()
	link := troupe.Part{MediaType: "application/pdf", URL: server.URL}
	want(t, read(t, Config{}, `{}`, link), true, "address blocked")
	if requests.Load() != 0 {
		t.Error("the server was reached")
	}
	want(t, read(t, Config{AllowHosts: []string{server.URL}}, `{}`, link), false, "remote")
	link.URL = "data:application/pdf;base64," + base64.StdEncoding.EncodeToString(data)
	want(t, read(t, Config{}, `{}`, link), false, "remote")
}

func TestBadSettingsAreNamed(t *testing.T) {
	for setting, config := range map[string]Config{"maxTextBytes:": {MaxTextBytes: 5}, "allowHosts:": {AllowHosts: []string{"a b"}}} {
		if _, err := New(config); err == nil || !strings.HasPrefix(err.Error(), setting) {
			t.Errorf("%s got %v", setting, err)
		}
	}
}

func TestRanges(t *testing.T) {
	for text, want := range map[string]string{
		"": "1-20", "All": "1-20", "3": "3", " 2 – 5 ": "2-5", "18-": "18-20", "19-end": "19-20", "pages 2 to 4 and 9": "2-4,9",
		"[7, 1, 2,]": "1-2,7", "1-9,3-4,10": "1-10", "5-99999999999999999999999": "5-20",
		"0": "bad", "5-2": "bad", "-1": "bad", "iv": "bad", "1-2-3": "bad", ",": "bad", "1 2": "bad", strings.Repeat("1,", 501): "bad",
	} {
		got := "bad"
		if spans, err := parseRanges(text); err == nil {
			got = spans.within(1, 20).String()
		}
		if got != want {
			t.Errorf("%.20q: got %s, want %s", text, got, want)
		}
	}
}

func FuzzRanges(f *testing.F) {
	f.Add("1,7-9, 3 to end")
	f.Fuzz(func(t *testing.T, text string) {
		spans, err := parseRanges(text)
		if spans = spans.within(1, 50); err != nil || spans == nil {
			return
		}
		pages := slices.Collect(spans.pages)
		again, err := parseRanges(spans.String())
		if err != nil || !slices.Equal(spans, again) || !slices.IsSorted(pages) || len(slices.Compact(slices.Clone(pages))) != len(pages) {
			t.Errorf("%q gave %v, then %v, %v", text, pages, again, err)
		}
	})
}
