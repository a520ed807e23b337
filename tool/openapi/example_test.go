package openapi_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/troupe/troupe/tool/openapi"
)

func Example() {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /openapi.yaml", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `
openapi: 3.1.0
paths:
  /pets/{id}:
    get:
      operationId: getPet
      parameters: [{name: id, in: path, schema: {type: integer}}]
`)
	})
	mux.HandleFunc("GET /pets/7", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"name":"Rex"}`) })
	server := httptest.NewServer(mux)
	defer server.Close()

	ctx := context.Background()
	pets, err := openapi.Load(ctx, server.URL+"/openapi.yaml", openapi.Config{Name: "pets"})
	if err != nil {
		log.Print(err)
		return
	}
	// An agent takes it in Utilities. Here the tool is called directly.
	tool := pets.Tools[0]
	fmt.Println(tool.Name, tool.Invoke(ctx, `{"id": 7}`, nil).Text)
	// Output: pets_getPet {"name":"Rex"}
}
