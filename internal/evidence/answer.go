package evidence

import (
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
)

var (
	yeses         = set("yes yeah yep yup y sure ok okay correct right exactly fine great perfect good sounds definitely absolutely true course oui ja gerne si claro sim да 是 好 对 要 は")
	negations     = set("no not non nope nah n never none nothing neither nor without dont doesnt cannot false quit stopped gave former ex nein nicht kein keine keinen ohne sin sans nao нет 不 没")
	affirmations  = set("ido iam ihave wedo please")
	removals      = set("forget remove delete erase clear scratch strike drop ignore disregard withdraw retract skip omit blank loschen losche streichen borra borrar elimina olvida supprimez 删")
	denials       = set("not nicht")
	alternatives  = set("or oder o ou 或 还")
	keeping       = set("have want keep use save store record need share give include put")
	referringBack = set("same previous earlier original gleiche gleichen selbe dieselbe vorher mismo misma anterior meme 同")
	// pointingBack refer back only in a quote, since they are common.
	pointingBack = set("before last first again back old other usual already above erste wieder antes primero 前 样")
)

func isNegative(words []word) bool {
	return slices.ContainsFunc(words, func(w word) bool { return negations[w.text] && w.text != "n" || w.text == "t" && w.gap == '\'' })
}

// IsYesOrNo reports whether a text is only a yes or a no, which says nothing without its question.
func IsYesOrNo(text string) bool {
	words := split(text)
	return len(words) > 0 && !slices.ContainsFunc(words, func(w word) bool {
		return !yeses[w.text] && !negations[w.text] && w.text != "please" && w.text != "thanks"
	})
}

// NamesOnly reports whether a text only speaks of a field, as "my phone number" does, and gives no value.
func NamesOnly(text, name string) bool {
	topic := field{name: name}.nameWords()
	return !slices.ContainsFunc(split(text), func(w word) bool {
		return !fillers[w.text] && !removals[w.text] && w.text != "number" && !slices.ContainsFunc(topic, func(t word) bool { return t.text == w.text })
	})
}

// AreAlike reports whether the names of two fields share a word, as from_city and to_city do.
func AreAlike(name, other string) bool {
	return slices.ContainsFunc(field{name: name}.topic(), func(w word) bool { return slices.ContainsFunc(field{name: other}.topic(), w.inflects) })
}

// agrees reports whether a user's message opens with a yes to a question, and has no "but not".
func (p *passage) agrees() bool {
	if p.question == nil {
		return false
	}
	words := p.words()
	return has(words[:min(len(words), 3)], yeses) && !isNegative(words)
}

// answers reports whether a passage plainly says yes, or no, about a field: either by
// naming it, or in reply to a question that does.
func (p *passage) answers(yes bool, f field) bool {
	topic, words := f.topic(), p.words()
	for _, clause := range clauses(words) {
		named := len(topic) > 0 && !slices.ContainsFunc(topic, func(w word) bool { return !slices.ContainsFunc(clause, w.resembles) })
		if named && isNegative(clause) != yes {
			return true
		}
	}
	if len(words) == 0 || !p.question.asksFor(f) {
		return false
	}
	opening := clauses(words)[0]
	if plain := joined(opening); plain == "whynot" || plain == "noproblem" {
		return yes
	}
	if yes {
		return !isNegative(opening) && (has(opening[:min(len(opening), 3)], yeses) || affirmations[joined(opening)])
	}
	return negations[opening[0].text] || len(opening) <= 4 && isNegative(opening)
}

// asksFor reports whether a question has a word of a field's name, title or description.
func (p *passage) asksFor(f field) bool {
	about := slices.DeleteFunc(split(f.get("title").Text+" "+f.get("description").Text), func(w word) bool { return fillers[w.text] })
	return p != nil && slices.ContainsFunc(append(f.topic(), about...), func(w word) bool { return slices.ContainsFunc(p.words(), w.resembles) })
}

// isAboutAnother reports whether every message with the quote answers a question that names another field.
func (k *checker) isAboutAnother(f field) bool {
	return !k.said(func(p *passage) bool {
		return p.count(k.quote.words()) > 0 && (p.question.asksFor(f) ||
			!slices.ContainsFunc(f.root.Get("properties").Members, func(m jsonx.Member) bool { return p.question.asksFor(field{name: m.Name}) }))
	})
}

func (k *checker) supportsAnswer(yes bool, f field) bool {
	if k.said(func(p *passage) bool { return p.answers(yes, f) }) {
		return true
	}
	if k.quote == nil {
		return false
	}
	words := k.quote.words()
	switch {
	case len(words) == 1 && (yeses[words[0].text] || negations[words[0].text]):
		return yeses[words[0].text] == yes && !k.isAboutAnother(f)
	case k.quote.answers(!yes, f) && (yes || !k.quote.tells(f)): // "I used to smoke" may mean no
		return false
	}
	return k.quote.tells(field{})
}

func (k *checker) supportsChoice(text string, choices []jsonx.Value, f field) bool {
	names := func(choice string) func(*passage) bool {
		words := split(choice)
		// "Delta" names "Delta Airlines" if the other choices are airlines too.
		own := slices.DeleteFunc(slices.Clone(words), func(w word) bool {
			return slices.ContainsFunc(choices, func(other jsonx.Value) bool {
				return other.Text != choice && slices.ContainsFunc(split(other.Text), w.inflects)
			})
		})
		return func(p *passage) bool {
			n := p.count(words)
			for _, other := range choices { // "Premium Economy" does not name "Economy"
				if longer := split(other.Text); n > 0 && len(longer) > len(words) && occurrences(longer, joined(words)) > 0 {
					n -= p.count(longer)
				}
			}
			if n > 0 { // "Good morning" and "not the morning" choose nothing
				if mornings[joined(words)] || evenings[joined(words)] {
					n -= p.count(split("good " + choice))
				}
				return n > p.count(split("not "+choice))+p.count(split("not the "+choice))
			}
			return len(words) == 0 && strings.Contains(p.text, choice) ||
				len(joined(own)) > 2 && !slices.ContainsFunc(own, func(w word) bool { return !slices.ContainsFunc(p.words(), w.inflects) })
		}
	}
	const maxCompared = 300
	proposes := func(p *passage) bool {
		return names(text)(p) && (!has(p.words(), alternatives) || len(choices) > maxCompared ||
			!slices.ContainsFunc(choices, func(other jsonx.Value) bool { return other.Text != text && names(other.Text)(p) }))
	}
	if k.said(names(text)) || k.agreed(proposes) {
		return true
	}
	if !k.quote.tells(f) {
		return false
	}
	return isNegative(k.quote.words()) || len(choices) > maxCompared ||
		!slices.ContainsFunc(choices, func(other jsonx.Value) bool { return len(other.Text) > 2 && k.quote.count(split(other.Text)) > 0 })
}

// Withdraws reports whether the user's latest words take back the claim's Kept value: as
// in "forget the phone number", or in the words of its Quote.
func (s *Sources) Withdraws(c Claim) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.catchUp()
	var latest []*passage
	for _, p := range slices.Backward(s.passages) {
		if p.kind != typed {
			continue
		}
		if latest = append(latest, p); p.question != nil {
			break
		}
	}
	topic := field{name: c.Name}.topic()
	for _, p := range latest {
		for _, clause := range clauses(p.words()) {
			named := slices.ContainsFunc(topic, func(w word) bool { return slices.ContainsFunc(clause, w.resembles) }) ||
				occurrences(clause, joined(split(c.Kept.Text))) > 0
			if negative := isNegative(clause); named && (has(clause, removals) && !negative || negative && has(clause, keeping)) {
				return true
			}
		}
	}
	quote := quoteIn(latest, c.Quote)
	return quote.tells(field{name: c.Name}) && (!quote.english || has(quote.words(), removals) || isNegative(quote.words()) || has(quote.words(), takingBack))
}

var takingBack = set("out off back away wrong mistake cancel empty rather private instead anymore longer")
