// Package store_test opens what earlier releases stored. Never change a file in testdata:
// a new format adds files of its own, by a run with TROUPE_RECORD_FORMAT set to its number.
package store_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/internal/artifacts"
	"github.com/troupe/troupe/internal/pgtest"
	"github.com/troupe/troupe/store/postgres"
	"github.com/troupe/troupe/store/sqlite"
)

// format1 has a stored event of each of these types.
const format1 = "message turn_start turn_resume turn_end tool_start tool_wait tool_result summary begin decision client_result " +
	"cancel state switch takeover route speaker question gathered guide human_input offer"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestEveryReleasedFormatOpens(t *testing.T) {
	for name, open := range map[string]func(t *testing.T, file string) troupe.Store{"db": openSQLite, "sql": openPostgres} {
		t.Run(name, func(t *testing.T) {
			files := must(filepath.Glob("testdata/format*." + name))
			agenttest.Contains(t, strings.Join(files, " "), "format1.")
			for _, file := range files {
				store := open(t, file)
				var want, got any
				now := dump(t.Context(), store)
				if err := errors.Join(json.Unmarshal(must(os.ReadFile(file+".json")), &want), json.Unmarshal(now, &got)); err != nil {
					t.Fatal(err)
				}
				if path := lost(want, got); path != "" {
					t.Errorf("%s reads differently at %s", file, path)
				}
				for kind := range strings.FieldsSeq(format1) {
					if !strings.Contains(string(now), `"type":"`+kind+`"`) {
						t.Errorf("%s has no %s event", file, kind)
					}
				}
				wantSizes(t, store)
				wantForm(t, store, false)
				goOn(t, store)
				wantForm(t, store, true)
				gainCheckpoint(t, store)
			}
		})
	}
}

func openSQLite(t *testing.T, file string) troupe.Store {
	path := filepath.Join(t.TempDir(), "troupe.db")
	if err := os.WriteFile(path, must(os.ReadFile(file)), 0o600); err != nil {
		t.Fatal(err)
	}
	store := must(sqlite.Open(t.Context(), path))
	t.Cleanup(func() { store.Close() })
	return store
}

func openPostgres(t *testing.T, file string) troupe.Store {
	url := pgtest.Start(t).Database(t)
	conn := must(pgx.Connect(t.Context(), url))
	defer conn.Close(t.Context())
	must(conn.Exec(t.Context(), string(must(os.ReadFile(file)))))
	store := must(postgres.Open(t.Context(), url))
	t.Cleanup(func() { store.Close() })
	return store
}

// dump gives a line to each conversation and each event.
func dump(ctx context.Context, store troupe.Store) []byte {
	var lines []string
	for _, c := range must(store.List(ctx, troupe.Query{})) {
		lines = append(lines, string(must(json.Marshal(c))))
		for _, event := range must(store.Read(ctx, c.ID, 0, 0)) {
			lines = append(lines, string(must(event.MarshalJSON())))
		}
	}
	return []byte("[\n" + strings.Join(lines, ",\n") + "\n]\n")
}

// lost returns the path of something in want that got lacks. Objects may have gained fields.
func lost(want, got any) string {
	switch want := want.(type) {
	case map[string]any:
		got, _ := got.(map[string]any)
		for key := range want {
			if path := lost(want[key], got[key]); path != "" {
				return "." + key + path
			}
		}
		return ""
	case []any:
		if got, _ := got.([]any); len(got) == len(want) {
			for i := range want {
				if path := lost(want[i], got[i]); path != "" {
					return fmt.Sprint("[", i, "]", path)
				}
			}
			return ""
		}
	}
	if !reflect.DeepEqual(want, got) {
		return fmt.Sprintf(": %.200v", fmt.Sprint(got))
	}
	return ""
}

// wantSizes allows for events that this version writes a little differently.
func wantSizes(t *testing.T, store troupe.Store) {
	for _, c := range must(store.List(t.Context(), troupe.Query{})) {
		var size int64
		for _, event := range must(store.Read(t.Context(), c.ID, 0, 0)) {
			event.Seq = 0
			size += int64(len(must(event.MarshalJSON())))
			for _, part := range event.Parts {
				size += int64(part.Size)
			}
		}
		if c.Size < size-size/20 || c.Size > size+size/20 {
			t.Errorf("%s has the size %d, want %d", c.ID, c.Size, size)
		}
	}
}

// goOn shows that what was stored still means the same.
func goOn(t *testing.T, store troupe.Store) {
	ctx, c := t.Context(), cast{store}
	agenttest.Equal(t, must(store.Blob(ctx, "tools", troupe.BlobHash(picture))), picture)
	agenttest.Equal(t, must(store.Tally(ctx, "tokens", tallied, 0)), int64(42))
	_, err := store.Submit(ctx, "tools", "key", troupe.Begin())
	agenttest.Equal(t, errors.Is(err, troupe.ErrDuplicate), true)

	waiting := troupe.Waiting(must(store.Read(ctx, "tools", 0, 0)))
	agenttest.Equal(t, c.send(ctx, "tools", troupe.Approve(waiting[0].CallID)), "helper: paid")
	agenttest.Contains(t, answers(c.runner("crashed").Resume(ctx, "crashed")), "outcome is unknown")
	agenttest.Equal(t, c.send(ctx, "routed", troupe.User("Again")), "helper: Again")
	agenttest.Equal(t, c.send(ctx, "group", troupe.User("Me")), "critic: Done.")
	agenttest.Equal(t, c.send(ctx, "staffed", troupe.User("Hello?")), "")
	c.send(ctx, "guided", troupe.User("{}"))
	filled, ended, _ := guide.Result[form](must(store.Read(ctx, "guided", 0, 0)))
	agenttest.Equal(t, []any{filled.Name, ended}, []any{"Ada", true})
}

// wantForm lists the one stored form, through the index of events.
func wantForm(t *testing.T, store troupe.Store, ended bool) {
	guided := must(store.List(t.Context(), troupe.Query{Event: troupe.EventFilter{Type: guide.EventGuide}}))
	rows := must(artifacts.Rows(t.Context(), store, troupe.Query{}, "intake"))
	if len(guided) != 1 || len(rows) != 1 || string(rows[0].Artifact) != `{"name":"Ada"}` || rows[0].Ended != ended {
		t.Errorf("%d conversations have a guide's event, and the forms are %+v", len(guided), rows)
	}
}

// gainCheckpoint goes on with an old log until a turn need not read all of it.
func gainCheckpoint(t *testing.T, store troupe.Store) {
	ctx, c := t.Context(), cast{store}
	for range 30 {
		agenttest.Equal(t, c.send(ctx, "tools", troupe.User("More")), "helper: More")
	}
	whole := must(store.Read(ctx, "tools", 0, 0))
	recent := must(troupe.ReadRecent(ctx, store, "tools", int64(len(whole))))
	if len(recent) > len(whole)/2 {
		t.Errorf("a turn reads %d of %d events", len(recent), len(whole))
	}
	agenttest.Equal(t, troupe.StateOf(recent), troupe.State{"plan": "gold", "paid": "yes"})
	agenttest.Equal(t, troupe.SwitchesOf(recent), troupe.SwitchesOf(whole))
}
