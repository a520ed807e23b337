package document_test

import (
	"encoding/base64"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/document"
)

func multipart(kind string, parts ...string) string {
	return "Content-Type: multipart/" + kind + "; boundary=" + kind + "\n\n--" + kind + "\n" + strings.Join(parts, "\n--"+kind+"\n") + "\n--" + kind + "--\n"
}

func attachment(kind, name string, data []byte) string {
	return "Content-Type: " + kind + "\nContent-Disposition: attachment; filename=\"" + name + "\"\nContent-Transfer-Encoding: BASE64\n\n" + base64.StdEncoding.EncodeToString(data)
}

var email = "From: =?koi8-r?b?4c7O?= <ann@example.com>\nReceived: by a server\nSubject: =?utf-8?q?Gr=C3=BC=C3=9Fe?=\nMIME-Version: 1.0\n" + multipart("mixed",
	multipart("alternative", "\nSee the HTML.", "Content-Type: text/html; charset=iso-8859-15\nContent-Transfer-Encoding: quoted-printable\n\n<p>Pay 5=\n00 =A4"),
	attachment("application/octet-stream", "=?utf-8?q?K=C3=A4se.docx?=", docx(paragraph("Terms")).zip()),
	attachment("text/csv", "a.csv", []byte("K\xe4se")),
	attachment("image/png", "logo.png", nil),
	attachment("application/gzip", "a.gz", []byte("\x1f\x8b\x08")),
	"Content-Type: message/rfc822\n\nSubject: Earlier\n\nHello",
)

func TestAnEmailIsReadWithItsAttachments(t *testing.T) {
	const want = "From: Анн <ann@example.com>\nSubject: Grüße\n\nPay 500 €\n\n# Attachment: Käse.docx\n\nTerms\n\n# Attachment: a.csv\n\nKäse\n\n" +
		"[picture: logo.png]\n\n# Attachment: a.gz\n\n[not read]\n\n# Attachment: message/rfc822\n\nSubject: Earlier\n\nHello"
	for name, data := range map[string]string{
		"cr.eml": strings.ReplaceAll(email, "\n", "\r"), "mixed.eml": strings.Replace(email, "\n", "\r\n", 9), "spaces.eml": strings.ReplaceAll(email, "==\n", "== \n"),
		"a.eml": email, "A.EML": "\ufeff" + strings.ReplaceAll(email, "\n", "\r\n"), "message": "From ann Mon\n" + email,
	} {
		check(t, troupe.File(name, []byte(data)), want, asShown, `"a.csv", it is not UTF-8`, `"a.gz" was not read, because it is an archive`, "1 picture")
	}
	check(t, troupe.File("export.doc", []byte("MIME-Version: 1.0\n"+multipart("related", "Content-Type: text/html\n\n<p>Hi", "Content-Type: text/css\n\np{}"))), "Hi", asShown)
	check(t, troupe.File("memo.txt", []byte("From: Ann\nRoom: 4\n\nHi")), "From: Ann\nRoom: 4\n\nHi")
}

func TestWhatIsMissingOfAnEmailIsNoted(t *testing.T) {
	check(t, troupe.File("cut.eml", []byte(strings.TrimSuffix(multipart("mixed", "\nHello"), "--mixed--\n"))), "Hello", "damaged")
	check(t, troupe.File("many.eml", []byte(multipart("mixed", strings.Split(strings.Repeat("\n,", 300)+"\nLast", ",")...))), "", "too many parts", "no text")
	check(t, troupe.File("deep.eml", []byte(strings.Repeat("Content-Type: message/rfc822\n\n", 1000))),
		strings.TrimSpace(strings.Repeat("# Attachment: message/rfc822\n\n", 17)), "inside each other")
	check(t, troupe.File("odd.eml", []byte("no headers\n\nSGk=")), "no headers\n\nSGk=", "not decoded")
	check(t, troupe.File("all.mbox", []byte("From ann")), "From ann", "mailbox")
}

func FuzzEmail(f *testing.F) {
	f.Add(email)
	f.Fuzz(func(t *testing.T, data string) {
		if got, _ := document.Read(t.Context(), troupe.File("a.eml", []byte(data))); !utf8.ValidString(got.Text) {
			t.Errorf("%q reads %q", data, got.Text)
		}
	})
}
