package pdf

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	maxRangesBytes = 1000
	lastPage       = math.MaxInt32 - 1
)

// A span is the pages from first to last.
type span struct{ first, last int }

// ranges are spans in order, that do not touch.
type ranges []span

// parseRanges reads "3", "2-5", "4-", "4-end", "all" and lists of those.
func parseRanges(text string) (ranges, error) {
	invalid := fmt.Errorf(`pages is %.40q; write it like "3", "2-5", "4-" or "1,7-9", counting from 1`, text)
	if len(text) > maxRangesBytes {
		return nil, invalid
	}
	text = strings.NewReplacer("–", "-", "—", "-", "..", "-", "to", "-", "all", "1-", "pages", "", "page", "",
		"[", "", "]", "", ";", ",", "and", ",").Replace(strings.ToLower(text))
	var spans ranges
	for item := range strings.SplitSeq(cmp.Or(strings.TrimSpace(text), "1-"), ",") {
		if strings.TrimSpace(item) == "" {
			continue
		}
		from, to, isSpan := strings.Cut(item, "-")
		next := span{pageNumber(from), pageNumber(to)}
		switch to = strings.TrimSpace(to); {
		case !isSpan:
			next.last = next.first
		case to == "" || to == "end" || to == "last":
			next.last = lastPage
		}
		if next.first < 1 || next.last < next.first {
			return nil, invalid
		}
		spans = append(spans, next)
	}
	if spans == nil {
		return nil, invalid
	}
	return spans.merged(), nil
}

// pageNumber returns 0 for what is no number.
func pageNumber(text string) int {
	number, _ := strconv.ParseUint(strings.TrimSpace(text), 10, 64) // too large a number gives the largest
	return int(min(number, lastPage))
}

func (r ranges) merged() ranges {
	slices.SortFunc(r, func(a, b span) int { return a.first - b.first })
	merged := r[:1]
	for _, next := range r[1:] {
		if previous := &merged[len(merged)-1]; next.first <= previous.last+1 {
			previous.last = max(previous.last, next.last)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

func (r ranges) within(first, last int) (kept ranges) {
	for _, s := range r {
		if s = (span{max(s.first, first), min(s.last, last)}); s.first <= s.last {
			kept = append(kept, s)
		}
	}
	return kept
}

func (r ranges) pages(yield func(int) bool) {
	for _, s := range r {
		for page := s.first; page <= s.last; page++ {
			if !yield(page) {
				return
			}
		}
	}
}

func (r ranges) String() string {
	items := make([]string, len(r))
	for i, s := range r {
		if items[i] = strconv.Itoa(s.first); s.last > s.first {
			items[i] += "-" + strconv.Itoa(s.last)
		}
	}
	return strings.Join(items, ",")
}
