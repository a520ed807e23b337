package web

import "time"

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
	// PageBytes is how much text one call returns. Zero means 20,000; it may be
	// from 1,000 to 1,000,000.
	PageBytes int
}
