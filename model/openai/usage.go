package openai

import (
	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/rawjson"
)

// decodeUsage reads the counts of either API.
func decodeUsage(s *rawjson.Scanner, u *troupe.Usage) {
	total := 0
	for members := s.Object(); s.Next(&members); {
		switch string(members.Key) {
		case "prompt_tokens", "input_tokens":
			u.Input, _ = s.Int()
		case "completion_tokens", "output_tokens":
			u.Output, _ = s.Int()
		case "total_tokens":
			total, _ = s.Int()
		case "prompt_tokens_details", "prompt_token_details", "completion_tokens_details", "input_tokens_details", "output_tokens_details":
			for details := s.Object(); s.Next(&details); {
				decodeUsageDetail(s, details.Key, u)
			}
		default:
			decodeUsageDetail(s, members.Key, u)
		}
	}
	if u.Input > 0 {
		u.Output = max(u.Output, total-u.Input) // xAI and Gemini count reasoning only in the total
	}
}

func decodeUsageDetail(s *rawjson.Scanner, key []byte, u *troupe.Usage) {
	count, _ := s.Int()
	switch string(key) {
	case "cached_tokens", "num_cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens":
		u.CacheRead = max(u.CacheRead, count)
	case "cache_write_tokens", "cache_creation_input_tokens":
		u.CacheWrite = max(u.CacheWrite, count)
	case "reasoning_tokens":
		u.Reasoning = max(u.Reasoning, count)
	}
}
