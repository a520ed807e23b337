package openapi_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/tool/openapi"
)

func TestNamesAreLegalUniqueAndStable(t *testing.T) {
	paths := []string{
		"/pets/{id}: {get: {}}", "/a: {get: {operationId: same}}", "/b: {get: {operationId: same}}", "/c: {get: {operationId: repos/list.all}}",
		"/d: {get: {operationId: search_tools}}", "/e: {get: {operationId: 客服}}",
		"/f: {get: {operationId: " + strings.Repeat("x", 80) + "1}}", "/g: {get: {operationId: " + strings.Repeat("x", 80) + "2}}",
	}
	names := func() []string {
		return strings.Fields(loadText(t, "paths:\n  "+strings.Join(paths, "\n  "), openapi.Config{}).names())
	}
	before := names()
	equal(t, strings.Join(before[:4], " "), "get_pets_id same_get_a same_get_b repos_list_all")
	equal(t, len(slices.Compact(slices.Sorted(slices.Values(before)))), len(paths))
	for _, name := range before {
		equal(t, regexp.MustCompile(`^[a-zA-Z0-9_-]{1,60}$`).MatchString(name), true)
	}
	slices.Reverse(paths)
	slices.Reverse(before)
	equal(t, fmt.Sprint(names()), fmt.Sprint(before))
}

func TestOneBadOperationSinksNoOther(t *testing.T) {
	a := loadText(t, `{"openapi": "3.0.3", "paths": {
		"/a": {"get": {"operationId": "good", "summary": "Get it.", "description": "Get it, quickly.", "deprecated": true}},
		"/b": {
			"get": {"parameters": [{"name": "x", "in": "sky"}]},
			"put": {"requestBody": {"$ref": "#/paths/~1b/put/requestBody"}},
			"post": 7}}}`, openapi.Config{})
	equal(t, a.names(), "good")
	equal(t, a.tool("good").Description, "Deprecated. Get it, quickly.")
	contains(t, a.warnings, `:4: GET /b is left out: the parameter "x" is in "sky"`, ":5: PUT /b is left out", "in a circle", ":6: POST /b is left out")
}

const shop = `
paths:
  /invoices:
    get: {operationId: listInvoices, tags: [Billing]}
    post: {operationId: createInvoice, tags: [Billing]}
  /invoices/{id}:
    delete: {operationId: voidInvoice, tags: [Billing]}
  /invoices/{id}/lines:
    post: {operationId: createInvoiceLine, tags: [Billing]}
  /categories:
    get: {summary: Browse the categories, tags: [Catalog]}
  /客服:
    get: {operationId: support, summary: 联系客服}
`

func TestIncludeAndExclude(t *testing.T) {
	for _, c := range [][3]string{
		{"billing", "DELETE,post", "listInvoices"},
		{"api_support,get_categories,VOIDINVOICE", "", "voidInvoice get_categories support"},
		{"create*", "*line", "createInvoice"},
		{"/invoices/*,GET /invoices", "", "listInvoices voidInvoice createInvoiceLine"},
		{"biling", "", ""},
	} {
		split := func(text string) []string { return strings.FieldsFunc(text, func(r rune) bool { return r == ',' }) }
		a := loadText(t, shop, openapi.Config{Include: split(c[0]), Exclude: split(c[1])})
		equal(t, a.names(), c[2])
		equal(t, strings.Contains(a.warnings, `include: "biling" matches no operation (did you mean "Billing"?)`), c[2] == "")
	}
}

func TestSearch(t *testing.T) {
	equal(t, loadText(t, shop, openapi.Config{SearchThreshold: 6}).Tools[0].Hidden, false)
	a := loadText(t, shop, openapi.Config{SearchThreshold: 5})
	for i, tool := range a.Tools {
		equal(t, tool.Hidden, i > 0)
	}
	prompt, _ := a.Prompt(t.Context(), nil)
	contains(t, prompt, "6 operations", "api_search_tools", "Billing, Catalog")
	for query, want := range map[string]string{
		"create an invoice": "createInvoice", "remove invoice": "voidInvoice", "adding lines to invoices": "createInvoiceLine",
		"category": "get_categories", "客服": "support", "createInvoiceLine": "createInvoiceLine", "API_support": "support",
	} {
		result := a.tool("search_tools").Invoke(t.Context(), fmt.Sprintf(`{"query":%q}`, query), nil)
		equal(t, result.Reveal[0], "api_"+want)
	}
	result := a.tool("search_tools").Invoke(t.Context(), `{"query":"weather"}`, nil)
	equal(t, len(result.Reveal), 0)
	contains(t, result.Text, "No tool matches", "Billing")

	result = loadText(t, tangled(100, 1), openapi.Config{}).tool("search_tools").Invoke(t.Context(), `{"query":"replace a thing of kind 77"}`, nil)
	equal(t, fmt.Sprint(result.Reveal[0], len(result.Reveal), strings.Count(result.Text, "\n- ")), "api_put775 15")
}

func TestANameThatWasLostIsInTheDescription(t *testing.T) {
	a := loadText(t, "paths:\n  /e: {get: {operationId: 客服, summary: Helps.}}", openapi.Config{})
	equal(t, a.tool(a.names()).Description, "Name: 客服\nHelps.")
}

func TestAnAPIJudgesItsOwnFormats(t *testing.T) {
	a := loadText(t, `
paths:
  /p/{zone}:
    get:
      operationId: op
      parameters: [{name: zone, in: path, schema: {default: eu, pattern: '^\w+$'}},
        {name: at, in: query, schema: {type: string, format: date-time}}, {name: day, in: query, schema: {type: string, format: date}}]
`, openapi.Config{})
	equal(t, a.call("op", `{"zone":"süd","at":"2027-03-01T09:00:00","day":""}`).RequestURI, "/p/s%C3%BCd?at=2027-03-01T09%3A00%3A00")
	a.refuses("op", `{}`, "zone")
}
