package httpreq

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/troupe/troupe/internal/netguard"
	"github.com/troupe/troupe/tool/internal/apicall"
	"github.com/troupe/troupe/tool/internal/fetch"
)

const maxRequestBytes = 1 << 20

// newRequest builds what the model asked for, without any of the settings' headers.
func newRequest(ctx context.Context, base *url.URL, in arguments) (*http.Request, error) {
	content := bytes.TrimSpace([]byte(in.Content))
	if len(content) > maxRequestBytes {
		return nil, fmt.Errorf("request_content is larger than the limit of %d bytes", maxRequestBytes)
	}
	if len(content) == 0 || string(content) == "null" {
		content = []byte("{}")
	}
	if err := json.Unmarshal(content, new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf(`request_content must be JSON, like {"name": "value"}: %w`, err)
	}
	target, err := resolve(base, strings.TrimSpace(in.URL))
	if err != nil {
		return nil, err
	}

	var body io.Reader
	header := apicall.NewHeader()
	method := strings.ToUpper(strings.TrimSpace(in.Method))
	switch method {
	case http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete:
		body = bytes.NewReader(content)
		header.Set("Content-Type", "application/json")
	default: // as in BotSharp, anything else is a GET
		method = http.MethodGet
		query, err := queryOf(content)
		if err != nil {
			return nil, err
		}
		target.RawQuery = apicall.JoinQueries(target.RawQuery, query.Encode())
	}
	target.RawQuery = apicall.EscapeQuery(target.RawQuery)
	if err := fetch.CheckLength(target.String()); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, target.String(), body)
	if err != nil {
		return nil, err
	}
	request.Header = header
	return request, nil
}

// resolve makes the model's address absolute. With a base of /v1, "orders",
// "/orders" and "/v1/orders" are all /v1/orders, as the readers of an API's docs expect.
func resolve(base *url.URL, address string) (*url.URL, error) {
	target, err := url.Parse(address)
	switch {
	case err != nil:
		return nil, fmt.Errorf("request_url is not a URL: %w", errors.Unwrap(err))
	case target.Scheme == "" && target.Host == "" && base != nil:
		if strings.HasPrefix(target.Path, "/") && !hasPathPrefix(target.Path, base.Path) {
			target.Path, target.RawPath = "."+target.Path, "."+target.EscapedPath()
		}
		folder := base
		if target.Path != "" {
			folder = base.JoinPath("/")
		}
		return folder.ResolveReference(target), nil
	case !fetch.IsWeb(target):
		return nil, errors.New("request_url must be a full address that starts with https:// or http://")
	}
	return target.ResolveReference(target), nil // removes dot segments
}

// isUnder reports whether target is the base address or below it, also for a
// server that decodes %2e%2e, or takes a backslash or "..;" as others take "/" and "..".
func isUnder(base, target *url.URL) bool {
	if base == nil || !netguard.SameOrigin(base, target) {
		return false
	}
	lenient := strings.NewReplacer(`\`, "/", "..;", "../").Replace(target.Path)
	return hasPathPrefix(target.Path, base.Path) && hasPathPrefix(path.Clean("/"+lenient), base.Path)
}

func hasPathPrefix(whole, prefix string) bool {
	return strings.HasPrefix(whole+"/", strings.TrimSuffix(prefix, "/")+"/")
}

// queryOf turns a JSON object into parameters. A list repeats its name, empty
// values are dropped, and anything but a string is sent as the model wrote it.
func queryOf(content []byte) (url.Values, error) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(content, &fields) != nil {
		return nil, errors.New(`for GET, request_content must be a JSON object of query parameters, like {"name": "value"}`)
	}
	query := url.Values{}
	for name, field := range fields {
		var items []json.RawMessage
		if json.Unmarshal(field, &items) != nil {
			items = []json.RawMessage{field}
		}
		for _, item := range items {
			var text string
			if json.Unmarshal(item, &text) != nil {
				text = string(item)
			}
			if text != "" {
				query.Add(name, text)
			}
		}
	}
	return query, nil
}
