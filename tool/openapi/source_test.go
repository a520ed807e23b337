package openapi_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/troupe/troupe/tool/openapi"
)

const oneOperation = "openapi: 3.0.3\npaths: {/p: {get: {operationId: op}}}\n"

// site serves files by path, and answers anything else with nothing.
func site(t *testing.T, files map[string]string) *server {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		if target, ok := strings.CutPrefix(files[r.URL.Path], "-> "); ok {
			http.Redirect(w, r, target, http.StatusFound)
			return
		}
		fmt.Fprint(w, files[r.URL.Path])
	})
}

func savedForms(text string) []string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	forms := []string{text, crlf, "\ufeff" + crlf + "\r\n\r\n", strings.ReplaceAll(text, "\n", "\r")}
	for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
		var data []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + crlf)) {
			data = order.AppendUint16(data, unit)
		}
		forms = append(forms, string(data))
	}
	return forms
}

func TestShortcutsAsPeopleSaveThem(t *testing.T) {
	s := site(t, map[string]string{"/my api.yaml": oneOperation})
	address := s.URL + "/my%20api.yaml?a=b;c&d=e"
	forms := []string{"[InternetShortcut]\r\nIconFile=C:\\Ren\xe9\\a.ico\r\nURL=" + address + "\r\n\x00"}
	for _, text := range []string{
		"@", "\n  @ \t\n", `"@"`, "<@>", "“@”", "\u200b@\u00a0\x1a", "URL=@", "url: @", "@#/pets", "# Pets\n; old\n// " + s.URL + "/old\n@ # new", "Pets API\n@\n@",
		"[InternetShortcut]\nURL=@\n", "[internetshortcut]\nIconFile=" + s.URL + "/icon\n url = \"@\"\nIconIndex=0",
		"[{000214A0-0000-0000-C000-000000000046}]\nProp3=19,11\n[DEFAULT]\nBASEURL=" + s.URL + "\n[InternetShortcut]\nIDList=\nURL=@\n[InternetShortcut.W]\nURL=" + s.URL + "/+AOk-",
		"[Desktop Entry]\nName=example.com\nType=Link\nURL[$e]=@",
		strings.Replace(address, "http", "HTTP", 1), strings.TrimPrefix(address, "http://"), strings.Replace(address, "%20", " ", 1),
	} {
		forms = append(forms, savedForms(strings.ReplaceAll(text, "@", address))...)
	}
	dir := t.TempDir()
	for _, text := range forms {
		utility, err := openapi.Load(t.Context(), write(t, dir, "Pets.URL", text), openapi.Config{})
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		equal(t, utility.Tools[0].Name+" "+s.take()[0].RequestURI, "Pets_op /my%20api.yaml?a=b;c&d=e")
	}
}

func TestManifestsAsPeopleSaveThem(t *testing.T) {
	dir := t.TempDir()
	document := write(t, dir, "my api.yaml", oneOperation)
	forms := []string{"{\"description_for_model\": \"Caf\xe9\", \"api\": {\"url\": \"my api.yaml\"}}"}
	for _, text := range []string{
		"// Pets\n{\n \"Description_For_Model\": \"Café\", /* */\n \"API\": {\"Type\": \"OpenAPI\", \"URL\": \" my api.yaml \",},\n}",
		"{descriptionForModel: 'Café', api: {url: 'my api.yaml'}, auth: null}",
		"# Pets\n{\"description_for_model\": \"Café\", \"api\": \"my api.yaml\"}",
		"```json\n{\"description_for_model\": \"Café\", \"api\": \"my api.yaml\"}\n```\n",
		"description_for_model: Café\napi:\n  url: my api.yaml\n",
	} {
		forms = append(forms, savedForms(text)...)
	}
	for _, address := range []string{"./my%20api.yaml", `.\my api.yaml`, "file:///./my api.yaml", "file://" + filepath.ToSlash(document), document, "/.well-known/my api.yaml", "PLUGIN_HOSTNAME/my api.yaml"} {
		forms = append(forms, fmt.Sprintf(`{"description_for_model":"Café","api":{"url":%q}}`, address))
	}
	for _, text := range forms {
		a := load(t, write(t, dir, "plugin.json", text), openapi.Config{}, nil)
		prompt, _ := a.Prompt(t.Context(), nil)
		equal(t, a.names()+" "+prompt, "op Café")
	}
}

func TestPluginByAddress(t *testing.T) {
	s := site(t, map[string]string{
		"/.well-known/ai-plugin.json": `{"name_for_model":"Todo","description_for_human":"Lists.","api":{"url":"../doc"}}`,
		"/doc":                        "-> /v2/openapi.yaml",
		"/v2/openapi.yaml":            "openapi: 3.0.3\nservers: [url: api]\npaths: {/p: {$ref: p.yaml}}",
		"/v2/p.yaml":                  "get: {operationId: op}",
	})
	for _, address := range []string{s.URL, s.URL + "/.well-known/ai-plugin.json"} {
		utility, err := openapi.Load(t.Context(), address, openapi.Config{Token: "t"})
		if err != nil {
			t.Fatal(err)
		}
		equal(t, utility.Description+" "+utility.Tools[0].Name, "Lists. todo_op")
		equal(t, strings.Join(utility.Access, "\n"), "downloads "+s.URL+"/doc\nconnects to "+s.URL+"/v2/api")
		for _, r := range s.take() {
			equal(t, secretsOf(r), "")
		}
		utility.Tools[0].Invoke(t.Context(), "{}", nil)
		r := s.take()[0]
		equal(t, r.RequestURI+" "+secretsOf(r), "/v2/api/p Bearer t")
	}
	load(t, s.URL+"/v2/openapi.yaml", openapi.Config{BaseAddress: s.URL + "/api", Token: "t"}, s)
	equal(t, secretsOf(s.take()[0]), "Bearer t")
}

func TestADocumentBesideItsManifest(t *testing.T) {
	s := site(t, map[string]string{"/openapi.yaml": oneOperation})
	dir := t.TempDir()
	manifest := write(t, dir, "plugin.json", `{"api":{"url":"`+s.URL+`/openapi.yaml"}}`)
	for server, want := range map[string]string{s.URL: "saved", serve(t, nil).URL: "op"} {
		write(t, dir, "openapi.yaml", "openapi: 3.0.3\nservers: [url: '"+server+"']\npaths: {/p: {get: {operationId: saved}}}")
		equal(t, load(t, manifest, openapi.Config{}, s).names(), want)
	}
}

func TestServers(t *testing.T) {
	s := serve(t, nil)
	host := strings.TrimPrefix(s.URL, "http://")
	for head, want := range map[string]string{
		"servers: [url: '" + s.URL + "/v1/']":                                                                       "/v1/p",
		"servers: [url: /relative, url: '" + host + "/v1?a=b']":                                                     "/v1/p?a=b",
		"servers: [{url: '{s}://{host}/{v}', variables: {s: {enum: [http]}, host: {default: h}, v: {default: 2}}}]": "/2/p",
		"swagger: 2.0\nschemes: [http]\nhost: " + host + "\nbasePath: api/":                                         "/api/p",
	} {
		a := load(t, writeDocument(t, head+"\npaths: {/p: {get: {operationId: op}}}"), openapi.Config{ServerVariables: map[string]string{"host": host}}, s)
		equal(t, a.call("op", "{}").RequestURI, want)
	}
	a := load(t, writeDocument(t, oneOperation), openapi.Config{}, s)
	contains(t, a.warnings, "set baseAddress")
	a.refuses("op", "{}", "set baseAddress")
}

func TestAddressesInADownloadAreGuarded(t *testing.T) {
	private := site(t, map[string]string{"/openapi.yaml": oneOperation, "/s.yaml": "{description: secret}"})
	local := filepath.ToSlash(write(t, t.TempDir(), "s.yaml", "{description: secret}"))
	s := site(t, map[string]string{
		"/manifest": `{"api":{"url":"` + private.URL + `/openapi.yaml"}}`,
		"/to-file":  `{"api":{"url":"file://` + local + `"}}`,
		"/redirect": "-> " + private.URL + "/openapi.yaml",
		"/server":   oneOperation + "servers: [url: '" + private.URL + "']",
		"/token":    strings.Replace(secured, "/token", private.URL, 1),
		"/refs": fmt.Sprintf("openapi: 3.0.3\npaths: {/p: {get: {operationId: op, parameters: [{name: a, in: query, schema: {$ref: %q}}, {name: b, in: query, schema: {$ref: %q}}, {name: c, in: query, schema: {$ref: %q}}]}}}",
			private.URL+"/s.yaml", "file://"+local, local),
	})
	for path, want := range map[string]string{"/manifest": "address blocked", "/redirect": "address blocked", "/to-file": "no address that starts with"} {
		_, err := openapi.Load(t.Context(), s.URL+path, openapi.Config{})
		contains(t, fmt.Sprint(err), want)
	}
	load(t, s.URL+"/server", openapi.Config{}, private).refuses("op", "{}", "address blocked")
	load(t, s.URL+"/server", openapi.Config{Token: "t"}, private).refuses("op", "{}", "only a download names; set baseAddress")
	load(t, s.URL+"/token", openapi.Config{ClientID: "id"}, private).refuses("oauth", "{}", "only a download names; set tokenAddress")
	equal(t, strings.Contains(load(t, s.URL+"/refs", openapi.Config{}, s).schema("op"), "secret"), false)
	equal(t, len(private.take()), 0)

	allowed := openapi.Config{AllowHosts: []string{strings.TrimPrefix(private.URL, "http://")}, Token: "t"}
	equal(t, secretsOf(load(t, s.URL+"/server", allowed, private).call("op", "{}")), "Bearer t")
	equal(t, load(t, s.URL+"/manifest", allowed, private).names(), "op")
}

func TestCache(t *testing.T) {
	var answer atomic.Pointer[http.HandlerFunc]
	set := func(handler http.HandlerFunc) { answer.Store(&handler) }
	version := func(name string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("ETag", `"`+name+`"`)
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(strings.Replace(oneOperation, "op}", name+"}", 1)))
		}
	}
	s := serve(t, func(w http.ResponseWriter, r *http.Request) { (*answer.Load())(w, r) })
	config := openapi.Config{BaseAddress: s.URL, CacheDir: filepath.Join(t.TempDir(), "new")}
	expect := func(name, warning string) {
		t.Helper()
		a := load(t, s.URL+"/doc?key=secret", config, s)
		contains(t, a.warnings, warning)
		equal(t, fmt.Sprint(a.names(), a.warnings == "", strings.Contains(a.warnings, "secret")), fmt.Sprint(name, warning == "", false))
	}
	set(version("first"))
	expect("first", "")
	expect("first", "")
	equal(t, s.take()[1].Header.Get("If-None-Match"), `"first"`)
	set(version("second"))
	expect("second", "")
	for _, page := range []string{"<html>Sign in</html>", `{"error":"busy"}`, ""} {
		set(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page) })
		expect("second", "an earlier copy is used")
	}

	// A server that is too slow for this load still refreshes the copy for the next.
	release := make(chan struct{})
	set(func(w http.ResponseWriter, r *http.Request) { <-release; version("third")(w, r) })
	expect("second", "did not answer within 1s")
	close(release)
	copies, _ := filepath.Glob(filepath.Join(config.CacheDir, "openapi-*"))
	var data []byte
	for deadline := time.Now().Add(time.Minute); !strings.Contains(string(data), "third") && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		data, _ = os.ReadFile(copies[0])
	}
	set(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	expect("third", "an earlier copy is used")

	write(t, filepath.Dir(copies[0]), filepath.Base(copies[0]), string(data[:len(data)-1]))
	_, err := openapi.Load(t.Context(), s.URL+"/doc?key=secret", config)
	contains(t, fmt.Sprint(err), s.URL+"/doc: cannot download it")
}

func TestAnOldCopyDoesNotWaitForItsMissingParts(t *testing.T) {
	var down atomic.Bool
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case down.Load():
			<-r.Context().Done()
		case r.URL.Path == "/doc":
			fmt.Fprint(w, "openapi: 3.0.3\npaths: {/p: {$ref: p}, /q: {$ref: gone}}")
		case r.URL.Path == "/p":
			fmt.Fprint(w, "get: {operationId: op}")
		}
	})
	config := openapi.Config{CacheDir: t.TempDir(), Timeout: time.Hour}
	load(t, s.URL+"/doc", config, s)
	down.Store(true)
	equal(t, load(t, s.URL+"/doc", config, s).names(), "op")
}

func TestLoadEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := serve(t, func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() })
	_, err := openapi.Load(ctx, s.URL+"/doc", openapi.Config{})
	equal(t, errors.Is(err, context.Canceled), true)
}

func TestDocumentsInSeveralFiles(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "openapi.yaml", "openapi: 3.0.3\npaths:\n  /p: {$ref: parts/p.yaml}\n  /q: {$ref: later.yaml}")
	write(t, dir, "parts/p.yaml", "get: {operationId: op, parameters: [$ref: '../common.json#/id']}")
	write(t, dir, "common.json", `{"id":{"name":"id","in":"query","schema":{"$ref":"#/Id"}},"Id":{"type":"integer"}}`)
	var files []string
	a := load(t, write(t, dir, "plugin.json", `{"api":{"url":"openapi.yaml"}}`), openapi.Config{OnFile: func(path string) { files = append(files, filepath.Base(path)) }}, nil)
	contains(t, a.schema("op"), `"id":{"type":"integer"}`)
	contains(t, a.warnings, "openapi.yaml:4: /q: a path is left out", "later.yaml: cannot read the file")
	equal(t, strings.Join(files, " "), "plugin.json openapi.yaml p.yaml later.yaml common.json")
}

func TestErrorsSayWhereAndWhatToDo(t *testing.T) {
	s := serve(t, http.NotFound)
	dir := t.TempDir()
	for _, c := range [][3]string{
		{"a.json", "", "a.json: it is empty"},
		{"a.json", "{\n\"openapi\": \"3\"\n\"paths\": {}}", "a.json:3: invalid JSON"},
		{"a.yaml", "openapi: 3\npaths:\n\t/p: {}", "a.yaml:3: invalid YAML"},
		{"a.json", "<!doctype html>", "it is a web page"},
		{"a.json", `{"name":"x"}`, "neither an OpenAPI document"},
		{"a.json", "{\"api\": {\n\"type\": \"grpc\"}}", `a.json:2: the API's type is "grpc"`},
		{"a.json", `{"name_for_model": "x"}`, "names no document"},
		{"a.json", "{\"api\": {\n\n\"url\": \"gone.yaml\"}}", "a.json:3: " + filepath.Join(dir, "gone.yaml") + ": cannot read"},
		{"a.json", `{"api": {"url": "a.json"}}`, "not an OpenAPI document"},
		{"a.yaml", "openapi: 3\npaths:\n /p:\n  get: {parameters: [$ref: '#/x']}", `a.yaml:4: GET /p is left out: the reference "#/x" leads nowhere`},
		{"a.url", "[InternetShortcut]\nIconIndex=0", "a.url: the file holds no address"},
		{"a.url", s.URL + "/a\n" + s.URL + "/b", "a.url:2: this is a second address"},
		{"a.url", "\n" + strings.Replace(s.URL, "//", "//ann:secret@", 1) + "/a?key=secret", "a.url:2: " + s.URL + "/a: cannot download it: HTTP 404"},
	} {
		_, err := openapi.Load(t.Context(), write(t, dir, c[0], c[1]), openapi.Config{})
		contains(t, fmt.Sprint(err), c[2])
	}
	for setting, config := range map[string]openapi.Config{
		"baseAddress": {BaseAddress: "secret"}, "token": {Token: "secret\nb"}, "clientId": {ClientSecret: "secret"},
		"tokenAddress": {ClientID: "id", TokenAddress: "secret"}, "username": {Username: "a:secret"}, "allowHosts": {AllowHosts: []string{"a b"}},
	} {
		_, err := openapi.Load(t.Context(), writeDocument(t, oneOperation), config)
		if text := fmt.Sprint(err); !strings.HasPrefix(text, setting+": ") || strings.Contains(text, "secret") {
			t.Errorf("%s gave %v", setting, err)
		}
	}
}
