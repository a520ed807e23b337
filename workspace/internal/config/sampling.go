package config

import (
	"cmp"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
)

// ReadSettings returns the defaults, with each key that is given replaced whole.
func ReadSettings(keys *conf.Section, defaults troupe.Settings) troupe.Settings {
	s := troupe.Settings{
		Temperature:   cmp.Or(keys.Get("temperature").Number(0, 2), defaults.Temperature),
		TopP:          cmp.Or(keys.Get("topP").Number(0, 1), defaults.TopP),
		MaxTokens:     cmp.Or(keys.Get("maxTokens").Count(1), defaults.MaxTokens),
		ContextWindow: cmp.Or(keys.Get("contextWindow").Count(1), defaults.ContextWindow),
		Reasoning:     cmp.Or(keys.Get("reasoning").OneOf("none", "minimal", "low", "medium", "high"), defaults.Reasoning),
		Stop:          defaults.Stop,
		Extra:         defaults.Extra,
	}
	if stop := keys.Get("stop"); stop.IsSet() {
		s.Stop = nil
		for _, item := range stop.List() {
			if text := item.Text(); text != "" {
				s.Stop = append(s.Stop, text)
			}
		}
	}
	if extra := keys.Get("extra"); extra.IsSet() {
		s.Extra = extra.Object()
	}
	return s
}
