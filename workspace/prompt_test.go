package workspace_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe"
)

func TestStateIsData(t *testing.T) {
	requests := serveModel(t)
	ws := load(t, files{"agents/a.md": `Help {{ name }}{% if absent %}?{% endif %} in {{ states["a.b"] }}.` + "\n"})
	mustTurn(t, ws, troupe.SetState(troupe.State{"name": "{{ secret }}{% if", "secret": "s3", "a.b": "<Köln> & co"}))
	equal(t, requests()[0].Messages[0].Content, "Help {{ secret }}{% if in <Köln> & co.")
}

func TestTimeIsTheTurnsStart(t *testing.T) {
	requests := serveModel(t)
	ws := load(t, files{"agents/a.md": `{{ current_utc_datetime }}|{{ current_weekday }} {{ current_date }} {{ current_time }}|{{ "now" | date: "%H:%M:%S" }}`})
	before := time.Now().Truncate(time.Second)
	mustTurn(t, ws, troupe.SetState(troupe.State{"current_date": "never"}))
	utc, rest, _ := strings.Cut(requests()[0].Messages[0].Content, "|")
	started, err := time.Parse(time.RFC3339, utc)
	if err != nil || started.Before(before) || started.After(time.Now()) {
		t.Fatalf("the turn began at %s: %v", utc, err)
	}
	equal(t, rest, started.Local().Format("Monday Jan 02, 2006 03:04 PM|15:04:05"))
}

func TestARenderingThatFailsNamesItsLineAndReachesNoModel(t *testing.T) {
	requests := serveModel(t)
	_, err := turn(t, load(t, files{"agents/a.md": "---\n---\nHi\n{{ 1 | divided_by: 0 }}"}))
	if err == nil || !strings.Contains(err.Error(), filepath.FromSlash("agents/a.md:4: divided_by")) {
		t.Errorf("got %v", err)
	}
	equal(t, len(requests()), 0)
}
