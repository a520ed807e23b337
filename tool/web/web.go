// Package web lets an agent search the web and read its pages.
package web

import "github.com/troupe/troupe"

// New returns the utility "web". An error starts with the setting that is wrong.
func New(Config) (*troupe.Utility, error) { return &troupe.Utility{Name: "web"}, nil }
