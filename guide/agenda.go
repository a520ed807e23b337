package guide

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
)

const maxItems = 100

// An Item is a topic, and the number of turns that it gets.
type Item struct {
	Title    string `json:"title"`
	Resource int    `json:"resource"`
}

type agenda []Item

// readAgenda checks a model's plan, apart from its sum, which fit mends. Beside an error
// it returns what can be saved of it.
func readAgenda(proposed jsonx.Value) (agenda, error) {
	if proposed.Kind == jsonx.String { // a list that was encoded twice
		if text, err := jsonx.Mend(proposed.Text); err == nil {
			proposed, _ = jsonx.Parse(text)
		}
	}
	if proposed.Kind != jsonx.Array || len(proposed.Items) > maxItems {
		return nil, fmt.Errorf("it must be a list of at most %d items, each with a title and a resource", maxItems)
	}
	var plan agenda
	var faults []string
	for i, item := range proposed.Items {
		title := item.Get("title")
		text := strings.TrimSpace(title.Text)
		turns, whole := wholeNumber(item.Get("resource"))
		if !whole {
			faults = append(faults, fmt.Sprintf("item %d's resource must be a whole number of turns above 0, not %.40s", i+1, item.Get("resource")))
		}
		if title.Kind != jsonx.String || text == "" || jsonx.IsNumber(text) {
			faults = append(faults, fmt.Sprintf("item %d's title must be text, not %.40s", i+1, title))
			continue
		}
		plan = append(plan, Item{text, turns})
	}
	if len(faults) > 0 {
		return plan, errors.New(strings.Join(faults, "; "))
	}
	return plan, nil
}

// wholeNumber reads 3, 3.0 and "3". For anything else it returns 1 and false.
func wholeNumber(value jsonx.Value) (int, bool) {
	text := strings.TrimSpace(value.Text)
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || !jsonx.IsNumber(text) || n < 1 || n > maxTurns || n != math.Trunc(n) {
		return 1, false
	}
	return int(n), true
}

func (a agenda) total() (turns int) {
	for _, item := range a {
		turns += item.Resource
	}
	return turns
}

// fit makes a plan valid by arithmetic: it merges the tail if items outnumber turns,
// and scales the rest by largest remainder, to at least one turn each.
func (a agenda) fit(remaining int, exact bool) agenda {
	total := a.total()
	if len(a) == 0 || total == remaining || total < remaining && !exact {
		return a
	}
	a = slices.Clone(a)
	for ; len(a) > remaining; a = a[:len(a)-1] {
		last, before := a[len(a)-1], &a[len(a)-2]
		before.Title, before.Resource = before.Title+"; "+last.Title, before.Resource+last.Resource
	}
	// owed is what rounding took from each item, in parts of total.
	owed, order := make([]int64, len(a)), make([]int, len(a))
	for i := range a {
		share := int64(a[i].Resource) * int64(remaining)
		a[i].Resource = int(max(share/int64(total), 1))
		owed[i], order[i] = share-int64(a[i].Resource)*int64(total), i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(owed[j], owed[i]) })
	for _, i := range order[:max(remaining-a.total(), 0)] {
		a[i].Resource++
	}
	for excess := a.total() - remaining; excess > 0; excess-- { // after raising items to 1
		largest := 0
		for i := range a {
			if a[i].Resource >= a[largest].Resource {
				largest = i
			}
		}
		a[largest].Resource--
	}
	return a
}

// countDown returns the plan for the turns after this one.
func (a agenda) countDown() agenda {
	rest := append(agenda{}, a...)
	if len(rest) > 0 {
		if rest[0].Resource--; rest[0].Resource == 0 {
			return rest[1:]
		}
	}
	return rest
}

func (a agenda) String() string {
	if len(a) == 0 {
		return "None"
	}
	var text strings.Builder
	for i, item := range a {
		fmt.Fprintf(&text, "%d. [%s] %s\n", i+1, turnCount(item.Resource), item.Title)
	}
	return text.String() + "Total = " + turnCount(a.total())
}

func turnCount(n int) string {
	if n == 1 {
		return "1 turn"
	}
	return strconv.Itoa(n) + " turns"
}
