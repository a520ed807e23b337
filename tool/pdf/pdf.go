// Package pdf lets an agent read attached PDFs.
package pdf

import "github.com/troupe/troupe"

// Config holds the utility's settings.
type Config struct {
	Vision    troupe.Model
	PageBytes int
}

// New returns the utility "pdf-reader".
func New(Config) (*troupe.Utility, error) { return &troupe.Utility{Name: "pdf-reader"}, nil }
