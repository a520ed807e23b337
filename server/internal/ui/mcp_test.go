package ui_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// forecastSchema is written as Python's SDK writes one.
const forecastSchema = `{"type": "object", "required": ["city", "unit"],
	"$defs": {"Unit": {"type": "string", "enum": ["celsius", "kelvin"]}},
	"properties": {
		"city": {"type": "string", "title": "City"},
		"unit": {"$ref": "#/$defs/Unit", "description": "Of the temperature."},
		"days": {"type": "integer", "default": 3},
		"hours": {"anyOf": [{"type": "array", "items": {"type": "integer"}}, {"type": "null"}], "default": null},
		"wind": {"anyOf": [{"type": "boolean"}, {"type": "null"}], "default": null}}}`

// weatherServer speaks MCP. Its tool answers with the arguments that it got.
func weatherServer(t *testing.T, down *atomic.Bool) (url string) {
	weather := mcp.NewServer(&mcp.Implementation{Name: "weather"}, nil)
	echo := func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(request.Params.Arguments)}}}, nil
	}
	weather.AddTool(&mcp.Tool{Name: "forecast", Description: "Tell the weather.\n\nArgs:\n  city: In English.\n  days: At most ten.", InputSchema: json.RawMessage(forecastSchema)}, echo)
	weather.AddTool(&mcp.Tool{Name: "warn.everyone", Description: "Send a storm warning.", InputSchema: json.RawMessage(`{"type": "object"}`)}, echo)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return weather }, nil)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			http.Error(w, "", http.StatusServiceUnavailable)
		} else {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAnMCPServersToolsAreListedAndTried(t *testing.T) {
	address := weatherServer(t, new(atomic.Bool))
	s := start(t)
	s.click("Tools")
	s.save("troupe.yaml", s.file("troupe.yaml")+"utilities:\n  weather: {approval: {warn_everyone: staff}}\n")
	s.save("mcp.json", `{"mcpServers": {"weather": {"url": "`+address+`"}}}`)
	s.click("weather")
	s.see(".tool", "weather_forecast Tell the weather", "weather_warn_everyone Needs staff approval")
	s.inspect("mcp")

	s.click("Try weather_forecast")
	s.see("dialog .field:has(select)", "unit celsius kelvin Of the temperature.", "wind (optional) true false")
	s.see("dialog .field:has(input)", "city", "days (optional) If empty: 3")
	s.write("city", "Oslo")
	s.press(kb.Tab)
	s.press("k")
	s.write("hours (optional)", "9\n12")
	s.click("Run")
	s.see(".trial-result .verbatim", `{"city":"Oslo","unit":"kelvin","hours":[9,12]}`)
	s.inspect("mcp-trial")
}

func TestAnMCPServerThatWasDownIsAskedAgain(t *testing.T) {
	var down atomic.Bool
	down.Store(true)
	address := weatherServer(t, &down)
	s := start(t)
	s.save("mcp.json", `{"mcpServers": {"weather": {"url": "`+address+`"}}}`)
	s.click("Tools")
	s.click("weather")
	s.see(".utility .failure", "503")
	s.inspect("mcp-down")
	down.Store(false)
	s.see(".tool code", "weather_forecast", "weather_warn_everyone")
	s.see(".failure")
}

func TestAnMCPCallsProgressIsShownWhileItRuns(t *testing.T) {
	seen := make(chan struct{})
	orders := mcp.NewServer(&mcp.Implementation{Name: "stock"}, nil)
	orders.AddTool(&mcp.Tool{Name: "count", InputSchema: json.RawMessage(`{"type": "object"}`)},
		func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			err := request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: request.Params.GetProgressToken(), Progress: 1, Total: 4, Message: "Shelf A"})
			select {
			case <-seen:
			case <-t.Context().Done():
			}
			return &mcp.CallToolResult{}, err
		})
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return orders }, nil))
	t.Cleanup(server.Close)
	s := start(t)
	s.save("mcp.json", `{"mcpServers": {"stock": {"url": "`+server.URL+`"}}}`)
	s.save("agents/helper.md", "---\nutilities: [stock]\n---\nHelp.")
	s.model.calls("stock_count", `{}`)
	s.model.says("Counted.")
	s.send("Count.")
	s.see(".call.running summary .hint", "Shelf A (1 of 4)")
	close(seen)
	s.answered("Counted.")
}
