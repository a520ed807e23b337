package mcp_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/troupe/troupe/tool/mcp"
)

func Example() {
	// A stand-in for somebody's server.
	weather := sdk.NewServer(&sdk.Implementation{Name: "weather"}, nil)
	sdk.AddTool(weather, &sdk.Tool{Name: "forecast.today"},
		func(_ context.Context, _ *sdk.CallToolRequest, in struct{ City string }) (*sdk.CallToolResult, map[string]string, error) {
			return nil, map[string]string{in.City: "sunny"}, nil
		})
	site := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return weather }, nil))
	defer site.Close()

	server, err := mcp.New(mcp.Config{Name: "weather", URL: site.URL})
	if err != nil {
		log.Panic(err)
	}
	defer server.Close()

	// An agent that has server.Utility() does this by itself.
	ctx := context.Background()
	tools, err := server.Utility().Discover(ctx)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(tools[0].Name, tools[0].Invoke(ctx, `{"City":"Paris"}`, nil).Text)
	// Output: weather_forecast_today {"Paris":"sunny"}
}
