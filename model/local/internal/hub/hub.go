// Package hub downloads files from the Hugging Face Hub, into the cache that
// the Hub's own clients use.
//
//	client, err := hub.FromEnv(os.Stderr)
//	snapshot, err := client.Latest(ctx, "OWNER/REPO")
//	err = snapshot.Fetch(ctx, "model.gguf")
//	path := snapshot.Path("model.gguf")
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/userdir"
	"github.com/troupe/troupe/model/local/internal/hub/download"
)

// maxPages bounds a repository's listing; the Hub puts 1,000 files on a page.
const maxPages = 100

// A Client talks to one hub.
type Client struct {
	Endpoint string
	Token    string
	Cache    string
	Offline  bool
	Progress io.Writer
}

// FromEnv configures a Client from the variables that the Hub documents.
func FromEnv(progress io.Writer) (*Client, error) {
	user, err := os.UserHomeDir()
	env := func(name string) string { return userdir.ExpandHome(strings.TrimSpace(os.Getenv(name))) }
	cache := cmp.Or(env("HF_HUB_CACHE"), env("HUGGINGFACE_HUB_CACHE"))
	if err != nil && cmp.Or(cache, env("HF_HOME"), env("XDG_CACHE_HOME")) == "" {
		return nil, fmt.Errorf("no folder for downloaded models (%w); set HF_HOME", err)
	}
	home := cmp.Or(env("HF_HOME"), filepath.Join(cmp.Or(env("XDG_CACHE_HOME"), filepath.Join(user, ".cache")), "huggingface"))
	token := env("HF_TOKEN")
	if token == "" {
		saved, _ := os.ReadFile(cmp.Or(env("HF_TOKEN_PATH"), filepath.Join(home, "token")))
		token = strings.TrimSpace(string(saved))
	}
	endpoint := strings.TrimRight(cmp.Or(env("HF_ENDPOINT"), "https://huggingface.co"), "/")
	if !strings.HasPrefix(endpoint, "https://") && !strings.HasPrefix(endpoint, "http://") {
		return nil, fmt.Errorf("HF_ENDPOINT is %q; it must start with https:// or http://", endpoint)
	}
	return &Client{
		Endpoint: endpoint,
		Token:    token,
		Cache:    cmp.Or(cache, filepath.Join(home, "hub")),
		Offline:  slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(env("HF_HUB_OFFLINE"))),
		Progress: progress,
	}, nil
}

// ValidRepo reports whether name has the form OWNER/REPO.
func ValidRepo(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	valid := func(part string) bool {
		return part != "" && len(part) <= 96 && part[0] != '.' && strings.Trim(part, allowed) == "" && !strings.Contains(part, "--")
	}
	owner, repo, _ := strings.Cut(name, "/")
	return valid(owner) && valid(repo)
}

// Refused reports whether err is the hub's refusal of a repository, as opposed
// to a failure that would meet any other repository too.
func Refused(err error) bool {
	status, ok := errors.AsType[*download.StatusError](err)
	return ok && slices.Contains([]int{
		http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound,
		http.StatusGone, http.StatusUnavailableForLegalReasons,
	}, status.Code)
}

// entry is one line of a repository's listing.
type entry struct {
	Type, Path string
	OID        string
	Size       int64
	LFS        struct{ OID string }
}

// Latest lists the files on the main branch of a repository, named as ValidRepo requires.
func (c *Client) Latest(ctx context.Context, repo string) (*Snapshot, error) {
	if c.Offline {
		return nil, errors.New("it is not in the cache, and HF_HUB_OFFLINE is set")
	}
	api := c.Endpoint + "/api/models/" + repo
	var info struct{ SHA string }
	if _, err := download.JSON(ctx, api, c.Token, &info); err != nil {
		return nil, err
	}
	if !isHex(info.SHA, 40) {
		return nil, fmt.Errorf("the hub gave %q as the latest commit; check HF_ENDPOINT", info.SHA)
	}
	s := &Snapshot{client: c, repo: repo, commit: info.SHA, entries: map[string]entry{}}
	tree := api + "/tree/" + info.SHA
	query := "recursive=true"
	for page := 0; query != ""; page++ {
		if page == maxPages {
			return nil, fmt.Errorf("its list of files is over %d pages long", maxPages)
		}
		var entries []entry
		header, err := download.JSON(ctx, tree+"?"+query, c.Token, &entries)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if e.Type == "file" {
				s.Files, s.entries[e.Path] = append(s.Files, e.Path), e
			}
		}
		query = nextQuery(header.Get("Link"))
	}
	return s, nil
}

// nextQuery is the query of the next page in a Link header. The rest of the
// address is ignored: a mirror may name its upstream, which is not owed the token.
func nextQuery(links string) string {
	for link := range strings.SplitSeq(links, "<") {
		if address, parameters, _ := strings.Cut(link, ">"); strings.Contains(parameters, `rel="next"`) {
			_, query, _ := strings.Cut(address, "?")
			return query
		}
	}
	return ""
}

func isHex(s string, length int) bool {
	return len(s) == length && strings.Trim(s, "0123456789abcdef") == ""
}
