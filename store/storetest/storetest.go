// Package storetest checks that a [troupe.Store] keeps its contract.
//
//	func TestStore(t *testing.T) {
//		storetest.Run(t, func(t *testing.T) troupe.Store {
//			store := openEmptyStore(t)
//			t.Cleanup(func() { store.Close() })
//			return store
//		})
//	}
//
// Beyond what the interface's comments say, the suite holds a store to these:
//
//   - Text comes back as it went in, NUL included, and JSON keeps its order and
//     its digits. In an event, bytes that are not UTF-8 may become U+FFFD.
//   - IDs, owners, agents and keys are compared and ordered byte by byte.
//   - An event that has no JSON form is refused, with those sent beside it.
//   - A call whose context has ended returns that error and changes nothing.
//
// The tests of an optional method are skipped if [troupe.ExtrasOf] does not find it.
//
// One handle on a store cannot show that writes survive a crash, or that processes
// hear each other. For the second, pass Run a Store that spreads its calls over
// two handles.
package storetest

import (
	"testing"
	"time"

	"github.com/troupe/troupe"
)

// Run runs the suite as subtests of t, one at a time. Each calls open once, for
// an empty store. Leases lapse by the real clock, within milliseconds.
func Run(t *testing.T, open func(t *testing.T) troupe.Store) {
	t.Helper()
	run(t, open, 30*time.Second)
}

type test struct {
	name string
	body func(*fixture)
}

func run(t *testing.T, open func(t *testing.T) troupe.Store, patience time.Duration) {
	for _, group := range []struct {
		name  string
		tests []test
	}{
		{"Conversations", conversationTests()},
		{"List", listTests()},
		{"Log", logTests()},
		{"Content", contentTests()},
		{"Leases", leaseTests()},
		{"Watch", watchTests()},
		{"Blobs", blobTests()},
		{"Tally", tallyTests()},
		{"Find", findTests()},
		{"Optional", optionalTests()},
		{"Concurrency", concurrencyTests()},
	} {
		t.Run(group.name, func(t *testing.T) {
			for _, test := range group.tests {
				t.Run(test.name, func(t *testing.T) {
					test.body(&fixture{T: t, ctx: t.Context(), store: open(t), patience: patience})
				})
			}
		})
	}
}
