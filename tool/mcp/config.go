package mcp

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/troupe/troupe/internal/protect"
	"github.com/troupe/troupe/internal/secret"
)

// Config describes one server: a Command to run, or a URL to connect to.
type Config struct {
	// Name names the utility, and starts the name of each tool.
	Name        string
	Description string

	// Command is a program that speaks MCP on its standard input and output.
	// No shell reads it or its Args.
	Command string
	Args    []string
	// Env is added to a minimal environment: PATH, HOME, the locale and the like.
	Env map[string]string
	// Dir is where the command runs. Empty means the current folder.
	Dir string

	// URL is the address of a server that speaks streamable HTTP, or the older
	// HTTP with SSE. It may be private.
	URL string
	// Headers go with each request, and follow no redirect to another origin.
	Headers map[string]string
	// ForwardAuthorization sends the caller's [troupe.Credential] in place of an
	// Authorization header. Each credential has its own session and list of tools.
	ForwardAuthorization bool

	// Include, if set, lists the only tools to offer, and Exclude lists those to
	// leave out. A name may be the server's own, or have the utility's prefix.
	Include, Exclude []string
	// Timeout limits a call. Zero means one minute. Each report of progress starts it
	// anew, until the call has taken ten times as long.
	Timeout time.Duration
	// StartTimeout is how long the first model call waits for the server. One that
	// takes longer joins when it is ready. Zero means ten seconds.
	StartTimeout time.Duration

	// unexpanded maps the texts of a file to how they were written, with ${VAR}.
	unexpanded map[string]string
}

// check repeats no value in its errors, as any could be a secret.
func (c *Config) check() error {
	switch {
	case strings.TrimSpace(c.Name) == "":
		return errors.New("name: give the server one")
	case c.Command == "" && c.URL == "":
		return errors.New("command or url: set one of them")
	case c.Command != "" && c.URL != "":
		return errors.New("command and url: remove one of them")
	case c.Command != "" && (c.ForwardAuthorization || len(c.Headers) > 0):
		return errors.New("headers and forwardAuthorization need a url; give a command its secrets in env")
	case c.Timeout < 0 || c.StartTimeout < 0:
		return errors.New("timeout and startTimeout cannot be negative")
	}
	for name, value := range c.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
			return errors.New(`env: write "NAME": "value", with no = in a name and no NUL character`)
		}
	}
	for name, value := range c.Headers {
		if !httpguts.ValidHeaderFieldName(name) {
			return errors.New("headers: a name may hold only letters, digits and signs such as - and _")
		}
		if !httpguts.ValidHeaderFieldValue(strings.TrimSpace(value)) {
			return fmt.Errorf("headers: remove the line break or control character from %s", name)
		}
	}
	if c.URL == "" {
		return nil
	}
	if u, err := url.Parse(c.URL); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return errors.New("url: write a full address, like https://example.com/mcp")
	}
	return nil
}

// protect notes the server's secrets, and keeps tools from changing its script.
func (c *Config) protect() {
	secret.Address(c.URL)
	for _, settings := range []map[string]string{c.Env, c.Headers} {
		for name, value := range settings {
			secret.Setting(name, value)
		}
	}
	option := ""
	for _, arg := range append([]string{c.Command}, c.Args...) {
		secret.Setting(option, arg)
		if option = ""; strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") {
			option = arg
		}
		if name, value, isHeader := strings.Cut(arg, ": "); isHeader {
			secret.Setting(name, value)
		}
		if path := within(c.Dir, arg); protect.IsScript(arg) || arg == c.Command && filepath.Base(arg) != arg && arg != "" {
			protect.Set(path+"#server", protect.Script(path)...)
		}
	}
}

// origin leaves out the URL's path and query, where hosted servers keep keys.
func (c *Config) origin() string {
	u, _ := url.Parse(c.URL) // It was checked.
	return u.Scheme + "://" + u.Host
}

func (c *Config) header(credential string) http.Header {
	header := http.Header{}
	for name, value := range c.Headers {
		header.Set(name, strings.TrimSpace(value))
	}
	if credential != "" {
		header.Set("Authorization", credential)
	}
	return header
}

// access says what the server would run or reach. It hides only what cannot be
// code, so that a command cannot pass itself off as a secret.
func (c *Config) access() string {
	if c.URL != "" && c.ForwardAuthorization {
		return "connects to " + c.origin() + ", with the caller's credential"
	} else if c.URL != "" {
		return "connects to " + c.origin()
	}
	words := append([]string{c.Command}, c.Args...)
	for i, word := range words {
		if written, ok := c.unexpanded[word]; ok {
			word = written
		}
		if word == "" || strings.ContainsFunc(word, func(r rune) bool { return r == ' ' || !strconv.IsPrint(r) }) {
			word = strconv.Quote(word)
		}
		words[i] = word
	}
	credential := regexp.MustCompile(`(?i)((?:^| )[\w-]*(?:key|token|secret|password)[= ]|bearer )\w[\w.+=-]*( |"|$)|(://[\w.%-]*:)[\w.%!*~+=-]+(@)`)
	line := "runs " + credential.ReplaceAllString(strings.Join(words, " "), "$1$3***$2$4")
	if len(c.Env) > 0 {
		line += " (sets " + strings.Join(slices.Sorted(maps.Keys(c.Env)), ", ") + ")"
	}
	return line
}

// scrub takes the settings that may be secrets out of what a server printed.
func (c *Config) scrub(text string) string {
	for _, value := range slices.Concat(slices.Collect(maps.Values(c.Env)), slices.Collect(maps.Keys(c.unexpanded))) {
		if len(value) >= 8 {
			text = strings.ReplaceAll(text, value, "***")
		}
	}
	return secret.Mask(text)
}
