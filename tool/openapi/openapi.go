// Package openapi makes a utility of an OpenAPI document or a ChatGPT plugin.
package openapi

import (
	"context"
	"errors"

	"github.com/troupe/troupe"
)

// Load reads source, which is a file or an address.
func Load(ctx context.Context, source string, config Config) (*troupe.Utility, error) {
	return nil, errors.ErrUnsupported
}
