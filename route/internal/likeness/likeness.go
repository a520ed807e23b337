// Package likeness says which agent's examples a message is most like.
//
//	index := &likeness.Index{Embedder: embedder, Agents: agents}
//	ranking, err := index.Rank(ctx, "Where is my parcel?")
//
// Embedders differ in their range: unrelated texts have a cosine near 0 under one, and
// near 0.8 under another. So a closeness here is 1 for the same text, and 0 for texts that
// are as far apart as the examples of different agents are.
package likeness

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/troupe/troupe"
)

const (
	// maxPhrases bounds what is taken from one description.
	maxPhrases = 64
	// maxTexts bounds a ranking.
	maxTexts = 12
	// sameCloseness is that of texts which an embedder can hardly tell apart.
	sameCloseness = 0.98
)

// An Agent is known by its examples, and by the phrases of its description.
type Agent struct {
	Name, Description string
	Examples          []string
}

// An Index embeds its agents' texts once, on first use. It is safe for concurrent use.
type Index struct {
	Embedder troupe.Embedder
	Agents   []Agent
	// Cache, if set, is a folder that keeps the vectors for other indexes and processes.
	Cache string

	once     sync.Once
	building chan struct{}
	space    atomic.Pointer[space]
}

// A Text is an example or a phrase, with its closeness to a message.
type Text struct {
	Agent, Text string
	IsExample   bool
	Closeness   float32
}

// A Ranking compares a message with the agents. Its lists begin with the closest.
type Ranking struct {
	// Agents has the closest text of the two closest agents, with a closeness in which the next one counts too.
	// If the message repeats an example of only one agent, it has just that, with a closeness of 1.
	Agents []Text
	// Texts has the three closest of each agent.
	Texts []Text
	// Vague is the closeness to messages whose subject the embedder cannot tell.
	Vague float32
}

// A space has the vectors of each agent's texts, with its examples first.
type space struct {
	texts   [][]Text
	vectors [][]vector
	vague   []vector
	// floor is the cosine that counts as a closeness of 0.
	floor float32
}

// Rank embeds one or more wordings of a message, and compares their mean with the agents' texts.
func (x *Index) Rank(ctx context.Context, wordings ...string) (Ranking, error) {
	if loader, ok := x.Embedder.(interface{ Start(context.Context) error }); ok {
		if err := loader.Start(ctx); err != nil {
			return Ranking{}, err
		}
	}
	s, texts := x.space.Load(), slices.Clip(wordings)
	if s == nil {
		texts = append(texts, probe)
	}
	// This comes first, so that turns do not queue up for an embedder that is down.
	vectors, err := embed(ctx, x.Embedder, texts)
	if err == nil && s == nil {
		s, err = x.build(ctx, vectors[len(wordings)])
	}
	if err != nil {
		return Ranking{}, err
	}
	if len(vectors[0]) != len(s.vague[0]) {
		x.space.Store(nil)
		return Ranking{}, errChanged
	}
	return s.rank(wordings[0], mean(vectors[:len(wordings)]).unit()), nil
}

var errChanged = errors.New("the embedder's vectors have changed their length")

func (x *Index) build(ctx context.Context, probed vector) (*space, error) {
	x.once.Do(func() { x.building = make(chan struct{}, 1) })
	select {
	case x.building <- struct{}{}:
		defer func() { <-x.building }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if s := x.space.Load(); s != nil {
		return s, nil
	}
	vectors := cache{x.Cache, x.Embedder, probed}
	neutral, err := vectors.of(ctx, slices.Concat(unrelated, vague))
	if err != nil {
		return nil, err
	}
	s := &space{vague: neutral[len(unrelated):]}
	var centres []vector
	for _, agent := range x.Agents {
		words := slices.Concat(agent.Examples, phrasesOf(agent))
		if len(words) == 0 {
			continue
		}
		own, err := vectors.of(ctx, words)
		if err != nil {
			return nil, err
		}
		texts := make([]Text, len(words))
		for i, text := range words {
			texts[i] = Text{Agent: agent.Name, Text: text, IsExample: i < len(agent.Examples)}
		}
		s.texts, s.vectors = append(s.texts, texts), append(s.vectors, own)
		if len(agent.Examples) > 0 {
			centres = append(centres, mean(own[:len(agent.Examples)]))
		}
	}
	s.floor = floorOf(centres, mean(neutral[:len(unrelated)]))
	x.space.Store(s)
	return s, nil
}

// phrasesOf leaves out a heading that is only the agent's name, since all of its subject is close to that.
func phrasesOf(agent Agent) []string {
	var phrases []string
	name, _, _ := strings.Cut(agent.Description, ":")
	description := agent.Description
	if strings.EqualFold(strings.NewReplacer("_", " ", "-", " ").Replace(agent.Name), name) && len(agent.Examples) > 0 {
		description = description[len(name):]
	}
	for phrase := range strings.FieldsFuncSeq(description, func(r rune) bool { return strings.ContainsRune(",.;:\n，。、；：", r) }) {
		if phrase = strings.TrimSpace(phrase); len(phrase) > 1 && len(phrases) < maxPhrases {
			phrases = append(phrases, phrase)
		}
	}
	return phrases
}

// floorOf returns the mean cosine between examples of different agents, or that between
// examples and unrelated texts if it is higher, as it is for a single agent.
func floorOf(centres []vector, unrelated vector) float32 {
	const highest = 0.95 // of agents that have the same examples
	all, n := mean(centres), float32(len(centres))
	floor := all.dot(unrelated)
	if n > 1 {
		between := n * n * all.dot(all)
		for _, centre := range centres {
			between -= centre.dot(centre)
		}
		floor = max(floor, between/(n*(n-1)))
	}
	return min(floor, highest)
}

func (s *space) rank(words string, message vector) Ranking {
	closeness := func(v vector) float32 { return (message.dot(v) - s.floor) / (1 - s.floor) }
	closest := func(a, b Text) int { return cmp.Compare(b.Closeness, a.Closeness) }
	var r Ranking
	var quoted, alike []Text // at most one example of each agent
	for _, v := range s.vague {
		r.Vague = max(r.Vague, closeness(v))
	}
	for agent, texts := range s.texts {
		texts = slices.Clone(texts)
		for i := range texts {
			texts[i].Closeness = closeness(s.vectors[agent][i])
		}
		if i := slices.IndexFunc(texts, func(t Text) bool { return t.IsExample && sameWords(t.Text, words) }); i >= 0 {
			texts[i].Closeness = 1
			quoted = append(quoted, texts[i])
		}
		slices.SortStableFunc(texts, closest)
		if i := slices.IndexFunc(texts, func(t Text) bool { return t.IsExample }); i >= 0 && texts[i].Closeness >= sameCloseness {
			alike = append(alike, texts[i])
		}
		best := texts[0]
		best.Closeness = (2*best.Closeness + max(texts[min(1, len(texts)-1)].Closeness, 0)) / 3
		r.Agents, r.Texts = append(r.Agents, best), append(r.Texts, texts[:min(len(texts), 3)]...)
	}
	if len(quoted) == 0 {
		quoted = alike
	}
	if len(quoted) == 1 {
		r.Agents, quoted[0].Closeness = quoted, 1
	}
	slices.SortStableFunc(r.Agents, closest)
	slices.SortStableFunc(r.Texts, closest)
	r.Agents, r.Texts = r.Agents[:min(len(r.Agents), 2)], r.Texts[:min(len(r.Texts), maxTexts)]
	return r
}

func sameWords(a, b string) bool {
	const ends = " .?!。？！"
	return strings.EqualFold(strings.Trim(a, ends), strings.Trim(b, ends))
}
