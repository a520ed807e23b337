package document_test

import (
	"bytes"
	"image/png"
	"os"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

// The test imports no decoder, since package document must link them.
func TestATIFFOrABMPIsConvertedAndLostPagesAreNamed(t *testing.T) {
	for name, notice := range map[string]string{"plain.bmp": "", "fax.tiff": `only the first of the 2 pages of "scan" was read`} {
		data, err := os.ReadFile("testdata/pictures/" + name)
		if err != nil {
			t.Fatal(err)
		}
		model := modeltest.New(modeltest.Say("Fine."))
		runner := troupe.NewRunner(&troupe.Assistant{Model: model})
		notices := ""
		for event, err := range runner.Send(t.Context(), "c", troupe.User("Look.", troupe.File("scan", data))) {
			if err != nil {
				t.Fatal(err)
			} else if event.Type == troupe.EventNotice {
				notices += event.Text
			}
		}
		parts := model.Requests()[0].Messages[0].Parts
		if _, err := png.Decode(bytes.NewReader(parts[0].Data)); err != nil || parts[0].MediaType != "image/png" {
			t.Errorf("%s went as %s: %v", name, parts[0].MediaType, err)
		}
		if (notices == "") != (notice == "") || !strings.Contains(notices, notice) || !strings.Contains(parts[len(parts)-1].Text, notice) {
			t.Errorf("%s: the sender got %q, and the model %q", name, notices, parts[len(parts)-1].Text)
		}
	}
}
