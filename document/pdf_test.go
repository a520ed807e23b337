package document_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/document"
	"github.com/troupe/troupe/internal/pdftest"
)

func readPDF(tb testing.TB, data []byte) troupe.FileText {
	tb.Helper()
	read, err := document.Read(tb.Context(), troupe.Part{Data: data})
	if err != nil {
		tb.Fatal(err)
	}
	return read
}

// printed reads a PDF in testdata. Those named for a program are its print of the HTML file beside them.
func printed(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/pdf/" + name)
	if err != nil {
		t.Fatal(err)
	}
	read := readPDF(t, data)
	if read.Notes != nil {
		t.Errorf("%s has the notes %q", name, read.Notes)
	}
	return strings.TrimSpace(read.Text)
}

func TestHebrewAndArabicPDFsAreInReadingOrder(t *testing.T) {
	want := []string{
		"שלום עולם, זהו מסמך לבדיקה.",
		`המחיר הוא 1,250.50 ש"ח (כולל מע"מ) עבור iPhone 15 Pro בתאריך 12/03/2026.`,
		"הנחה של 15% [מבצע] ללקוחות Google (Israel) בלבד!",
		"\u05e9\u05b8\u05c1לוֹם עֲלֵיכֶם",
		`טלפון: 03-1234567, דוא"ל: info@example.com`,
		"ב-2026 יש 3 רשתות 5G בשעה 14:30 ו-20 אנטנות",
		"אם גיל > 18 אז מותר",
		"The word שלום עולם means hello world (roughly).",
		"السلام عليكم ورحمة الله وبركاته",
		"لا يمكن الإلغاء بعد ٣٠ يوما (حسب العقد) من شركة Microsoft في عام 2026.",
		"مَرْحَبًا بِكُمْ",
		"الطلاب في الجامعة لا يدفعون 25% من الرسوم، أليس كذلك؟",
		"قال «نعم» بتاريخ 2026-03-12 والسعر 1,250.50 ريال",
		"من می\u200cخواهم ۱۲۳ کتاب بخرم",
		"מוצר | כמות | מחיר",
		"לחם לבן | 2 | 12.50",
		"חלב |  | 6.90",
	}
	for _, program := range []string{"chromium", "libreoffice"} {
		got := strings.Split(printed(t, "right-to-left."+program+".pdf"), "\n")
		if len(got) != len(want) {
			t.Fatalf("%s: got %q", program, got)
		}
		for i := range want {
			if got[i] != want[i] {
				t.Errorf("%s: got %q, want %q", program, got[i], want[i])
			}
		}
	}
}

func TestAPrintedPageWithColumnsAndATable(t *testing.T) {
	const want = "The official office staff Alpha begins the first column and goes on for long enough that it has to wrap over several " +
		"lines of the page, with a difficult waffle, and an extraordinarily incomprehensible internationalisation of well-known words. " +
		"Omega begins the second column and also goes on for long enough that it has to wrap over several lines of the page before it " +
		"ends at the bottom right, E = mc^2 and H2O. Item | Note | Q1 | Q2 White bread | baked fresh every single morning | 2 | 12.50 " +
		"Milk |  |  | 6.90 Shadowed words SPACED TITLE हिन्दी किताब क्षत्रिय ภาษาไทย ที่นี่ " +
		"זהו הטור הראשון והוא נמשך על פני כמה שורות עד שהוא עובר אל הטור השני שנמצא בצד שמאל ומסתיים כאן בסוף Above the footer Footer"
	if got := printed(t, "columns.chromium.pdf"); strings.ReplaceAll(got, "\n", " ") != want {
		t.Errorf("got %s", got)
	}
}

func TestStruckTextLinksAndSignsInAPDF(t *testing.T) {
	const want = `Price ~~500~~ 400, ~~was much more~~ today. See our terms (https://example.com/z_(1)) or example.com.
It has 10^3 or 10^-12 parts, costs 25^1, is 101_2 and 4 17 of CO2, and 2^n on the 2nd.
המחיר ~~500 שקלים~~ 400 לפי תנאי השימוש (https://example.com/he) שלנו
אם גיל < 18 או ציון ≥ 90 וגם a < b אז מותר
إذا كان العمر > 18 والوزن < 90 فقط
So 3 < 4 and 5 > 2.
Plan | SSO | Audit | SLA
Free
Pro | x |  |
Max |  |  | x`
	for _, program := range []string{"chromium", "libreoffice"} {
		if got := printed(t, "marks."+program+".pdf"); got != want {
			t.Errorf("%s: got %s", program, got)
		}
	}
}

func TestPrintedCheckBoxesAndAnEnglishTableAmongHebrew(t *testing.T) {
	want := []string{
		"Smoker? ☑ Yes ☐ No", "Size: ○ S ◉ M ○ L", "Fixed: ☐ A ☑ B", "☐ Sign me up", "✓ Included", "Disc", "Circle", "Square", "Sales", "Costs",
		"Task | Mon | Tue", "Sweep | ☐ | ☑\fשלום רב, מצורפת טבלת המחירים של הספק לשנה הבאה.",
		"Item | Old | New", "Pen | 5 | 7", "12 |  | 9", "נא לאשר עד סוף השבוע.", "שם | סכום", "Dan | 5",
	}
	if got := printed(t, "boxes.chromium.pdf"); got != strings.Join(want, "\n") {
		t.Errorf("got %s", got)
	}
}

func TestAPDFWithAnEmptyPasswordOpens(t *testing.T) {
	if got := printed(t, "empty-password.pdf"); got != "Total: 42" {
		t.Errorf("got %q", got)
	}
}

func TestAPDFIsFoundBehindJunk(t *testing.T) {
	file := pdftest.New(pdftest.Text("Total: 42"))
	if got := readPDF(t, append([]byte(strings.Repeat("Warning: headers were sent\n", 100)), file...)); got.Text != "Total: 42" {
		t.Errorf("got %.100q", got.Text)
	}
	const mention = "A PDF starts with %PDF-1.7 and so on."
	if got := readPDF(t, []byte(mention)); got.Text != mention {
		t.Errorf("got %q", got.Text)
	}
}

func TestAPDFsNotesNameWhatWasLeftOut(t *testing.T) {
	words := pdftest.Text(slices.Repeat([]string{"Some words are here."}, 8)...)
	got := readPDF(t, pdftest.New(pdftest.Text("one"), "", pdftest.Scan, pdftest.Scan+pdftest.Text("4"), "q .3 0 0 .3 0 0 cm "+pdftest.Scan+"Q "+words))
	if pages := strings.Split(got.Text, "\f"); len(pages) != 5 || !slices.Equal(pages[:4], []string{"one", "", "", "4"}) {
		t.Errorf("the text is %q", got.Text)
	}
	if len(got.Notes) != 2 || !strings.HasPrefix(got.Notes[0], "the scanned content of pages 3-4 was not read") || got.Notes[1] != "the pictures on page 5 were not read" {
		t.Errorf("the notes are %q", got.Notes)
	}
}

// BenchmarkPDF reads pages of 45 lines, with about 3,000 characters.
func BenchmarkPDF(b *testing.B) {
	for _, count := range []int{30, 300} {
		b.Run(fmt.Sprint(count, " pages"), func(b *testing.B) {
			pages := make([]string, count)
			for i := range pages {
				pages[i] = pdftest.Text(slices.Repeat([]string{fmt.Sprintf("On page %03d the committee agreed that the bridge should be built soon.", i)}, 45)...)
			}
			data := pdftest.New(pages...)
			readPDF(b, pdftest.New("")) // compiles PDFium
			b.ReportAllocs()
			for b.Loop() {
				if got := strings.Count(readPDF(b, data).Text, "committee"); got != 45*count {
					b.Fatalf("it read %d lines", got)
				}
			}
		})
	}
}
