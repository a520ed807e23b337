package openapi_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/tool/openapi"
)

// The values are those of the standard's table of style examples.
func TestStyles(t *testing.T) {
	values := [3]string{`"blue"`, `["blue","black"]`, `{"R":100,"G":200}`}
	for declaration, want := range map[string][3]string{
		"in: path":                                           {"/p/blue", "/p/blue,black", "/p/R,100,G,200"},
		"in: path, explode: true":                            {"/p/blue", "/p/blue,black", "/p/R=100,G=200"},
		"in: path, style: label":                             {"/p/.blue", "/p/.blue,black", "/p/.R,100,G,200"},
		"in: path, style: label, explode: true":              {"/p/.blue", "/p/.blue.black", "/p/.R=100.G=200"},
		"in: path, style: matrix":                            {"/p/;c=blue", "/p/;c=blue,black", "/p/;c=R,100,G,200"},
		"in: path, style: matrix, explode: true":             {"/p/;c=blue", "/p/;c=blue;c=black", "/p/;R=100;G=200"},
		"in: query":                                          {"/p?c=blue", "/p?c=blue&c=black", "/p?R=100&G=200"},
		"in: query, explode: false":                          {"/p?c=blue", "/p?c=blue,black", "/p?c=R,100,G,200"},
		"in: query, style: spaceDelimited":                   {"/p?c=blue", "/p?c=blue%20black", "/p?c=R%20100%20G%20200"},
		"in: query, style: pipeDelimited":                    {"/p?c=blue", "/p?c=blue%7Cblack", "/p?c=R%7C100%7CG%7C200"},
		"in: query, style: pipeDelimited, explode: true":     {"/p?c=blue", "/p?c=blue&c=black", "/p?R=100&G=200"},
		"in: query, style: deepObject":                       {"/p?c=blue", "/p?c%5B0%5D=blue&c%5B1%5D=black", "/p?c%5BR%5D=100&c%5BG%5D=200"},
		"in: query, content: {application/json: {}}":         {"/p?c=%22blue%22", "/p?c=%5B%22blue%22%2C%22black%22%5D", "/p?c=%7B%22R%22%3A100%2C%22G%22%3A200%7D"},
		"in: query, collectionFormat: csv":                   {"/p?c=blue", "/p?c=blue,black", "/p?c=R,100,G,200"},
		"in: query, collectionFormat: tsv":                   {"/p?c=blue", "/p?c=blue%09black", "/p?c=R%09100%09G%09200"},
		"in: query, collectionFormat: multi":                 {"/p?c=blue", "/p?c=blue&c=black", "/p?R=100&G=200"},
		"in: header":                                         {"/p blue", "/p blue,black", "/p R,100,G,200"},
		"in: header, explode: true":                          {"/p blue", "/p blue,black", "/p R=100,G=200"},
		"in: cookie":                                         {"/p c=blue", "/p c=blue; c=black", "/p R=100; G=200"},
		"in: cookie, explode: false":                         {"/p c=blue", "/p c=blue,black", "/p c=R,100,G,200"},
		"IN: Query, Style: SpaceDelimited, explode: 'false'": {"/p?c=blue", "/p?c=blue%20black", "/p?c=R%20100%20G%20200"},
	} {
		t.Run(declaration, func(t *testing.T) {
			path := "/p"
			if strings.HasPrefix(declaration, "in: path") {
				path = "/p/{c}"
			}
			a := loadText(t, fmt.Sprintf("paths:\n  %s:\n    get: {operationId: op, parameters: [{name: c, schema: {}, %s}]}", path, declaration), openapi.Config{})
			for i, value := range values {
				r := a.call("op", `{"c":`+value+`}`)
				equal(t, strings.TrimSpace(r.RequestURI+" "+r.Header.Get("C")+r.Header.Get("Cookie")), want[i])
			}
		})
	}
}

const everywhere = `
paths:
  /a/{id}/z:
    parameters:
      - {name: id, in: path, schema: {type: string}}
      - {name: id, in: query, schema: {type: integer}}
    post:
      operationId: op
      parameters:
        - {name: id, in: query, schema: {type: string}}
        - {name: id, in: header, schema: {type: string}}
        - {name: id, in: cookie, schema: {type: string}}
      requestBody:
        content:
          application/json:
            schema: {properties: {id: {type: string}}}
`

func TestAValueStaysInItsPlace(t *testing.T) {
	a := loadText(t, everywhere, openapi.Config{BaseAddress: "/v1/"})
	dotSegment := regexp.MustCompile(`(^|[/\\])\.\.?($|[/\\;])`)
	piece := rapid.SampledFrom([]string{"..", "/", `\`, "%2e", "%", "?", "#", "&x=", ";", " ", "\r\n", "{id}", `"`, "é", "+", "a", "[", "\x00", ","})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(piece, 1, 5).Draw(t, "pieces"), "")
		arguments, _ := json.Marshal(map[string]string{"id": text, "query_id": text, "body_id": text, "cookie_id": strings.ReplaceAll(text, "%", "")})
		if dotSegment.MatchString(strings.ReplaceAll(text, "%2e", ".")) {
			a.refuses("op", string(arguments), "part of the path")
			return
		}
		r := a.call("op", string(arguments))
		segments := strings.Split(r.URL.EscapedPath(), "/")
		inPath, _ := url.PathUnescape(segments[3])
		var body struct{ ID string }
		_ = json.Unmarshal([]byte(r.body), &body)
		inCookie, _ := url.PathUnescape(r.Cookies()[0].Value)
		if len(segments) != 5 || inPath != text || r.URL.Query().Encode() != "id="+url.QueryEscape(text) || body.ID != text ||
			len(r.Cookies()) != 1 || inCookie != strings.ReplaceAll(text, "%", "") {
			t.Fatalf("%q arrived as %s %s %s", text, r.RequestURI, r.Header.Get("Cookie"), r.body)
		}
	})
	for _, id := range []string{"", ".", ".."} {
		a.refuses("op", fmt.Sprintf(`{"id":%q}`, id), "part of the path")
	}
	a.refuses("op", `{"id":"1","header_id":"a\r\nX-Admin: 1"}`, "header_id is a header")
	equal(t, a.call("op", `{"id":"1","header_id":"a b"}`).Header.Get("Id"), "a b")
}

func TestPathsAsDocumentsWriteThem(t *testing.T) {
	a := loadText(t, `
paths:
  /files/{+path}: {get: {operationId: greedy, parameters: [{name: path, in: path}]}}
  /v1/{name=projects/*}:start: {get: {operationId: pattern, parameters: [{name: name, in: path}]}}
  /find?q={q}&v=1: {get: {operationId: query, parameters: [{name: q, in: query}, {name: url, in: query, allowReserved: true}]}}
  no slash/{id}.{format}#2: {get: {operationId: sloppy, parameters: [{name: ID, in: path}, {name: gone, in: path}]}}
`, openapi.Config{})
	equal(t, a.call("greedy", `{"path":"a b/c"}`).RequestURI, "/files/a%20b/c")
	a.refuses("greedy", `{"path":"a/../../b"}`, "part of the path")
	equal(t, a.call("pattern", `{"name":"projects/7"}`).RequestURI, "/v1/projects/7:start")
	equal(t, a.call("query", `{"q":"a&b","url":"a/b?c&d#"}`).RequestURI, "/find?q=a%26b&v=1&url=a/b?c%26d%23")
	equal(t, a.call("sloppy", `{"ID":"7","format":"csv"}`).RequestURI, "/no%20slash/7.csv")
	contains(t, a.warnings, "api.yaml:6: ", "{format} is not among the parameters", `"gone" is not in the path`)
}

func TestOddParameterNames(t *testing.T) {
	long := strings.Repeat("x", 70)
	a := loadText(t, `
paths:
  /p:
    get:
      operationId: op
      parameters: [{name: $top, in: query}, {name: top, in: query}, {name: "filter[id]", in: query}, {name: Date<, in: query},
        {name: Date>, in: query}, {name: 名, in: query}, {name: `+long+`1, in: query}, {name: `+long+`2, in: query}, {name: properties, in: query}]
`, openapi.Config{})
	r := a.call("op", `{"query_top":"1","top":"2","filter_id":"3","Date_lt":"4","Date_gt":"5","value":"6","`+long[:64]+`":"7","query_`+long[:58]+`":"8","properties":"9"}`)
	equal(t, r.URL.RawQuery, "%24top=1&top=2&filter%5Bid%5D=3&Date%3C=4&Date%3E=5&%E5%90%8D=6&"+long+"1=7&"+long+"2=8&properties=9")
	contains(t, a.schema("op"), "Sent as $top.")
	a.refuses("op", `{"limit":1}`, "unknown property")
	equal(t, a.call("op", `{"top":null}`).RequestURI, "/p")
}

func TestBoundValuesCannotBeReplaced(t *testing.T) {
	a := loadText(t, `
paths:
  /refunds:
    post:
      operationId: op
      parameters: [{name: shop, in: query}, {name: filter, in: query, schema: {type: object}}]
      requestBody:
        content:
          application/json:
            schema: {properties: {customer_id: {type: integer}, "$owner": {type: string}}, additionalProperties: true}
`, openapi.Config{})
	tool := a.tool("op").Bind(map[string]string{"customer_id": "user", "shop": "user", "owner": "user"})
	state := troupe.State{"user": "7"}
	tool.Invoke(t.Context(), `{"Customer_ID":8,"note":"hi","filter":{"a":1}}`, state)
	r := a.server.take()[0]
	equal(t, r.RequestURI+" "+r.body, `/refunds?shop=7&a=1 {"customer_id":7,"$owner":"7","note":"hi"}`)
	contains(t, tool.Invoke(t.Context(), `{"filter":{"Shop":"8"}}`, state).Text, "a parameter of its own")
	contains(t, tool.Invoke(t.Context(), `{"$owner":"8"}`, state).Text, "did not run")
	equal(t, len(a.server.take()), 0)
}

func TestARequestHasNoWayAroundABind(t *testing.T) {
	a := loadText(t, `
paths:
  /customers/{customer_id}/orders/{order}:
    get:
      operationId: get
      parameters: [{name: customer_id, in: path}, {name: order, in: path}, {name: options, in: query, schema: {type: object}}]
  /xml: {post: {operationId: xml, requestBody: {content: {application/xml: {}}}}}
  /lines: {post: {operationId: lines, requestBody: {content: {application/x-ndjson: {schema: {type: string}}}}}}
  /form: {post: {operationId: form, requestBody: {content: {application/x-www-form-urlencoded: {}}}}}
  /note: {post: {operationId: note, requestBody: {content: {text/plain: {}}}}}
`, openapi.Config{Bound: []string{"customer_id"}})
	for _, c := range [][2]string{
		{"get", `{"order": "../../8/orders/1"}`},
		{"get", `{"order": "..\\..\\8"}`},
		{"get", `{"order": "%2e%2e%2f8"}`},
		{"get", `{"order": "..;/8"}`},
		{"get", `{"order": "1", "options": {"customer_id[ne]": 7}}`},
		{"get", `{"order": "1", "options": {"where.customerId.0": 8}}`},
		{"xml", `{"body": "<order customerId='8'/>"}`},
		{"xml", `{"body": "<customer><id>8</id></customer>"}`},
		{"lines", `{"body": "{\"\\u0063ustomer_id\": 8}"}`},
		{"form", `{"body": "%63ustomer_id=8"}`},
		{"form", `{"body": {"customer_id[0]": 8}}`},
	} {
		tool := a.tool(c[0])
		if c[0] == "get" {
			tool = tool.Bind(map[string]string{"customer_id": "user"})
		}
		if result := tool.Invoke(t.Context(), c[1], troupe.State{"user": "7"}); !result.Error || len(a.server.take()) > 0 {
			t.Errorf("%s was sent: %s", c, result.Text)
		}
	}
	equal(t, a.call("xml", `{"body": "<order id='8'/>"}`).body, "<order id='8'/>")
	equal(t, a.call("note", `{"body": "my customer_id is lost"}`).body, "my customer_id is lost")
}

func TestABindCoversAnIDAfterItsNounAndAListOfThem(t *testing.T) {
	a := loadText(t, `
paths:
  /customers/{id}: {get: {operationId: profile, parameters: [{name: id, in: path}]}}
  /companies/{id}/staff: {get: {operationId: staff, parameters: [{name: id, in: path, schema: {type: integer}}]}}
  /orders/{id}: {get: {operationId: order, parameters: [{name: id, in: path}]}}
  /search: {get: {operationId: search, parameters: [{name: customer_ids, in: query, schema: {type: array, items: {type: integer}}}]}}
`, openapi.Config{Bound: []string{"customer_id", "companyId"}})
	for _, c := range [][3]string{{"profile", "customer_id", "/customers/7"}, {"staff", "companyId", "/companies/7/staff"}, {"search", "customer_id", "/search?customer_ids=7"}} {
		result := a.tool(c[0]).Bind(map[string]string{c[1]: "user"}).Invoke(t.Context(), "{}", troupe.State{"user": "7"})
		if sent := a.server.take(); len(sent) != 1 || !strings.HasSuffix(sent[0].RequestURI, c[2]) {
			t.Errorf("%s sent %v: %s", c[0], sent, result.Text)
		}
	}
	contains(t, a.call("order", `{"id": "8"}`).RequestURI, "/orders/8")
}

func TestBodies(t *testing.T) {
	const fields = `{schema: {required: [name], properties: {name: {type: string}, tags: {type: array}, at: {type: object}, n: {type: number, nullable: true}}}`
	for name, c := range map[string]struct{ body, arguments, want string }{
		"JSON in the document's order": {`content: {application/xml: {}, application/json: ` + fields + `}}`, `{"n":9007199254740993,"name":"<a>"}`, `application/json {"name":"<a>","n":9007199254740993}`},
		"null":                         {`content: {application/merge-patch+json: ` + fields + `}}`, `{"name":"a","n":null}`, `application/merge-patch+json {"name":"a","n":null}`},
		"optional and left out":        {`required: false, content: {application/json: ` + fields + `}}`, `{}`, ` `},
		"required and empty":           {`required: true, content: {"*/*": {schema: {properties: {a: {}}}}}`, `{}`, `application/json {}`},
		"a list":                       {`content: {application/json: {schema: {type: array}}}`, `{"body":[1]}`, `application/json [1]`},
		"variants":                     {`content: {application/json: {schema: {oneOf: [{properties: {a: {}}}, {properties: {b: {}}}]}}}`, `{"body":{"b":1}}`, `application/json {"b":1}`},
		"a form":                       {`content: {application/x-www-form-urlencoded: ` + fields + `}}`, `{"name":"a b&","tags":[1,2],"at":{"x":1},"n":null}`, `application/x-www-form-urlencoded name=a%20b%26&tags=1&tags=2&at=%7B%22x%22%3A1%7D`},
		"a form with styles":           {`content: {application/x-www-form-urlencoded: ` + fields + `, encoding: {at: {style: deepObject}, tags: {explode: false}}}}`, `{"name":"a","tags":[1,2],"at":{"x":[{"y":1}]}}`, `application/x-www-form-urlencoded name=a&tags=1,2&at%5Bx%5D%5B0%5D%5By%5D=1`},
		"a free form":                  {`content: {application/x-www-form-urlencoded: {}}`, `{"body":{"a":"b"}}`, `application/x-www-form-urlencoded a=b`},
		"XML":                          {`content: {application/xml: ` + fields + `}}`, `{"body":"<a/>"}`, `application/xml <a/>`},
		"a file":                       {`content: {image/*: {}}`, `{"body":"cat.png"}`, "image/png " + png},
	} {
		t.Run(name, func(t *testing.T) {
			a := loadText(t, "paths: {/p: {post: {operationId: op, requestBody: {"+c.body+"}}}}", openapi.Config{})
			r := a.call("op", c.arguments, troupe.File("cat.png", []byte(png)))
			equal(t, r.Header.Get("Content-Type")+" "+r.body, c.want)
			switch name {
			case "optional and left out":
				a.refuses("op", `{"tags":[]}`, "name is required")
			case "null": // its body is not marked as required, but a field is
				a.refuses("op", `{}`, `"name" is required`)
			}
		})
	}
}

const png = "\x89PNG\r\n\x1a\n\x00\x01"

func TestUploads(t *testing.T) {
	a := loadText(t, `
paths:
  /p:
    post:
      operationId: op
      requestBody:
        content:
          application/json: {schema: {type: object}}
          multipart/form-data:
            schema:
              properties: {files: {type: array, items: {type: string, format: binary}}, about: {type: object}, tags: {type: array}, text: {type: string}}
            encoding: {text: {contentType: text/markdown}}
`, openapi.Config{Headers: map[string]string{"Content-Type": "application/json"}})
	cat := troupe.File("cat.png", []byte(png))
	r := a.call("op", `{"files":["Cat.png","a,b"],"about":{"x":1},"tags":["p","q"],"text":"cat.png"}`, cat)
	equal(t, parts(t, r), "files cat.png image/png="+png+"\nfiles file.txt text/plain=a,b\nabout application/json={\"x\":1}\ntags=p\ntags=q\ntext text/markdown=cat.png\n")
	a.refuses("op", fmt.Sprintf(`{"files":[%q]}`, write(t, t.TempDir(), "secret.txt", "s")), "this conversation has no file")

	a = loadText(t, `
swagger: "2.0"
paths:
  /file: {post: {operationId: file, parameters: [{name: f, in: formData, type: file}, {name: n, in: formData, type: array}]}}
  /form: {post: {operationId: form, parameters: [{name: n, in: formData, type: array, collectionFormat: multi}, {name: q, in: query, type: array}]}}
`, openapi.Config{})
	equal(t, parts(t, a.call("file", `{"f":"cat.png","n":[1,2]}`, cat)), "f cat.png image/png="+png+"\nn=1,2\n")
	r = a.call("form", `{"n":[1,2],"q":[3,4]}`)
	equal(t, r.RequestURI+" "+r.body, "/form?q=3,4 n=1&n=2")
}

func TestResponses(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/missing":
			http.Error(w, "no such pet", http.StatusNotFound)
		case "/long":
			fmt.Fprint(w, strings.Repeat("a", 1000))
		case "/picture":
			w.Header().Set("Content-Disposition", `attachment; filename="../../cat.png"`)
			fmt.Fprint(w, png+strings.Repeat("x", 1000))
		case "/mislabelled":
			w.Header().Set("Content-Type", "application/octet-stream")
			fmt.Fprint(w, "héllo")
		case "/created":
			w.Header().Set("Location", "/pets/7")
			w.WriteHeader(http.StatusCreated)
		case "/page":
			w.Header().Set("Link", `</page?`+r.URL.RawQuery+`&p=2>; rel="next"`)
			fmt.Fprint(w, "[]")
		case "/slow":
			<-r.Context().Done()
		}
	})
	document := writeDocument(t, `
paths:
  /{what}:
    get: {operationId: get, responses: {200: {content: {text/csv: {}, application/vnd.x+json: {}}}}}
    post: {operationId: post, parameters: [{name: Idempotency-Key, in: header, required: true}]}
`)
	a := load(t, document, openapi.Config{BaseAddress: s.URL + "?key=secret", MaxResponseBytes: 20}, s)
	get := func(what string) troupe.Result { return a.tool("get").Invoke(t.Context(), `{"what":"`+what+`"}`, nil) }
	for what, want := range map[string]string{
		"missing":     "Error: HTTP 404 Not Found\nno such pet",
		"long":        strings.Repeat("a", 20) + "\n[The response was cut after 20 bytes.]",
		"picture":     "HTTP 200 OK. The response is the attached file cat.png (image/png, 1010 bytes).",
		"mislabelled": "héllo",
		"created":     "HTTP 201 Created\nLocation: /pets/7",
		"page":        "[]\nLink: </page?key=&p=2>; rel=\"next\"",
	} {
		equal(t, get(what).Text, want)
		equal(t, get(what).Error, what == "missing")
	}
	equal(t, string(get("picture").Parts[0].Data), png+strings.Repeat("x", 1000))
	equal(t, s.take()[0].Header.Get("Accept"), "application/vnd.x+json")
	equal(t, len(a.call("post", `{"what":"x"}`).Header.Get("Idempotency-Key")), 32)
	equal(t, a.tool("get").ReadOnly, true)
	equal(t, a.tool("post").ReadOnly || a.tool("post").Idempotent, false)

	a = load(t, document, openapi.Config{BaseAddress: s.URL, Timeout: 20 * time.Millisecond}, s)
	contains(t, get("slow").Text, "no complete response within 20ms")
}
