package web

import (
	"errors"
	"fmt"
	"time"
)

const (
	defaultTimeout   = 30 * time.Second
	defaultTextBytes = 20_000
	minTextBytes     = 1000
	maxTextBytes     = 500_000
)

// Config holds the utility's settings. With the zero value, a model can read
// any public address and cannot search.
type Config struct {
	// Search is "searxng", "brave" or "tavily". If it is empty, web_search is not offered.
	Search string
	// SearchAddress is the SearXNG instance, or a stand-in for Brave's or Tavily's
	// server. It may be private, and web_read does not get to reach it.
	SearchAddress string
	// APIKey is the key for Brave or Tavily.
	APIKey string
	// AllowHosts may be read even if private. Each is a name or address
	// (any port), HOST:PORT, *.DOMAIN or a CIDR network.
	AllowHosts []string
	// Timeout limits a search or a download, with its redirects. Zero means 30 seconds.
	Timeout time.Duration
	// MaxTextBytes is how much text web_read returns at a time. Zero means 20,000;
	// it may be from 1,000 to 500,000.
	MaxTextBytes int
}

func (c Config) check() error {
	switch {
	case c.Timeout < 0:
		return errors.New("timeout: it cannot be negative")
	case c.MaxTextBytes != 0 && (c.MaxTextBytes < minTextBytes || c.MaxTextBytes > maxTextBytes):
		return fmt.Errorf("maxTextBytes: give a number from %d to %d", minTextBytes, maxTextBytes)
	}
	return nil
}
