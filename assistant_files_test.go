package troupe_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/jpeg"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

// A blobCounter counts the bytes of the files that are read.
type blobCounter struct {
	troupe.Store
	read int
}

func (s *blobCounter) Blob(ctx context.Context, id, hash string) ([]byte, error) {
	data, err := s.Store.Blob(ctx, id, hash)
	s.read += len(data)
	return data, err
}

func newFilesRig(t *testing.T) (*rig, *blobCounter) {
	r := newRig(t)
	r.script(func(*troupe.Request) modeltest.Reply { return say("ok") })
	counter := &blobCounter{Store: r.store}
	r.store = counter
	return r, counter
}

func fileOf(name, mediaType string, mebibytes int) troupe.Part {
	return troupe.Part{Name: name, MediaType: mediaType, Data: append([]byte(name), make([]byte, mebibytes<<20-len(name))...)}
}

// filesIn names the files whose content a request has.
func filesIn(request *troupe.Request) (names string) {
	for _, message := range request.Messages {
		for _, part := range message.Parts {
			if part.Data != nil {
				names += part.Name
			}
		}
	}
	return names
}

func TestTheModelGetsAScaledPhotoAndTheStoreKeepsTheOriginal(t *testing.T) {
	var original bytes.Buffer
	_ = jpeg.Encode(&original, image.NewGray(image.Rect(0, 0, 4000, 100)), nil)
	r, counter := newFilesRig(t)
	r.send(troupe.User("Look.", troupe.File("wide.jpg", original.Bytes())))

	sent, stored := r.lastRequest().Messages[0].Parts[0], r.log()[0].Parts[0]
	config, _ := jpeg.DecodeConfig(bytes.NewReader(sent.Data))
	equal(t, []int{config.Width, config.Height, counter.read}, []int{2000, 50, stored.ScaledSize})
	kept, _ := r.store.Blob(t.Context(), "c", stored.Blob)
	equal(t, kept, original.Bytes())
}

func TestFilesThatTheModelWillNotGetAreNotLoaded(t *testing.T) {
	r, counter := newFilesRig(t)
	r.Utilities = []*troupe.Utility{{Name: "reader", Opens: func(p troupe.Part) bool { return p.MediaType == "application/pdf" }}}
	r.send(troupe.User("Look.", troupe.File("a.zip", []byte("PK\x03\x04")), fileOf("b", "application/octet-stream", 2),
		fileOf("c", "application/pdf", 1), troupe.File("d", []byte("text"))))
	equal(t, filesIn(r.lastRequest()), "d")
	equal(t, counter.read, len("text"))
	equal(t, r.lastRequest().Messages[0].Parts[0].Name, "a.zip")
}

// These have no scaled copy, like photos that were stored without one.
func TestOldFilesLeaveTheRequestSeveralAtATime(t *testing.T) {
	r, counter := newFilesRig(t)
	for i, want := range []string{"0", "01", "012", "0123", "34", "345", "3456", "67"} {
		counter.read = 0
		r.send(troupe.User("Look.", fileOf(fmt.Sprint(i), "image/jpeg", 4)))
		equal(t, filesIn(r.lastRequest()), want)
		equal(t, counter.read, len(want)*4<<20)
	}
	contains(t, r.lastRequest().Messages[0].Parts[0].Text, `"0" was left out`)
	notices := ofType(r.log(), troupe.EventNotice)
	equal(t, len(notices), 1)
	contains(t, notices[0].Text, "no longer gets the oldest files")
}

func TestATurnsOwnFilesStayUpToTheLimitOfOneFile(t *testing.T) {
	r, _ := newFilesRig(t)
	r.send(troupe.User("Read.", fileOf("a", "application/pdf", 15), fileOf("b", "application/pdf", 15)))
	r.ask("And?")
	equal(t, filesIn(r.lastRequest()), "ab")

	events := r.send(troupe.User("Read.", fileOf("c", "application/pdf", 15), fileOf("d", "application/pdf", 15), fileOf("e", "application/pdf", 15)))
	equal(t, filesIn(r.lastRequest()), "de")
	told := ofType(events, troupe.EventNotice)[0]
	contains(t, told.Text, `did not get "c", because`)
	equal(t, told.Lasting, true)
}

func TestARequestIsBoundedWhenTheWindowIsNotKnown(t *testing.T) {
	r, _ := newFilesRig(t)
	for range 5 {
		r.submit(troupe.User(strings.Repeat("x", 4<<20)))
	}
	r.resume()
	if size := len(strings.Join(dialogue(r.lastRequest()), "")); size > 13<<20 {
		t.Errorf("the request has %d bytes", size)
	}
}

func TestATextIsNotTakenForAPictureOrAFilm(t *testing.T) {
	for name, text := range map[string]string{"cars.csv": "BMW;K\xe4fer\n", "cars": "BMW", "main.ts": "let a = 1\n"} {
		contains(t, troupe.File(name, []byte(text)).MediaType, "text/")
	}
	equal(t, troupe.File("a", []byte("BM\x3a\x00\x00\x00")).MediaType, "image/bmp")
}
