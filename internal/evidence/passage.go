package evidence

import (
	"iter"
	"slices"
	"strings"
	"time"
)

type passageKind uint8

const (
	returned passageKind = iota // by a tool, or from a file
	typed
	state
)

// A passage is one message, file or result. It is split into words when it is first searched.
type passage struct {
	kind passageKind
	text string
	load func() string
	seq  int64
	time time.Time
	// question is the agent's message that the user answered.
	question *passage
	// arguments are those of the call that a result belongs to.
	arguments *passage

	asWritten, asSpoken []word
}

func (p *passage) words() []word {
	if p.load != nil {
		p.text, p.load = p.load(), nil
	}
	if p.asWritten == nil {
		p.asWritten = split(p.text)
	}
	return p.asWritten
}

func (p *passage) spoken() []word {
	if p.asSpoken == nil {
		p.asSpoken = spoken(p.words())
	}
	return p.asSpoken
}

// count returns how often the words stand in the passage, however they are spaced or spelled out.
func (p *passage) count(words []word) int {
	if n := occurrences(p.words(), joined(words)); n > 0 {
		return n
	}
	return occurrences(p.spoken(), joined(spoken(words)))
}

func occurrences(words []word, letters string) (n int) {
	for range places(words, letters) {
		n++
	}
	return n
}

// places yields the start and the end of each run of whole words that spells the letters.
func places(words []word, letters string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for i := 0; i < len(words) && letters != ""; i++ {
			rest, end := letters, i
			for ; rest != "" && end < len(words) && strings.HasPrefix(rest, words[end].text); end++ {
				rest = rest[len(words[end].text):]
			}
			if rest == "" && startsWord(words, i) && endsWord(words, end) {
				if !yield(i, end) {
					return
				}
				i = end - 1
			}
		}
	}
}

func startsWord(words []word, i int) bool {
	return words[i].gap != glued && (words[i].gap != '\'' || len(words[i].text) > 2)
}

func endsWord(words []word, end int) bool {
	return end == len(words) || words[end].gap != glued && (words[end].gap != '\'' || words[end].text != "t")
}

// A quotation is a model's quote that was found in a passage.
type quotation struct {
	*passage
	// english says that the rules know the language, so that they can insist on its words.
	english bool
	// taken has the words that give the user's name or number, and so nothing else.
	taken []word
}

// quoteIn finds a quote, which may leave words out with an ellipsis.
func quoteIn(passages []*passage, quote string) *quotation {
	var source *passage
	for piece := range strings.SplitSeq(strings.ReplaceAll(quote, "…", "..."), "...") {
		words := split(piece)
		if len(words) == 0 {
			continue
		}
		source = nil
		for _, p := range slices.Backward(passages) {
			if p.count(words) > 0 && (p.arguments == nil || p.arguments.count(words) == 0) {
				source = p
				break
			}
		}
		if source == nil {
			return nil
		}
	}
	if source == nil {
		return nil
	}
	q := &quotation{passage: &passage{text: quote, time: source.time, question: source.question}}
	q.english = source.isEnglish() || source.question != nil && source.question.isEnglish() || !slices.ContainsFunc(q.spoken(), func(w word) bool {
		_, isDay := dayWords[w.text]
		return !w.digits && !isDay && !fillers[w.text] && !evenings[w.text] && weekdays[w.text] == 0
	})
	return q
}

func (p *passage) isEnglish() bool {
	return slices.ContainsFunc(p.words(), func(w word) bool { return englishWords[w.text] || w.text == "i" && w.capital })
}

// tells reports whether a quote says more than a greeting and the name of the field or of the user.
func (q *quotation) tells(f field) bool {
	topic := f.nameWords()
	return q != nil && slices.ContainsFunc(q.words(), func(w word) bool {
		return !fillers[w.text] && !yeses[w.text] && !slices.ContainsFunc(topic, w.resembles) && !slices.ContainsFunc(q.taken, w.inflects)
	})
}

// mayTell reports whether a quote in a language that the rules do not know could be a number, a
// date or a time: it is about as short as one, or it answers a question about the field.
func (q *quotation) mayTell(f field) bool {
	const maxWords = 3
	length := 0.0
	for _, w := range q.words() {
		if length++; w.unspaced {
			length -= 0.5
		}
	}
	return !q.english && q.tells(f) && (length <= maxWords || q.question.asksFor(f))
}
