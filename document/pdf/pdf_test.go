package pdf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image/color"
	"image/jpeg"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/troupe/troupe/internal/pdftest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func firstPage(ctx context.Context, e *engine, data []byte, limit time.Duration) (text string, err error) {
	err = e.with(ctx, data, limit, func(d *Document) error {
		page, err := d.Page(1)
		text = page.Text
		return err
	})
	return text, err
}

func TestText(t *testing.T) {
	plain := pdftest.New(pdftest.Text("Total: 42"))
	for name, test := range map[string]struct {
		data []byte
		want string
	}{
		"lines and accents":     {pdftest.New(pdftest.Text(`Caf\351 \2005`, "second line")), "Café €5\nsecond line"},
		"a hyphen ends a line":  {pdftest.New(pdftest.Text("a well-", "known word")), "a well-known word"},
		"bytes before it":       {append([]byte("\ufeff\r\n"), plain...), "Total: 42"},
		"a wrong table offset":  {bytes.Replace(plain, []byte("startxref\n"), []byte("startxref\n9"), 1), "Total: 42"},
		"a drawing has no text": {pdftest.New(pdftest.Drawing), ""},
	} {
		if got, err := firstPage(t.Context(), sharedEngine(), test.data, timeLimit); got != test.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, test.want)
		}
	}
}

func TestBadFilesSayWhatIsWrong(t *testing.T) {
	hash := strings.Repeat("ab", 32)
	locked := pdftest.File("/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<"+hash+">/U<"+hash+">>>",
		"<</Type/Pages/Count 1/Kids[3 0 R]>>", pdftest.Page(4, ""), pdftest.Stream("", ""))
	for _, test := range []struct {
		data []byte
		want string
	}{
		{nil, "not a PDF"},
		{[]byte("<html>Sign in</html>"), "not a PDF"},
		{pdftest.New(pdftest.Drawing)[:30], "damaged or incomplete"},
		{pdftest.New(), "no pages"},
		{locked, "needs no password"},
	} {
		if _, err := firstPage(t.Context(), sharedEngine(), test.data, timeLimit); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

// endless is a small PDF whose forms, each drawing the next a hundred times, would take years.
func endless() []byte {
	objects := []string{"<</Type/Pages/Count 1/Kids[3 0 R]>>", pdftest.Page(4, "/XObject<</X 5 0 R>>"), pdftest.Stream("", "/X Do")}
	for next := 6; next < 14; next++ {
		keys := fmt.Sprintf("/Subtype/Form/BBox[0 0 9 9]/Resources<</XObject<</X %d 0 R>>>>", next)
		objects = append(objects, pdftest.Stream(keys, strings.Repeat("q Q ", 5000)+strings.Repeat("/X Do ", 100)))
	}
	return pdftest.File("", objects...)
}

func TestAnEndlessPDFIsStopped(t *testing.T) {
	if _, err := firstPage(t.Context(), sharedEngine(), endless(), 50*time.Millisecond); err == nil || !strings.Contains(err.Error(), "took more than 50ms") {
		t.Errorf("at the time limit: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := With(ctx, endless(), func(d *Document) error {
		time.AfterFunc(20*time.Millisecond, cancel)
		_, err := d.Page(1)
		return err
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("after a cancel: %v", err)
	}
}

func TestACompressionBombMeetsTheMemoryLimit(t *testing.T) {
	e := newEngine(cacheDir())
	e.memory = 32 << 20
	if _, err := firstPage(t.Context(), e, pdftest.New(strings.Repeat(" ", 40<<20)), time.Minute); err == nil || !strings.Contains(err.Error(), "MiB of memory") {
		t.Errorf("got %v", err)
	}
	if got, err := firstPage(t.Context(), e, pdftest.New(pdftest.Text("fine")), time.Minute); got != "fine" {
		t.Errorf("the next document gave %q, %v", got, err)
	}
}

func TestDocumentsQueueForASandbox(t *testing.T) {
	e := newEngine("")
	for range maxOpen {
		e.slots <- struct{}{}
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err := firstPage(ctx, e, pdftest.New(""), timeLimit); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestACacheThatBreaksOnlyCostsTime(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles PDFium")
	}
	dir := filepath.Join(t.TempDir(), "cache")
	e := newEngine(dir)
	if err := errors.Join(os.RemoveAll(dir), os.WriteFile(dir, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	if got, err := firstPage(t.Context(), e, pdftest.New(pdftest.Text("fine")), timeLimit); got != "fine" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestExcerptsAreBounded(t *testing.T) {
	long := pdftest.Text(slices.Repeat([]string{strings.Repeat("word ", 200)}, 110)...)
	missing := pdftest.File("", "<</Type/Pages/Count 2/Kids[9 0 R 3 0 R]>>", pdftest.Page(4, ""), pdftest.Stream("", pdftest.Text("fine")))
	for _, test := range []struct {
		data        []byte
		pages, next int
		want        string
	}{
		{pdftest.New(long, long), 1, 2, "cut after 100000 characters"},
		{pdftest.New(make([]string, 150)...), 100, 101, "blank"},
		{missing, 2, 0, "damaged.]\n\n--- Page 2 of 2 ---\nfine"},
	} {
		err := With(t.Context(), test.data, func(d *Document) error {
			numbers := make([]int, d.Pages)
			for i := range numbers {
				numbers[i] = i + 1
			}
			pages, next, err := d.Excerpt(slices.Values(numbers), 1000)
			if text := Format(pages, d.Pages); len(pages) != test.pages || next != test.next || !strings.Contains(text, test.want) {
				t.Errorf("%s: got %d pages, then %d: %.200s", test.want, len(pages), next, text)
			}
			return err
		})
		if err != nil {
			t.Error(err)
		}
	}
}

func TestPicturesAreOnWhitePaper(t *testing.T) {
	transparent := pdftest.File("", "<</Type/Pages/Count 1/Kids[3 0 R]>>",
		pdftest.Page(4, "/ExtGState<</G<</BM/Difference/ca 0.5>>>>"), pdftest.Stream("", pdftest.Drawing+" /G gs 0 0 9 9 re f"))
	huge := bytes.Replace(pdftest.New("0 0 9e9 9e9 re 0 0 999999 499999 re f"), []byte("612 792"), []byte("999999 999999"), 1)
	for name, data := range map[string][]byte{"plain": pdftest.New(pdftest.Drawing), "transparent": transparent, "huge": huge} {
		err := With(t.Context(), data, func(d *Document) error {
			picture, err := d.Picture(1)
			if err != nil {
				return err
			}
			page, err := jpeg.Decode(bytes.NewReader(picture))
			if err != nil {
				return err
			}
			grey := func(y int) uint8 { return color.GrayModel.Convert(page.At(500, y)).(color.Gray).Y }
			if page.Bounds().Dy() != picturePixels || grey(100) < 250 || grey(1400) > 5 {
				t.Errorf("%s: %v, with top %d and bottom %d", name, page.Bounds(), grey(100), grey(1400))
			}
			return nil
		})
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
