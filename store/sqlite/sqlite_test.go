package sqlite

import (
	"path/filepath"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/store/storetest"
)

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) troupe.Store {
		s, err := Open(t.Context(), filepath.Join(t.TempDir(), "troupe.db"))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { s.Close() })
		return s
	})
}
