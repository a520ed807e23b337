package wire

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/model/internal/rawjson"
)

// CheckSettings refuses what cannot be written as a request.
func (c *Client) CheckSettings(s *troupe.Settings) error {
	var err error
	var scanner rawjson.Scanner
	notFinite := func(value *float64) bool { return value != nil && (math.IsNaN(*value) || math.IsInf(*value, 0)) }
	switch {
	case notFinite(s.Temperature) || notFinite(s.TopP):
		err = errors.New("temperature or topP is not a finite number")
	case len(s.Extra) > 0 && string(s.Extra) != "null" && !scanner.IsObject(s.Extra):
		err = errors.New("extra is not a JSON object")
	case !slices.Contains([]string{"", "none", "minimal", "low", "medium", "high", "xhigh", "max"}, s.Reasoning):
		err = fmt.Errorf("reasoning is %.40q, not none, minimal, low, medium or high", s.Reasoning)
	default:
		return nil
	}
	return c.Error(nil, err.Error(), "correct the model's settings")
}

// Extra returns the members of settings that were checked.
func Extra(s *troupe.Settings) (extra jsonx.Value) {
	if len(s.Extra) > 0 {
		extra, _ = jsonx.Parse(s.Extra)
	}
	return extra
}
