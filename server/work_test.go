package server_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/pgtest"
	"github.com/troupe/troupe/model/modeltest"
	"github.com/troupe/troupe/store/postgres"
	"github.com/troupe/troupe/store/sqlite"
	"github.com/troupe/troupe/workspace"
)

// onSharedStores runs a test on each kind of store. Each call of open is another process's view of it.
func onSharedStores(t *testing.T, test func(t *testing.T, open func(*rig))) {
	t.Run("SQLite", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "troupe.db")
		test(t, func(r *rig) {
			store, err := sqlite.Open(t.Context(), path)
			r.check(err)
			t.Cleanup(func() { store.Close() })
			r.options.Store = store
		})
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		url := pgtest.Start(t).Database(t)
		test(t, func(r *rig) {
			store, err := postgres.Open(t.Context(), url)
			r.check(err)
			t.Cleanup(func() { store.Close() })
			r.options.Store = store
		})
	})
}

func withoutHelper(r *rig) { r.helper.Name = "other" }

func (r *rig) awaitMissing(agent string) {
	r.Helper()
	r.eventually("the server says that it lacks "+agent, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return strings.Contains(r.logged.String(), fmt.Sprintf(`has its agent","agent":%q`, agent))
	})
}

func TestMessagesWaitForANodeThatHasTheirAgent(t *testing.T) {
	onSharedStores(t, func(t *testing.T, open func(*rig)) {
		old, next := newRig(t, open, withoutHelper), newRig(t, open)
		var talks []talk
		for range 6 {
			// A user's message comes with a credential, and an admin's without.
			talks = append(talks, next.ann.open("").by(old.ann), next.admin.open("").by(old.admin))
		}
		interrupted := next.admin.open("")
		interrupted.post("hang").want(202)
		next.stop()
		for _, c := range talks {
			c.post("Hi").want(202)
		}
		old.awaitMissing("helper")
		own := old.admin.open("")
		own.say("Hi")
		equal(t, own.answers(), []string{"you said Hi"})

		close(next.gate)
		next.start()
		for _, c := range talks {
			c.settled()
			equal(t, c.answers(), []string{"you said Hi"})
		}
		interrupted.settled()
		equal(t, interrupted.answers(), []string{"Let me see."})
	})
}

func TestAnotherRunnersWorkIsLeftToIt(t *testing.T) {
	onSharedStores(t, func(t *testing.T, open func(*rig)) {
		r := newRig(t, open)
		for _, name := range []string{"batch", ""} {
			agent := &troupe.Assistant{Model: modeltest.New(modeltest.Say("mine"))}
			runner := troupe.NewRunner(troupe.NewAgent(troupe.Profile{Name: name}, agent.Run), troupe.WithStore(r.options.Store))
			c := talk{r.admin, "job-" + name}
			_, err := runner.Submit(t.Context(), c.id, "", troupe.User("Hi"))
			r.check(err)
			r.awaitMissing(name)
			equal(t, outline(c.events()), "message:Hi")
			for _, err := range runner.Resume(t.Context(), c.id) {
				r.check(err)
			}
			equal(t, c.answers(), []string{"mine"})
		}
	})
}

func TestWorkIsTakenUpWhenItsAgentsFileAppears(t *testing.T) {
	onSharedStores(t, func(t *testing.T, open func(*rig)) {
		dir := t.TempDir()
		r := newRig(t, open, withFiles(nil), func(r *rig) {
			ws, err := workspace.Load(t.Context(), workspace.Options{Dirs: []string{dir}, Model: "openai/mock"})
			r.check(err)
			t.Cleanup(func() { ws.Close() })
			r.options.Workspace = ws
		})
		_, err := r.options.Store.Create(t.Context(), troupe.Conversation{ID: "c", Agent: "late"})
		r.check(err)
		c := talk{r.admin, "c"}
		c.post("Hi").want(202)
		r.awaitMissing("late")
		r.check(os.Mkdir(filepath.Join(dir, "agents"), 0o700))
		r.check(os.WriteFile(filepath.Join(dir, "agents", "late.md"), []byte("Be brief."), 0o600))
		c.settled()
		contains(t, outline(c.events()), "404") // from its model
	})
}

func TestWorkThatWaitsForItsAgentCanBeCancelled(t *testing.T) {
	onSharedStores(t, func(t *testing.T, open func(*rig)) {
		r := newRig(t, open)
		_, err := r.options.Store.Create(t.Context(), troupe.Conversation{ID: "c", Agent: "gone"})
		r.check(err)
		c := talk{r.admin, "c"}
		c.post("Hi").want(202)
		r.awaitMissing("gone")
		c.at("POST", "/cancel", "").want(202)
		equal(t, c.settled().Status, troupe.StatusIdle)
		equal(t, outline(c.events()), "message:Hi|cancel|turn_start|turn_end:cancelled")
	})
}

func TestWorkThatNeverFindsItsAgentExpires(t *testing.T) {
	r := newRig(t, func(r *rig) {
		_, err := troupe.NewRunner(&troupe.Assistant{Name: "gone"}, troupe.WithStore(r.options.Store)).Submit(t.Context(), "c", "", troupe.User("Hi"))
		r.check(err)
		r.options.Settings.Retention = time.Nanosecond
	})
	r.eventually("it is deleted", func() bool { return r.admin.do("GET /api/conversations/c", "").status == 404 })
}
