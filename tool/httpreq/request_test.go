package httpreq

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestRelativeAddresses(t *testing.T) {
	for _, test := range []struct{ base, address, want string }{
		{"", "orders", "/orders"}, {"", "/orders/", "/orders/"}, {"/", "/orders", "/orders"},
		{"/v1", "orders", "/v1/orders"}, {"/v1/", "/orders", "/v1/orders"}, {"/v1", "/v1/orders", "/v1/orders"},
		{"/v1", "/v10", "/v1/v10"}, {"/v1", "?a=1", "/v1?a=1"}, {"/v1", "/a%2Fb c", "/v1/a/b%20c"}, {"/v1", "/a%2Fb", "/v1/a%2Fb"},
		{"/v1", "../health", "/health"}, {"/v1", "http://api.test/a/../b", "/b"},
	} {
		base, _ := url.Parse("http://api.test" + test.base)
		if got, err := resolve(base, test.address); err != nil || got.String() != "http://api.test"+test.want {
			t.Errorf("%s on %s = %v, %v; want %s", test.address, test.base, got, err, test.want)
		}
	}
}

func FuzzQuery(f *testing.F) {
	f.Add("a b=100%&c=%41", "x&y=1#z \r\n+é")
	f.Fuzz(func(t *testing.T, query, value string) {
		content, _ := json.Marshal(map[string]string{"value": value})
		request, err := newRequest(t.Context(), nil, arguments{URL: "http://api.test/?" + query, Content: string(content)})
		if err != nil || value == "" || !utf8.ValidString(value) {
			return
		}
		values := request.URL.Query()["value"]
		if len(values) == 0 || values[len(values)-1] != value || strings.ContainsAny(request.URL.RequestURI(), " \r\n") {
			t.Errorf("%q is sent as %s", value, request.URL.RequestURI())
		}
	})
}
