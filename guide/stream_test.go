package guide

import (
	"encoding/json"
	"math/rand/v2"
	"testing"
	"unicode/utf8"
)

func FuzzMessageStream(f *testing.F) {
	f.Add(`a\n\"é😀\ud83d\ude00\u00e9\\`, uint8(1))
	f.Add(`\ud83d x \ude00\ud83d\ud83d\ude00`, uint8(4))
	f.Add(`\u12`, uint8(2))
	f.Fuzz(func(t *testing.T, content string, size uint8) {
		arguments := `{"artifact":{"message":"no","l":["}"]},"x":"message","message" : "` + content + `","end":true}`
		var stream messageStream
		var got string
		for rest := arguments; rest != ""; {
			n := min(int(size%8)+1, len(rest))
			got, rest = got+stream.add(rest[:n]), rest[n:]
		}
		var want string
		if json.Unmarshal([]byte(`"`+content+`"`), &want) == nil && utf8.ValidString(content) && got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestFitAlwaysGivesAValidAgenda(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var plan agenda
		for range 1 + random.IntN(12) {
			plan = append(plan, Item{"t", 1 + random.IntN([]int{2, 9, maxTurns}[random.IntN(3)])})
		}
		remaining := 1 + random.IntN(20)
		fitted := plan.fit(remaining, true)
		if fitted.total() != remaining || len(fitted) != min(len(plan), remaining) || len(fitted.countDown()) > 0 && fitted.countDown().total() != remaining-1 {
			t.Fatalf("%v became %v for %d turns", []Item(plan), []Item(fitted), remaining)
		}
		for _, item := range fitted {
			if item.Resource < 1 {
				t.Fatalf("%v became %v", []Item(plan), []Item(fitted))
			}
		}
	}
}
