package mcp

import (
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/protect"
)

const maxPath = 4096

var (
	pathParameter = regexp.MustCompile(`(?i)(path|file|filename|file_name|source|destination|target|uri|url)s?$`)
	readingTool   = regexp.MustCompile(`(?i)^(read|get|list|search|view|show|find|stat)`)
)

// checkPaths keeps the arguments for a local server from naming troupe's own files. The server
// itself is not confined, since it may need the very file that configures it.
func (c *Config) checkPaths(name string, value jsonx.Value, use protect.Use) error {
	for _, item := range value.Items {
		if err := c.checkPaths(name, item, use); err != nil {
			return err
		}
	}
	for _, member := range value.Members {
		if err := c.checkPaths(member.Name, member.Value, use); err != nil {
			return err
		}
	}
	if value.Kind != jsonx.String || value.Text == "" || !pathParameter.MatchString(name) && !filepath.IsAbs(value.Text) {
		return nil
	}
	path := value.Text
	if address, err := url.Parse(path); err == nil && address.Scheme == "file" {
		path = address.Path
	}
	// A relative path starts in the server's folder, or in one that it was given.
	dir, _ := filepath.Abs(c.Dir) // The server started there.
	for _, start := range append([]string{"."}, c.Args...) {
		for _, spelling := range []string{path, filepath.Clean(path)} {
			if len(spelling) > maxPath || strings.HasPrefix(start, "-") {
				continue
			}
			if err := protect.Check(protect.Caller{Dir: within(dir, start)}, spelling, use); protect.Refused(err) {
				return fmt.Errorf("the call did not run: %.200q %w", value.Text, err)
			}
		}
	}
	return nil
}

// useOf says what a tool may do with a file that it is given.
func useOf(listed listing) protect.Use {
	name := strings.ToLower(listed.name())
	switch hint := listed.Get("annotations").Get("readOnlyHint"); {
	case hint.IsTrue() || hint.Kind == jsonx.Absent && readingTool.MatchString(name):
		return protect.Read
	case strings.Contains(name, "move") || strings.Contains(name, "rename") || strings.Contains(name, "delete"):
		return protect.Place
	}
	return protect.Write
}
