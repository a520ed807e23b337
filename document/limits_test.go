package document_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/document"
)

func allocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// peakHeap returns how far the heap, garbage included, grew while work ran.
func peakHeap(work func()) (peak uint64) {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	runtime.GC()
	metrics.Read(sample)
	start := sample[0].Value.Uint64()
	ctx, stop := context.WithCancel(context.Background())
	var sampler sync.WaitGroup
	sampler.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
			metrics.Read(sample)
			peak = max(peak, sample[0].Value.Uint64())
		}
	})
	work()
	stop()
	sampler.Wait()
	return max(peak, start) - start
}

// declaring packs a document whose last entry claims to unpack to size.
func declaring(size uint32, body string) []byte {
	data := docx(body).zip()
	binary.LittleEndian.PutUint32(data[bytes.LastIndex(data, []byte("PK\x01\x02"))+24:], size)
	return data
}

func TestRefusalsNameTheCauseAndTheRemedy(t *testing.T) {
	const compound = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
	var tarred, zipped, crowded, locked bytes.Buffer
	_ = tar.NewWriter(&tarred).WriteHeader(&tar.Header{Name: "a.txt"})
	_ = gzip.NewWriter(&zipped).Close()
	archive := zip.NewWriter(&crowded)
	for i := range 20_001 {
		_, _ = archive.CreateRaw(&zip.FileHeader{Name: fmt.Sprint(i)})
	}
	_ = archive.Close()
	archive = zip.NewWriter(&locked)
	_, _ = archive.CreateRaw(&zip.FileHeader{Name: "a", Flags: 1})
	_ = archive.Close()
	whole, binaryData := docx(paragraph("a")).zip(), strings.Repeat("\x00\x01\x02\x03a", 50)
	missing := xlsx("")
	delete(missing, "xl/worksheets/a.xml")

	for _, c := range []struct {
		name string
		data []byte
		want string
	}{
		{"old.xls", []byte(compound + binaryData), "old Office format"},
		{"locked.xlsx", []byte(compound + "E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00a\x00c\x00k\x00a\x00g\x00e\x00"), "password"},
		{"locked.odt", odf("", "").with(parts{"META-INF/manifest.xml": "<manifest><file-entry><encryption-data/></file-entry></manifest>"}).zip(), "password"},
		{"locked.zip", locked.Bytes(), "password"},
		{"a.xlsb", parts{"_rels/.rels": relations("r1 officeDocument xl/workbook.bin"), "xl/workbook.bin": binaryData}.zip(), "binary Excel"},
		{"a.zip", parts{"a.txt": "a"}.zip(), "ZIP archive"},
		{"a.tar", tarred.Bytes(), "archive"},
		{"a.gz", zipped.Bytes(), "archive"},
		{"a.mp3", []byte("ID3" + binaryData), "recording"},
		{"a.exe", []byte("MZ" + binaryData), "not text"},
		{"garbage.docx", []byte(binaryData), "damaged"},
		{"half.docx", whole[:len(whole)/2], "damaged"},
		{"cut.xlsx", xlsx("").with(parts{"xl/worksheets/a.xml": "<worksheet><sheetData><row>" + textCell("A1", "a")}).zip(), "damaged"},
		{"missing.xlsx", missing.zip(), "damaged"},
		{"strings.xlsx", column(`<c t="s"><v>3</v></c>`).zip(), "damaged"},
		{"entities.docx", docx(paragraph("&lol;")).zip(), "damaged"},
		{"large.csv", make([]byte, 32<<20+1), "32 MiB"},
		{"bomb.docx", declaring(1<<30, paragraph("a")), "256 MiB"},
		{"liar.docx", declaring(1000, strings.Repeat("<w:p/>", 1<<20)), "damaged"},
		{"crowded.docx", crowded.Bytes(), "20000 entries"},
		{"deep.docx", docx(strings.Repeat("<w:sdt>", 100_000)).zip(), "deeply nested"},
		{"long.docx", docx(paragraph(strings.Repeat("a", 5<<20))).zip(), "too large"},
		{"wide.docx", docx("<w:p>" + strings.Repeat("<w:r/>", 600_000) + "</w:p>").zip(), "too large"},
		{"again.xlsx", xlsx("").with(parts{"xl/workbook.xml": "<workbook><sheets>" + strings.Repeat(`<sheet r:id="r1"/>`, 10_000) + "</sheets></workbook>"}).zip(), "256 MiB"},
		{"tag.html", []byte("<p " + strings.Repeat("a ", 2<<20) + ">"), "HTML tag"},
	} {
		read, err := document.Read(t.Context(), troupe.File(c.name, c.data))
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "; ") || read.Text != "" {
			t.Errorf("%s gave %.40q and %v, want an error with %q and a remedy", c.name, read.Text, err, c.want)
		}
	}
}

func TestABombIsRefusedWithoutUnpackingIt(t *testing.T) {
	body := strings.Repeat(paragraph("a"), 200_000)
	for _, size := range []uint32{1000, 1 << 30} {
		file := troupe.Part{Data: declaring(size, body)}
		var err error
		if cost := allocated(func() { _, err = document.Read(t.Context(), file) }); err == nil || cost > 1<<20 {
			t.Errorf("one that declares %d bytes cost %d, and gave %v", size, cost, err)
		}
	}
}

func TestTextThatMultipliesIsCutWithANote(t *testing.T) {
	long := strings.Repeat("é", 16_000)
	for name, file := range map[string]parts{
		"xlsx": column(slices.Repeat([]string{`<c t="s"><v>0</v></c>`}, 50_000)...).with(parts{"xl/strings.xml": "<sst><si><t>" + long + "</t></si></sst>"}),
		"ods":  odf("", `<spreadsheet><table><table-row number-rows-repeated="1000000"><table-cell number-columns-repeated="9999"><p>`+long+`</p></table-cell></table-row></table></spreadsheet>`),
		"docx": docx("<w:p>"+strings.Repeat(`<w:hyperlink r:id="l"/>`, 50_000)+"</w:p>", "l hyperlink "+long[:8000]),
	} {
		read, err := document.Read(t.Context(), troupe.Part{Data: file.zip()})
		if size := len(read.Text); err != nil || size > 16<<20 || size < 15<<20 || !utf8.ValidString(read.Text) || !slices.Equal(read.Notes, []string{"only the first 16 MiB of its text were read"}) {
			t.Errorf("%s gave %d bytes, %q and %v", name, size, read.Notes, err)
		}
	}
}

// A countdown is a context that ends once its Done has been called so many times.
type countdown struct {
	context.Context
	left   int
	cancel func()
}

func (c *countdown) Done() <-chan struct{} {
	if c.left--; c.left < 0 {
		c.cancel()
	}
	return c.Context.Done()
}

func TestReadingEndsWithItsContext(t *testing.T) {
	for _, file := range []troupe.Part{orders(100), troupe.File("a.html", []byte(strings.Repeat("<p>a", 100)))} {
		parent, cancel := context.WithCancel(t.Context())
		// The first call comes from the wait for a turn, and the second when reading starts.
		if read, err := document.Read(&countdown{parent, 1, cancel}, file); !errors.Is(err, context.Canceled) {
			t.Errorf("%s gave %d bytes and %v", file.Name, len(read.Text), err)
		}
		cancel()
	}
}

func checkAnyText(t *testing.T, file troupe.Part) {
	read, err := document.Read(t.Context(), file)
	if err == nil && (!utf8.ValidString(read.Text) || strings.ContainsAny(read.Text, "\r\x00") || read.Text == "" && len(read.Notes) == 0) {
		t.Errorf("got %q with the notes %q", read.Text, read.Notes)
	}
}

// FuzzOffice replaces one part of a sample, because a changed archive would only fail its checksum.
func FuzzOffice(f *testing.F) {
	samples := slices.Concat(documents, workbooks, presentations)
	for i, s := range samples {
		for j, name := range slices.Sorted(maps.Keys(s.file)) {
			if !strings.HasSuffix(name, "/.rels") {
				f.Add(uint(i), uint(j), s.file[name])
			}
		}
	}
	f.Fuzz(func(t *testing.T, i, j uint, content string) {
		file := samples[i%uint(len(samples))].file
		name := slices.Sorted(maps.Keys(file))[j%uint(len(file))]
		checkAnyText(t, troupe.Part{Data: file.with(parts{name: content}).zip()})
	})
}

func FuzzHTML(f *testing.F) {
	for _, page := range pages {
		f.Add([]byte(page.source))
	}
	f.Fuzz(func(t *testing.T, data []byte) { checkAnyText(t, troupe.Part{Name: "a.html", Data: data}) })
}
