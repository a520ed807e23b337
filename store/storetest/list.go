package storetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/troupe/troupe"
)

func listTests() []test {
	return []test{
		{"the most recently updated is first", testListOrder},
		{"filters combine and pages join up", testListFilters},
		{"filters are exact", testListExact},
		{"equal times fall by ID", testListTies},
		{"paging survives changes", testListWhileChanging},
		{"no limit means all", testListAll},
	}
}

func testListOrder(f *fixture) {
	equal(f, "an empty store", f.listIDs(troupe.Query{}), nil)
	for _, id := range []string{"b", "c", "a"} {
		f.createAs(troupe.Conversation{ID: id, Agent: "helper", Owner: "ann", Title: "About " + id})
		tick()
	}
	equal(f, "when new", f.listIDs(troupe.Query{}), []string{"a", "c", "b"})
	f.submit("b", user("hello"))
	tick()
	f.append(f.claim("c", long), reply("hi"))
	equal(f, "after events", f.list(troupe.Query{}), []troupe.Conversation{f.get("c"), f.get("b"), f.get("a")})
}

func newestFirst(a, b troupe.Conversation) int {
	return cmp.Or(b.Updated.Compare(a.Updated), cmp.Compare(b.ID, a.ID))
}

func testListFilters(f *fixture) {
	owners, agents := []string{"", "ann", "bob"}, []string{"", "sales", "support"}
	statuses := []troupe.Status{"", troupe.StatusIdle, troupe.StatusRunning, troupe.StatusWaiting}
	var all []troupe.Conversation
	for i := range 36 {
		id := fmt.Sprint("c", i*7%36)
		f.createAs(troupe.Conversation{ID: id, Owner: owners[i%3], Agent: agents[1+i/3%2]})
		switch statuses[1+i/6%3] {
		case troupe.StatusRunning:
			f.submit(id, user("hello"))
		case troupe.StatusWaiting:
			f.release(f.claim(id, long), troupe.StatusWaiting, 0)
		}
		all = append(all, f.get(id))
	}
	slices.SortFunc(all, newestFirst)
	for _, owner := range owners {
		for _, agent := range agents {
			for _, status := range statuses {
				var want []string
				for _, c := range all {
					if cmp.Or(owner, c.Owner) == c.Owner && cmp.Or(agent, c.Agent) == c.Agent && cmp.Or(status, c.Status) == c.Status {
						want = append(want, c.ID)
					}
				}
				for _, limit := range []int{0, 1, 5, 100} {
					query := troupe.Query{Owner: owner, Agent: agent, Status: status, Limit: limit}
					equal(f, fmt.Sprintf("the pages of %+v", query), f.pages(query, len(all)), want)
				}
			}
		}
	}
}

// pages lists as a web client does, with a cursor that has been through JSON.
func (f *fixture) pages(query troupe.Query, most int) (ids []string) {
	f.Helper()
	for len(ids) <= most {
		page := f.list(query)
		for _, c := range page {
			ids = append(ids, c.ID)
		}
		if query.Limit == 0 || len(page) < query.Limit {
			break
		}
		equal(f, "a page's length", len(page), query.Limit)
		last := page[len(page)-1]
		cursor, err := json.Marshal(troupe.Conversation{ID: last.ID, Updated: last.Updated.Local()})
		f.ok("writing a cursor", err)
		query.After = new(troupe.Conversation)
		f.ok("reading a cursor", json.Unmarshal(cursor, query.After))
	}
	return ids
}

func testListExact(f *fixture) {
	names := []string{"ann", "Ann", "ann ", "an", "an_", "%", "ann\x00", "ann\x00bob", "ann' OR ''='"}
	for i, name := range names {
		f.createAs(troupe.Conversation{ID: fmt.Sprint(i), Owner: name, Agent: name})
	}
	for i, name := range names {
		equal(f, "by the owner "+name, f.listIDs(troupe.Query{Owner: name}), []string{fmt.Sprint(i)})
		equal(f, "by the agent "+name, f.listIDs(troupe.Query{Agent: name}), []string{fmt.Sprint(i)})
	}
	for _, query := range []troupe.Query{{Owner: "nobody"}, {Agent: "nobody"}, {Status: "unheard of"}} {
		equal(f, fmt.Sprintf("%+v", query), f.listIDs(query), nil)
	}
}

// Times cannot be made equal from outside, but a cursor can be given any.
func testListTies(f *fixture) {
	c := f.create("m")
	for id, want := range map[string][]string{"n": {"m"}, "m-": {"m"}, "é": {"m"}, "m": nil, "l": nil, "Z": nil} {
		after := troupe.Conversation{ID: id, Updated: c.Updated, Owner: "ignored", Status: troupe.StatusRunning}
		equal(f, "at the same time, after "+id, f.listIDs(troupe.Query{After: &after}), want)
	}
}

func testListWhileChanging(f *fixture) {
	for _, id := range []string{"a", "b", "c", "d", "e"} {
		f.create(id)
	}
	page := f.list(troupe.Query{Limit: 2})
	if len(page) != 2 {
		f.Fatalf("the first page is %+v, want two conversations", page)
	}
	rest := troupe.Query{After: &page[1]}
	tick()
	f.create("new")
	f.submit(page[1].ID, user("hello"))
	equal(f, "after the cursor's conversation moved", f.listIDs(rest), []string{"c", "b", "a"})
	f.delete(page[1].ID)
	equal(f, "after it was deleted", f.listIDs(rest), []string{"c", "b", "a"})
}

func testListAll(f *fixture) {
	const workers, each = 30, 35
	f.together(workers, func(worker int) error {
		for i := range each {
			if _, err := f.store.Create(f.ctx, troupe.Conversation{ID: fmt.Sprint(worker, "-", i)}); err != nil {
				return err
			}
		}
		return nil
	})
	all := f.list(troupe.Query{})
	equal(f, "the number listed", len(all), workers*each)
	equal(f, "whether they are in order", slices.IsSortedFunc(all, newestFirst), true)
	equal(f, "the pages", f.pages(troupe.Query{Limit: 100}, len(all)), f.listIDs(troupe.Query{}))
}
