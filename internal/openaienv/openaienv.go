// Package openaienv reads the variables that say which of OpenAI's accounts pays for a request.
package openaienv

import (
	"cmp"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/troupe/troupe/internal/netguard"
)

// Account returns the headers for $OPENAI_ORG_ID and $OPENAI_PROJECT_ID. They belong to the
// environment's address and key: another server must not learn them, and OpenAI refuses them
// beside the key of another account.
func Account(base *url.URL, key string) http.Header {
	get := func(variable string) string { return strings.TrimSpace(os.Getenv(variable)) }
	address := cmp.Or(get("OPENAI_BASE_URL"), "https://api.openai.com/v1")
	if key == "" || key != cmp.Or(get("OPENAI_API_KEY"), key) || !netguard.SameService(base.String(), address) {
		return nil
	}
	header := http.Header{}
	for name, variable := range map[string]string{"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"} {
		if id := get(variable); id != "" {
			header.Set(name, id)
		}
	}
	return header
}
