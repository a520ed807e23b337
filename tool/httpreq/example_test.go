package httpreq_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/tool/httpreq"
)

func Example() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Method, " ", r.URL)
	}))
	defer server.Close()

	api, err := httpreq.New(httpreq.Config{BaseAddress: server.URL + "/v1"})
	if err != nil {
		panic(err)
	}
	call := troupe.Call{Arguments: []byte(`{"request_url": "weather", "http_method": "GET", "request_content": "{\"city\": \"New York\"}"}`)}
	result, err := api.Tools[0].Run(context.Background(), &troupe.Invocation{Call: call})
	fmt.Println(result.Text, err)
	// Output: GET /v1/weather?city=New+York <nil>
}
