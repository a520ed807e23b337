package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/troupe/troupe/internal/netguard"
	"github.com/troupe/troupe/internal/secret"
	"github.com/troupe/troupe/tool/internal/fetch"
)

const (
	maxHits         = 8
	maxQuery        = 400 // characters, as Brave and Tavily allow
	maxBraveWords   = 50
	maxSearchReply  = 2 << 20
	maxTitleBytes   = 300
	maxSnippetBytes = 600
)

const (
	searxng = "searxng"
	brave   = "brave"
	tavily  = "tavily"
)

type searcher struct {
	engine  string
	address *url.URL
	key     string
	client  *http.Client
	timeout time.Duration
}

// newSearcher returns nil if no search is set.
func newSearcher(config Config) (*searcher, error) {
	s := &searcher{engine: strings.ToLower(strings.TrimSpace(config.Search)), key: strings.TrimSpace(config.APIKey), timeout: config.Timeout}
	address, path := strings.TrimSpace(config.SearchAddress), "search"
	secret.Add(s.key)
	secret.Address(address)
	switch s.engine {
	case "":
		if address != "" || s.key != "" {
			return nil, errors.New("search: set it to searxng, brave or tavily, as searchAddress and apiKey have no other use")
		}
		return nil, nil
	case searxng:
	case brave:
		address, path = cmp.Or(address, "https://api.search.brave.com"), "res/v1/web/search"
	case tavily:
		address = cmp.Or(address, "https://api.tavily.com")
	default:
		return nil, fmt.Errorf("search: %.40q is not searxng, brave or tavily", config.Search)
	}
	base, err := url.Parse(address)
	switch {
	case err != nil || !fetch.IsWeb(base) || strings.Contains(base.Host, "*"):
		return nil, errors.New("searchAddress: write the server's full address, like http://localhost:8888")
	case s.key == "" && s.engine != searxng:
		return nil, fmt.Errorf("apiKey: %s needs one", s.engine)
	case strings.ContainsFunc(s.key, unicode.IsControl):
		return nil, errors.New("apiKey: remove the line break or control character")
	}
	s.address = fetch.Below(base, path)
	if s.client, err = netguard.NewClient(netguard.Config{AllowHosts: []string{fetch.Public(base).String()}}); err != nil {
		return nil, fmt.Errorf("searchAddress: %w", err)
	}
	return s, nil
}

type searchArguments struct {
	Query string `json:"query" jsonschema:"what to search for"`
}

// A searchReply has the fields of all three engines.
type searchReply struct {
	Results []hit
	Web     struct{ Results []hit }
	// Unresponsive lists the engines behind SearXNG that failed, each with the reason.
	Unresponsive json.RawMessage `json:"unresponsive_engines"`
}

type hit struct{ Title, URL, Content, Description string }

func (s *searcher) search(ctx context.Context, in searchArguments) (string, error) {
	query := strings.TrimSpace(in.Query)
	if query == "" || utf8.RuneCountInString(query) > maxQuery {
		return "", fmt.Errorf("query must have 1 to %d characters", maxQuery)
	}
	if s.engine == brave && len(strings.Fields(query)) > maxBraveWords {
		return "", fmt.Errorf("query may have up to %d words; keep the most telling ones", maxBraveWords)
	}
	ctx, cancel := fetch.Within(ctx, s.timeout)
	defer cancel()
	request, err := s.request(ctx, query)
	if err != nil {
		return "", err
	}
	var reply searchReply
	if err := fetch.JSON(s.client, request, s.key, maxSearchReply, &reply); err != nil {
		if refusal, ok := errors.AsType[*fetch.StatusError](err); ok && s.engine == searxng && refusal.Status == http.StatusForbidden {
			refusal.Said = "add json to search.formats in the instance's settings.yml"
		}
		return "", fmt.Errorf("the search at %s failed: %w", s.address.Host, err)
	}
	text := s.list(append(reply.Results, reply.Web.Results...))
	if text == "" && bytes.ContainsRune(reply.Unresponsive, '"') {
		return "", fmt.Errorf("there are no results, and these engines failed: %s", fetch.Line(string(reply.Unresponsive), maxSnippetBytes))
	}
	return cmp.Or(text, "There are no results. Try other words."), nil
}

func (s *searcher) request(ctx context.Context, query string) (*http.Request, error) {
	address, method, header := *s.address, http.MethodGet, http.Header{}
	parameters := address.Query()
	var body io.Reader
	switch s.engine {
	case searxng:
		parameters.Set("q", query)
		parameters.Set("format", "json")
	case brave:
		parameters.Set("q", query)
		parameters.Set("count", strconv.Itoa(maxHits))
		parameters.Set("text_decorations", "false")
		header.Set("X-Subscription-Token", s.key)
	case tavily:
		content, err := json.Marshal(struct {
			Query string `json:"query"`
			Count int    `json:"max_results"`
		}{query, maxHits})
		if err != nil {
			return nil, err
		}
		method, body = http.MethodPost, bytes.NewReader(content)
		header.Set("Authorization", "Bearer "+s.key)
	}
	address.RawQuery = parameters.Encode()
	request, err := http.NewRequestWithContext(ctx, method, address.String(), body)
	if err == nil {
		request.Header = header
	}
	return request, err
}

func (s *searcher) list(hits []hit) string {
	var entries []string
	for _, hit := range hits {
		if address, err := url.Parse(hit.URL); err != nil || !fetch.IsWeb(address) || len(hit.URL) > maxLinkBytes {
			continue
		}
		if s.engine == brave { // its texts are HTML
			bare := strings.NewReplacer("<strong>", "", "</strong>", "")
			hit.Title, hit.Content = html.UnescapeString(bare.Replace(hit.Title)), html.UnescapeString(bare.Replace(hit.Description))
		}
		entry := fmt.Sprintf("%d. %s\n%s\n%s", len(entries)+1, fetch.Line(hit.Title, maxTitleBytes), hit.URL, fetch.Line(hit.Content, maxSnippetBytes))
		if entries = append(entries, strings.TrimSpace(entry)); len(entries) == maxHits {
			break
		}
	}
	return strings.Join(entries, "\n\n")
}
