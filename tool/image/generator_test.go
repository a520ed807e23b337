package image

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

func inline(data []byte) string {
	return `{"created":1,"data":[{"b64_json":"` + base64.StdEncoding.EncodeToString(data) + `"}]}`
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func newGenerator(t *testing.T, config GeneratorConfig) *troupe.Utility {
	t.Helper()
	utility, err := NewGenerator(config)
	if err != nil {
		t.Fatal(err)
	}
	return utility
}

func draw(t *testing.T, config GeneratorConfig) troupe.Result {
	t.Helper()
	return newGenerator(t, config).Tools[0].Invoke(t.Context(), `{"image_description":"../A \"red\" fox"}`, nil)
}

func TestTheImageIsAPart(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got := fmt.Sprintln(r.Method, r.URL, r.Header.Get("Authorization"), r.Header.Get("Content-Type"), string(body))
		if want := `POST /v1/images/generations?v=1 Bearer k application/json {"model":"m","prompt":"../A \"red\" fox","n":1,"size":"8x8","quality":"low"}` + "\n"; got != want || r.Header.Get("Idempotency-Key") == "" {
			t.Errorf("received %s%v", got, r.Header)
		}
		fmt.Fprint(w, inline(square(8)))
	})
	got := draw(t, GeneratorConfig{BaseAddress: address + "/v1/?v=1", APIKey: "k", Model: "m", Size: "8x8", Quality: "low"})
	if len(got.Parts) != 1 {
		t.Fatalf("got %+v", got)
	}
	part := got.Parts[0]
	if !bytes.Equal(part.Data, square(8)) || part.MediaType != "image/png" || !regexp.MustCompile(`^a-red-fox-\w{8}\.png$`).MatchString(part.Name) {
		t.Errorf("got %+v", part)
	}
	want(t, got, false, part.Name)
}

func TestATextOnlyAgentDrawsAndThenLooks(t *testing.T) {
	generator := newGenerator(t, GeneratorConfig{BaseAddress: serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, inline(square(1))) })})
	reader, err := NewReader(ReaderConfig{Model: seer()})
	if err != nil {
		t.Fatal(err)
	}
	for _, utilities := range [][]*troupe.Utility{{generator}, {generator, reader}} {
		model := modeltest.New(modeltest.Call("generate_image", `{"image_description":"fox"}`), modeltest.Call("read_image", `{"user_request":"?"}`), modeltest.Say("Done."))
		if _, err := troupe.Ask[string](t.Context(), troupe.NewRunner(&troupe.Assistant{Model: model, Utilities: utilities}), "c", troupe.User("Draw.")); err != nil {
			t.Fatal(err)
		}
		wantNoImages(t, model)
		if seen := model.Requests()[2].Messages[4].Text; strings.HasPrefix(seen, "saw [fox-") != (len(utilities) == 2) {
			t.Errorf("with %d utilities: %s", len(utilities), seen)
		}
	}
}

func TestRepliesOfEveryShape(t *testing.T) {
	var reached atomic.Int32
	private := serve(t, func(http.ResponseWriter, *http.Request) { reached.Add(1) })
	for _, test := range []struct {
		status      int
		reply, want string
		failed      bool
	}{
		{200, `{"data":[{"url":"/made.png","revised_prompt":"A vixen"}]}`, "A vixen", false},
		{200, strings.Replace(inline(square(1)), `":"`, `":"data:image/png;base64,`, 1), "is ready", false},
		{200, `{"data":[{"url":"` + private + `"}]}`, "address blocked", true},
		{200, `{"data":[]}`, "holds none", true},
		{200, `{"data":[{"b64_json":"?"}]}`, "not base64", true},
		{200, inline([]byte("<svg/>")), "not a PNG", true},
		{200, inline([]byte(bomb)), "64 million", true},
		{200, "<html>Welcome</html>", "check the address", true},
		{200, strings.Repeat(" ", maxReplyBytes+1), "limit of 28 MiB", true},
		{401, `{"error":{"message":"Wrong key sk-secret."}}`, "HTTP 401 Unauthorized: Wrong key [key].", true},
		{500, `{"error":"out of memory"}`, "out of memory", true},
	} {
		var orders atomic.Int32
		address := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet && r.Header.Get("Authorization") == "" {
				_, _ = w.Write(square(1))
				return
			}
			orders.Add(1)
			w.WriteHeader(test.status)
			fmt.Fprint(w, test.reply)
		})
		got := draw(t, GeneratorConfig{BaseAddress: address, APIKey: "sk-secret"})
		if want(t, got, test.failed, test.want); orders.Load() != 1 || (got.Parts == nil) != test.failed {
			t.Errorf("%s: %d orders and %d parts", test.want, orders.Load(), len(got.Parts))
		}
	}
	if reached.Load() != 0 {
		t.Error("the private server was reached")
	}
}

func TestASilentServerMeetsTheTimeout(t *testing.T) {
	address := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	want(t, draw(t, GeneratorConfig{BaseAddress: address, Timeout: 20 * time.Millisecond}), true, "within 20ms")
}

func TestTheEnvironmentsKeyStaysWithItsServer(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, fmt.Sprint("has key: ", r.Header.Get("Authorization") == "Bearer sk-env"), http.StatusTeapot)
	}
	t.Setenv("OPENAI_API_KEY", "sk-env")
	t.Setenv("OPENAI_BASE_URL", serve(t, echo))
	want(t, draw(t, GeneratorConfig{}), true, "has key: true")
	want(t, draw(t, GeneratorConfig{BaseAddress: serve(t, echo)}), true, "has key: false")
}

func TestGeneratorSettings(t *testing.T) {
	for setting, config := range map[string]GeneratorConfig{
		"baseAddress:": {BaseAddress: "localhost:8080"}, "apiKey:": {APIKey: "a\nb"}, "timeout:": {Timeout: -1}, "allowHosts": {AllowHosts: []string{"a b"}},
	} {
		if _, err := NewGenerator(config); err == nil || !strings.HasPrefix(err.Error(), setting) {
			t.Errorf("%s got %v", setting, err)
		}
	}
	access := newGenerator(t, GeneratorConfig{BaseAddress: "http://ann:secret@images.test/v1?key=secret"}).Access
	if access[0] != "connects to http://images.test/v1/images/generations" || strings.Contains(fmt.Sprint(access), "secret") {
		t.Errorf("the access is %q", access)
	}
}

func TestADefaultModelThatIsNotFoundIsOwnedUpTo(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		order, _ := io.ReadAll(r.Body)
		http.Error(w, fmt.Sprintf(`{"error":{"message":%q}}`, "No such model in "+string(order)), http.StatusNotFound)
	})
	want(t, draw(t, GeneratorConfig{BaseAddress: address}), true, "troupe chose")
	if got := draw(t, GeneratorConfig{BaseAddress: address, Model: "mine"}); strings.Contains(got.Text, "troupe chose") {
		t.Error(got.Text)
	}
}

func TestAnAddressForChatAlsoServesImages(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "k")
	t.Setenv("OPENAI_PROJECT_ID", "p")
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/images/generations" && r.Header.Get("Authorization") == "Bearer k" && r.Header.Get("OpenAI-Project") == "p" {
			fmt.Fprint(w, inline(square(1)))
		}
	})
	for _, end := range []string{"/v1/responses", "/v1/chat/completions/"} {
		t.Setenv("OPENAI_BASE_URL", address+end)
		want(t, draw(t, GeneratorConfig{}), false, "is ready")
	}
}
