package wire

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/troupe/troupe"
)

func TestAWrongPathSuggestsV1OnlyWhereTheUserWritesIt(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	for path, want := range map[string]bool{
		"/chat/completions": true, "/responses": true, "/v1/messages": false, "/v1beta/models/m:streamGenerateContent": false,
	} {
		address, _ := url.Parse(server.URL + path)
		_, err := NewClient(Config{URL: address, HTTP: server.Client(), Header: http.Header{}, URLSetting: "URL"}).Post(t.Context(), NewBody())
		if err == nil || !strings.Contains(err.Error(), "check URL") || strings.Contains(err.Error(), "ends in /v1") != want {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestRefusalsThatOtherContentMayAvoid(t *testing.T) {
	address, _ := url.Parse("http://127.0.0.1/v1/chat/completions")
	client := NewClient(Config{URL: address, Header: http.Header{}})
	for _, c := range []struct {
		status int
		says   string
		want   error
	}{
		{400, "Range of input length should be [1, 8192]", troupe.ErrRefused},
		{400, "Invalid 'tools': array too long. Expected an array with maximum length 128", troupe.ErrRefused},
		{422, "validation failed", troupe.ErrRefused},
		{451, "no", troupe.ErrRefused},
		{403, "<title>Attention Required!</title>", troupe.ErrRefused},
		{404, "No endpoints found that support image input", troupe.ErrRefused},
		{500, "image input is not supported - hint: you may need to provide the mmproj", troupe.ErrRefused},
		{400, "content_filter", troupe.ErrFiltered},
		{403, "Your input was flagged", troupe.ErrFiltered},
		{400, "API key not valid", nil},
		{400, "Your credit balance is too low", nil},
		{404, "model not found", nil},
		{429, "slow down", nil},
		{500, "internal error", nil},
	} {
		err := client.refusal(parseFault(c.status, []byte(c.says)), http.Header{})
		if troupe.IsRefusal(err) != (c.want != nil) || c.want != nil && !errors.Is(err, c.want) {
			t.Errorf("%d %s: got %v", c.status, c.says, err)
		}
	}
}
