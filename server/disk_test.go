package server_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/disktest"
	"github.com/troupe/troupe/store/sqlite"
)

func TestAFullDiskCanBeClearedThroughTheAPI(t *testing.T) {
	disktest.Run(t, 12, func(dir string) {
		store, err := sqlite.Open(t.Context(), filepath.Join(dir, "troupe.db"))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { store.Close() })
		r := newRig(t, func(r *rig) { r.options.Store = store })
		large := r.ann.open("")
		for range 8 {
			large.say(strings.Repeat("x", 150_000))
		}
		disktest.Fill(t, dir)
		r.admin.do("GET /healthz?ready", "").want(503)

		large.at("DELETE", "", "").want(204)
		large.at("GET", "", "").want(404)
		r.eventually("the server is ready", func() bool { return r.admin.do("GET /healthz?ready", "").status == 200 })
		next := r.ann.open("")
		next.say("Hi")
		equal(t, next.answers(), []string{"you said Hi"})
	})
}
