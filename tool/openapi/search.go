package openapi

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/tool/openapi/internal/rank"
	"github.com/troupe/troupe/tool/openapi/internal/spec"
)

const (
	maxRevealed   = 5
	maxListed     = 15
	maxTopics     = 600 // bytes of the list of tags
	maxLine       = 160
	maxQueryBytes = 1000
)

// A catalog finds the tools of an API that has too many to show.
type catalog struct {
	names, lines []string
	// byName is keyed by tools' names and operationIds, in lower case.
	byName map[string]int
	topics string
	index  func() *rank.Index
}

func newCatalog(entries []entry) *catalog {
	c := &catalog{byName: make(map[string]int, 2*len(entries))}
	documents := make([][]rank.Field, len(entries))
	tagged := map[string]int{}
	for i, e := range entries {
		about, _, _ := strings.Cut(describe(e.Operation), "\n")
		c.names = append(c.names, e.name)
		c.lines = append(c.lines, e.name+": "+spec.Shorten(about, maxLine)+" ("+e.Method+" "+e.Path+")")
		c.byName[strings.ToLower(e.ID)], c.byName[strings.ToLower(e.name)] = i, i
		documents[i] = []rank.Field{
			{Text: e.ID, Weight: 2}, {Text: e.Summary, Weight: 3}, {Text: e.Path, Weight: 1.5},
			{Text: strings.Join(e.Tags, " "), Weight: 1}, {Text: spec.Shorten(e.Description, maxToolDescription), Weight: 0.7},
			{Text: verbsOf(e.Method), Weight: 1},
		}
		for _, tag := range e.Tags {
			tagged[tag]++
		}
	}
	tags := slices.Sorted(maps.Keys(tagged))
	slices.SortStableFunc(tags, func(a, b string) int { return tagged[b] - tagged[a] })
	if len(tags) > 0 {
		c.topics = " Its topics: " + spec.Shorten(strings.Join(tags, ", "), maxTopics)
	}
	c.index = sync.OnceValue(func() *rank.Index { return rank.New(documents) })
	return c
}

// verbsOf gives the words that people use for a method, whichever the document chose.
func verbsOf(method string) string {
	switch method {
	case "GET":
		return "get list read show fetch"
	case "POST":
		return "post create add new send"
	case "PUT", "PATCH":
		return method + " update edit change set"
	case "DELETE":
		return "delete remove cancel"
	}
	return method
}

func (c *catalog) prompt(searchName string) string {
	return fmt.Sprintf("This API has %d operations, too many to show. To use one, first find it with %s, and then call it.%s", len(c.names), searchName, c.topics)
}

func (c *catalog) tool(name, utility string) *troupe.Tool {
	type search struct {
		Query string `json:"query" jsonschema:"a few words for what you want to do, such as 'create invoice', or a tool's name"`
	}
	tool := troupe.Func(name, fmt.Sprintf("Find the tools of the %s API for a task. You can then call the best matches.", utility),
		func(_ context.Context, in search) (troupe.Result, error) { return c.search(in.Query), nil })
	tool.ReadOnly, tool.Indication = true, "Searching the tools of "+utility
	return tool
}

func (c *catalog) search(query string) troupe.Result {
	query = spec.Shorten(query, maxQueryBytes)
	found := c.named(query)
	reveal := len(found)
	if found == nil {
		found = c.index().Search(query, maxListed)
		reveal = min(len(found), maxRevealed)
	}
	if found == nil {
		return troupe.Result{Text: "No tool matches. Try other words, in the language of the API." + c.topics}
	}
	result := troupe.Result{Text: "You can now call:"}
	for n, i := range found {
		if n < reveal {
			result.Reveal = append(result.Reveal, c.names[i])
		} else if n == reveal {
			result.Text += "\nTo call one of these, search for its name first:"
		}
		result.Text += "\n- " + c.lines[i]
	}
	return result
}

// named returns the tools of a query that holds nothing but their names. A plain
// word is searched for, even if an operation has it as its id.
func (c *catalog) named(query string) (found []int) {
	for _, word := range strings.FieldsFunc(query, func(r rune) bool { return strings.ContainsRune(" ,\n\"'`", r) }) {
		i, ok := c.byName[strings.ToLower(word)]
		if !ok || len(rank.Words(word)) < 2 && !strings.EqualFold(word, c.names[i]) || len(found) == maxListed {
			return nil
		}
		found = append(found, i)
	}
	return found
}
