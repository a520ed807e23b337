// Package image lets an agent make pictures and look at them.
package image

import (
	"time"

	"github.com/troupe/troupe"
)

// GeneratorConfig holds the settings of [NewGenerator].
type GeneratorConfig struct {
	Model, BaseAddress, APIKey, Size, Quality string
	Timeout                                   time.Duration
}

// ReaderConfig holds the settings of [NewReader].
type ReaderConfig struct {
	Model      troupe.Model
	AllowHosts []string
}

// NewGenerator returns the utility "image-generator".
func NewGenerator(GeneratorConfig) (*troupe.Utility, error) {
	return &troupe.Utility{Name: "image-generator"}, nil
}

// NewReader returns the utility "image-reader".
func NewReader(ReaderConfig) (*troupe.Utility, error) {
	return &troupe.Utility{Name: "image-reader"}, nil
}
