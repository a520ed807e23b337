package openapi_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/goccy/go-yaml"

	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/toolname"
	"github.com/troupe/troupe/tool/openapi"
)

const sharedData = "../../../shared/data/openapi"

var documents = flag.String("documents", "", "a glob of more documents for TestRealDocuments")

func needSharedData(t *testing.T) {
	if _, err := os.Stat(sharedData); err != nil {
		t.Skip("no shared data")
	}
}

// beyondReference has the cookies or parts that are expected where kin-openapi cannot decode the style.
var beyondReference = map[string]string{
	"api_cookies_standard":                    "primitive=abc; array=abc; array=abc; name=abc; description=abc",
	"api_cookies_form_exploded":               "primitive=abc; array=abc; array=abc; name=abc; description=abc",
	"api_formData_form_nonExploded":           "primitive=abc\narray=abc,abc\nobject=foo,abc,bar,abc\n",
	"api_form_data_form_exploded":             "primitive=abc\narray=abc\narray=abc\nfoo=abc\nbar=abc\n",
	"api_formData_spaceDelimited_nonExploded": "array=abc abc\nobject=foo abc bar abc\n",
	"api_form_data_pipeDelimited_nonExploded": "array=abc|abc\nobject=foo|abc|bar|abc\n",
	"api_form_data_deepObject_exploded":       "primitive=abc\narray[0]=abc\narray[1]=abc\nobject[foo]=abc\nobject[bar]=abc\n",
}

// Each tool is called with its required arguments and with all of them, and
// kin-openapi checks the requests against its own reading of the document.
func TestRealDocuments(t *testing.T) {
	paths, _ := filepath.Glob(*documents)
	if *documents == "" {
		needSharedData(t)
		paths, _ = filepath.Glob(sharedData + "/*/*openapi.*")
		equal(t, len(paths), 11)
	}
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path))+"/"+filepath.Base(path), func(t *testing.T) {
			s := serve(t, nil)
			a := load(t, path, openapi.Config{BaseAddress: s.URL, SearchThreshold: -1, Headers: map[string]string{"Authorization": "secret"}}, s)
			operations := referenceOperations(t, path)
			equal(t, len(a.Tools), len(operations))
			called := map[*reference]bool{}
			for _, tool := range a.Tools {
				schema, _ := jsonx.Parse(tool.Parameters.JSON())
				if size := len(tool.Parameters.JSON()); size > 32<<10 && *documents == "" {
					t.Errorf("%s has a schema of %d bytes", tool.Name, size)
				}
				for _, all := range []bool{false, true} {
					arguments := sample(schema, all).String()
					if result := tool.Invoke(t.Context(), arguments, nil); result.Error {
						t.Errorf("%s(%.300s): %s", tool.Name, arguments, result.Text)
						continue
					}
					request := s.take()[0]
					if want := beyondReference[tool.Name]; all && want != "" {
						equal(t, request.Header.Get("Cookie")+parts(t, request), want)
					}
					op, err := validate(t, operations, tool.Name, request)
					if called[op] = true; err != nil && beyondReference[tool.Name] == "" {
						t.Errorf("%s sent %s %s: %.400v", tool.Name, request.Method, request.RequestURI, err)
					}
				}
			}
			if *documents == "" {
				equal(t, len(called), len(operations))
			}
		})
	}
}

// A reference is an operation as kin-openapi reads it.
type reference struct {
	routers.Route
	pattern *regexp.Regexp
	names   []string
}

func referenceOperations(t *testing.T, path string) (operations []*reference) {
	document, err := referenceDocument(path)
	if err != nil && *documents != "" {
		t.Skipf("kin-openapi cannot read it: %.200v", err)
	} else if err != nil {
		t.Fatal(err)
	}
	variable := regexp.MustCompile(`\\\{(.*?)\\\}`)
	for template, item := range document.Paths.Map() {
		bare, _, _ := strings.Cut(template, "#")
		var names []string
		for _, match := range regexp.MustCompile(`\{(.*?)\}`).FindAllStringSubmatch(bare, -1) {
			names = append(names, match[1])
		}
		pattern := regexp.MustCompile("^" + variable.ReplaceAllString(regexp.QuoteMeta(bare), "([^/]+)") + "$")
		for method, op := range item.Operations() {
			operations = append(operations, &reference{routers.Route{Spec: document, Path: template, PathItem: item, Method: method, Operation: op}, pattern, names})
		}
	}
	return operations
}

func referenceDocument(path string) (*openapi3.T, error) {
	data, err := os.ReadFile(path)
	if err == nil && !json.Valid(data) {
		data, err = yaml.YAMLToJSON(data)
	}
	if err != nil {
		return nil, err
	}
	if root, _ := jsonx.Parse(data); !root.Has("swagger") {
		return openapi3.NewLoader().LoadFromData(withoutDraft3(root, false).Append(nil))
	}
	var old openapi2.T
	if err := json.Unmarshal(data, &old); err != nil {
		return nil, err
	}
	return openapi2conv.ToV3(&old)
}

// withoutDraft3 removes "required: true" from properties, which kin-openapi refuses to read.
func withoutDraft3(v jsonx.Value, isProperties bool) jsonx.Value {
	for i, m := range v.Members {
		if isProperties && m.Value.Get("required").Kind == jsonx.Bool {
			m.Value.Delete("required")
		}
		v.Members[i].Value = withoutDraft3(m.Value, m.Name == "properties")
	}
	return v
}

func validate(t *testing.T, operations []*reference, tool string, r received) (*reference, error) {
	var op *reference
	for _, candidate := range operations {
		name := toolname.Make("api", candidate.Operation.OperationID)
		if candidate.Operation.OperationID == "" {
			name = toolname.Make("api", strings.ToLower(candidate.Method)+" "+candidate.Path)
		}
		if candidate.Method == r.Method && candidate.pattern.MatchString(r.URL.EscapedPath()) && (op == nil || name == tool) {
			op = candidate
		}
	}
	if op == nil {
		return nil, errors.New("no operation has this method and path")
	}
	values := map[string]string{}
	for i, value := range op.pattern.FindStringSubmatch(r.URL.EscapedPath())[1:] {
		values[op.names[i]], _ = url.PathUnescape(value)
	}
	r.Body = http.NoBody
	if r.body != "" {
		r.Body = io.NopCloser(strings.NewReader(r.body))
	}
	return op, openapi3filter.ValidateRequest(t.Context(), &openapi3filter.RequestValidationInput{
		Request: r.Request, PathParams: values, Route: &op.Route,
		Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true},
	})
}

// sample makes a value from a tool's schema, as a model would.
func sample(schema jsonx.Value, all bool) jsonx.Value {
	kind := schema.Get("type")
	if kind.Kind == jsonx.Array {
		kind = kind.Items[0]
	}
	for _, keyword := range []string{"enum", "examples"} {
		if values := schema.Get(keyword).Items; values != nil {
			return values[0]
		}
	}
	if variants := schema.Get("anyOf").Items; variants != nil {
		v := sample(variants[0], all)
		for name, own := range sampleObject(schema, all).All() {
			if !v.Has(name) {
				v.Set(name, own)
			}
		}
		return v
	}
	switch kind.Text {
	case "object":
		return sampleObject(schema, all)
	case "array":
		item := sample(schema.Get("items"), all)
		if schema.Has("uniqueItems") || schema.Get("maxItems").Text == "1" {
			return jsonx.NewArray(item)
		}
		return jsonx.NewArray(item, item)
	case "integer", "number":
		if least := schema.Get("minimum"); least.Kind == jsonx.Number {
			return least
		}
		return jsonx.NewInt(1)
	case "boolean":
		return jsonx.NewBool(true)
	}
	return jsonx.NewString(sampleText(schema))
}

func sampleObject(schema jsonx.Value, all bool) jsonx.Value {
	object := jsonx.NewObject()
	for name, property := range schema.Get("properties").All() {
		if all || object.Members == nil && !schema.Has("required") || strings.Contains(schema.Get("required").String(), fmt.Sprintf("%q", name)) {
			object.Set(name, sample(property, all))
		}
	}
	return object
}

func sampleText(schema jsonx.Value) string {
	const uuid = "123e4567-e89b-12d3-a456-426614174000"
	if text, ok := map[string]string{
		"date-time": "2025-01-31T14:30:00Z", "date": "2025-01-31", "time": "14:30:00", "email": "a@example.com", "uuid": uuid, "byte": "YWJj",
	}[schema.Get("format").Text]; ok {
		return text
	}
	for _, text := range []string{"abc", "123", uuid, "2025-01-31T14:30:00Z", "P1D"} {
		if ok, _ := regexp.MatchString(schema.Get("pattern").Text, text); ok {
			return text
		}
	}
	return schema.Get("default").Text
}

func TestRealManifests(t *testing.T) {
	needSharedData(t)
	for manifest, want := range map[string]struct{ tool, arguments, uri, authorization, prompt string }{
		"todo/ai-plugin.json":                   {"getTodos", `{"username":"ann"}`, "/todos/ann", "Bearer t", "Plugin for managing a TODO list"},
		"retrieval/ai-plugin.json":              {"query_query_post", `{"queries":[]}`, "/query", "Bearer t", "Plugin for searching"},
		"retrieval/ai-plugin.oauth.json":        {"query_query_post", `{"queries":[]}`, "/query", "Bearer t", "Plugin for searching"},
		"retrieval/ai-plugin.service-http.json": {"query_query_post", `{"queries":[]}`, "/query", "Bearer t", "Plugin for searching"},
		"key-vault/ai-plugin.json":              {"ListKey", `{"api-version":"7.0"}`, "/keys?api-version=7.0", "Bearer t", "An Azure Key Vault plugin"},
	} {
		s := serve(t, nil)
		// Each has its document beside it. The timeout ends a download before it can dial.
		if _, err := openapi.Load(t.Context(), filepath.Join(sharedData, manifest), openapi.Config{BaseAddress: s.URL, Timeout: 1}); err != nil {
			t.Fatal(err)
		}
		a := load(t, filepath.Join(sharedData, manifest), openapi.Config{BaseAddress: s.URL, Token: "t"}, s)
		r := a.call(want.tool, want.arguments)
		equal(t, r.RequestURI+" "+r.Header.Get("Authorization"), want.uri+" "+want.authorization)
		prompt, _ := a.Prompt(t.Context(), nil)
		contains(t, prompt, want.prompt)
	}
}
