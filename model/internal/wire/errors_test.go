package wire

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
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
