package image

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func square(side int) []byte {
	var out bytes.Buffer
	_ = png.Encode(&out, image.NewGray(image.Rect(0, 0, side, side)))
	return out.Bytes()
}

// bomb is the header of a GIF with four billion pixels.
const bomb = "GIF89a\xff\xff\xff\xff\x00\x00\x00"

func want(t *testing.T, got troupe.Result, failed bool, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if got.Error != failed || !strings.Contains(got.Text, text) {
			t.Errorf("got error %v with %q; want %v with %q", got.Error, got.Text, failed, text)
		}
	}
}

// seer answers with the names of the images that it was given.
func seer() *modeltest.Model {
	return modeltest.Func(func(request *troupe.Request) modeltest.Reply {
		var names []string
		for _, part := range request.Messages[0].Parts {
			if part.IsImage() && part.URL == "" && http.DetectContentType(part.Data) == part.MediaType {
				names = append(names, part.Name)
			}
		}
		return modeltest.Say(fmt.Sprint("saw ", names))
	})
}

func look(t *testing.T, config ReaderConfig, sources string, files ...troupe.Part) troupe.Result {
	t.Helper()
	if config.Model == nil {
		config.Model = seer()
	}
	utility, err := NewReader(config)
	if err != nil {
		t.Fatal(err)
	}
	return utility.Tools[0].Invoke(t.Context(), `{"user_request":"What?","image_urls":[`+sources+`]}`, nil, files...)
}

func wantNoImages(t *testing.T, model *modeltest.Model) {
	t.Helper()
	for _, request := range model.Requests() {
		for _, message := range request.Messages {
			for _, part := range message.Parts {
				if part.MediaType != "" || part.Data != nil {
					t.Errorf("the agent's model was sent %s", part.Name)
				}
			}
		}
	}
}

func TestATextOnlyAgentAsksTheVisionModel(t *testing.T) {
	vision := seer()
	utility, err := NewReader(ReaderConfig{Model: vision})
	if err != nil {
		t.Fatal(err)
	}
	model := modeltest.New(modeltest.Say("Got it."), modeltest.Call("read_image", `{"user_request":"Which breed?"}`), modeltest.Say("A tabby."))
	runner := troupe.NewRunner(&troupe.Assistant{Model: model, Instruction: troupe.Text("Sell pizza."), Utilities: []*troupe.Utility{utility}})
	for _, message := range []troupe.Message{troupe.User("Look.", troupe.File("cat.png", square(1))), troupe.User("And?")} {
		if _, err := troupe.Ask[string](t.Context(), runner, "c", message); err != nil {
			t.Fatal(err)
		}
	}
	wantNoImages(t, model)
	if messages := model.Requests()[2].Messages; !strings.Contains(messages[0].Parts[0].Text, `"cat.png"`) || messages[4].Text != "saw [cat.png]" {
		t.Errorf("the agent's model was sent %+v", messages)
	}
	if asked := vision.Requests()[0]; asked.Messages[0].Text != "Which breed?" || strings.Contains(asked.System(), "pizza") {
		t.Errorf("the vision model was sent %+v", asked)
	}
}

func TestChoosingImages(t *testing.T) {
	var files []troupe.Part
	for n := 1; n <= 12; n++ {
		files = append(files, troupe.File(fmt.Sprint(n, ".png"), square(n)))
	}
	none := ReaderConfig{}
	want(t, look(t, none, ``, files...), false, "saw [3.png 4.png 5.png", "12.png]", `Left out "1.png", "2.png"`)
	want(t, look(t, none, `"2.PNG", "", "1"`, files...), false, "saw [2.png 1.png]")
	want(t, look(t, none, `"cow.png"`, files[0]), true, `there is "1.png"`)
	want(t, look(t, none, `"file:///tmp/cow.png"`), true, "no image is attached", "https://")
	want(t, look(t, none, ``), true, "no image is attached")
	want(t, look(t, none, strings.Repeat(`"1",`, 10)+`"1"`, files...), true, "the limit is 10")

	bad := troupe.File("bomb.gif", []byte(bomb))
	want(t, look(t, none, ``, files[0], bad), false, "saw [1.png]", "Left out bomb.gif: it has 65535 by 65535 pixels")
	want(t, look(t, none, ``, bad), true, "the limit is 64 million")
	large := func(name, start string) troupe.Part {
		return troupe.File(name, append([]byte(start), make([]byte, 17<<20)...))
	}
	const dot = "GIF89a\x01\x00\x01\x00\x00\x00\x00"
	want(t, look(t, none, ``, large("old.gif", dot), large("new.gif", dot)), false, "saw [new.gif]", "32 MiB together")
	scalable := string(square(1))
	want(t, look(t, none, ``, large("old.png", scalable), large("new.png", scalable)), false, "saw [old.png new.png]")
}

func TestURLsAreDownloadedBehindTheGuard(t *testing.T) {
	var reached atomic.Int32
	private := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer private.Close()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, private.URL, http.StatusFound)
		case "/page":
			fmt.Fprint(w, "<html>Sign in</html>")
		case "/endless":
			for data := square(1); ; data = make([]byte, 1<<20) {
				if _, err := w.Write(data); err != nil {
					return
				}
			}
		default:
			w.Header().Set("Content-Type", "image/jpeg")
			_, _ = w.Write(square(1))
		}
	}))
	defer site.Close()
	config := ReaderConfig{AllowHosts: []string{site.URL}}
	quoted := func(address string) string { return `"` + address + `"` }

	want(t, look(t, config, quoted(site.URL+"/a"), troupe.File("mine.png", square(2))), false, "saw [mine.png "+site.URL+"/a]")
	want(t, look(t, config, quoted("data:image/png;base64,"+base64.StdEncoding.EncodeToString(square(1)))), false, "saw [data:")
	want(t, look(t, config, quoted(site.URL+"/page")), true, "not a PNG")
	want(t, look(t, config, quoted(site.URL+"/endless")), true, "limit of 20 MiB")
	want(t, look(t, config, quoted(private.URL)), true, "address blocked")
	want(t, look(t, config, quoted(site.URL+"/away")), true, "address blocked")
	want(t, look(t, config, ``, troupe.Part{MediaType: "image/png", URL: private.URL}), true, "address blocked")
	if reached.Load() != 0 {
		t.Error("the private server was reached")
	}
}

func TestADownloadedPictureIsScaledLikeAnAttachedOne(t *testing.T) {
	model := seer()
	want(t, look(t, ReaderConfig{Model: model}, `"data:image/png;base64,`+base64.StdEncoding.EncodeToString(square(2100))+`"`), false, "saw [data:")
	if header, err := png.DecodeConfig(bytes.NewReader(model.Requests()[0].Messages[0].Parts[1].Data)); header.Width != 2000 {
		t.Errorf("the picture is %d wide, %v", header.Width, err)
	}
}

func TestFaultsOfTheVisionModel(t *testing.T) {
	ask := func(reply modeltest.Reply) troupe.Result {
		return look(t, ReaderConfig{Model: modeltest.New(reply)}, ``, troupe.File("a.png", square(1)))
	}
	want(t, ask(modeltest.Reply{Err: errors.New("no credit")}), true, "vision model failed: no credit")
	want(t, ask(modeltest.Say(" ")), true, "no answer")
	want(t, ask(modeltest.Reply{Chunks: []troupe.Chunk{{Finish: troupe.FinishFiltered}}}), true, "refused")
	want(t, ask(modeltest.Reply{Chunks: []troupe.Chunk{{Text: "A c", Finish: troupe.FinishLength}}}), false, "A c\n", "cut off")
	if _, err := NewReader(ReaderConfig{}); err == nil || !strings.HasPrefix(err.Error(), "model:") {
		t.Errorf("with no model: %v", err)
	}
}

func TestIdentify(t *testing.T) {
	var photo, drawing bytes.Buffer
	dot := image.NewGray(image.Rect(0, 0, 1, 1))
	if err := errors.Join(jpeg.Encode(&photo, dot, nil), gif.Encode(&drawing, dot, nil)); err != nil {
		t.Fatal(err)
	}
	for data, want := range map[string]string{
		string(square(1)): "image/png", photo.String(): "image/jpeg", drawing.String(): "image/gif",
		"RIFF\x12\x00\x00\x00WEBPVP8L\x05\x00\x00\x00\x2f\x00\x00\x00\x00\x00": "image/webp",
		string(square(1)[:12]): "", bomb: "", "<svg/>": "", "": "",
	} {
		if got, err := identify([]byte(data)); got != want || (err == nil) != (want != "") {
			t.Errorf("%.12q: got %q, %v", data, got, err)
		}
	}
}
