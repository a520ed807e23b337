package server_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
	"github.com/troupe/troupe/server"
)

func ExampleServer_Run() {
	support := &troupe.Assistant{Name: "support", Model: modeltest.New()}
	ctx, stop := context.WithCancel(context.Background())
	token, logger := "a-secret", slog.New(slog.DiscardHandler)

	srv, err := server.New(server.Options{Agents: []troupe.Agent{support}, Token: token, Logger: logger})
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/agents/", http.StripPrefix("/agents", srv))
	done := make(chan error)
	go func() { done <- srv.Run(ctx) }()

	site := httptest.NewServer(mux)
	defer site.Close()
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, site.URL+"/agents/v1/models/support", nil)
	request.Header.Set("Authorization", "Bearer "+token)
	if response, err := site.Client().Do(request); err == nil {
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		fmt.Print(string(body))
	}
	stop()
	fmt.Println(<-done)
	// Output:
	// {"id":"support","object":"model","created":0,"owned_by":"troupe"}
	// <nil>
}
