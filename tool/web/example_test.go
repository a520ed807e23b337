package web_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/troupe/troupe/tool/web"
)

func Example() {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<title>Hours</title><nav>Home</nav><p>We open at <b>nine</b>. See the <a href="https://example.com/map">map</a>.`)
	}))
	defer site.Close()

	browser, err := web.New(web.Config{AllowHosts: []string{site.URL}})
	if err != nil {
		fmt.Println(err)
		return
	}
	result := browser.Tools[0].Invoke(context.Background(), `{"url": "`+site.URL+`"}`, nil)
	fmt.Println(strings.TrimPrefix(result.Text, "URL: "+site.URL))
	// Output:
	// # Hours
	//
	// We open at **nine**. See the [map](https://example.com/map).
}
