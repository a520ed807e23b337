package sqlite_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/store/sqlite"
)

func ExampleOpen() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)

	for _, text := range []string{"Where is my order?", "It is P123."} {
		store, err := sqlite.Open(ctx, filepath.Join(folder, "troupe.db"))
		if err != nil {
			panic(err)
		}
		if _, err := store.Create(ctx, troupe.Conversation{ID: "order", Agent: "support"}); err != nil {
			panic(err)
		}
		fmt.Println(store.Submit(ctx, "order", "", troupe.Event{Type: troupe.EventMessage, Message: troupe.User(text)}))
		store.Close()
	}
	// Output:
	// 1 <nil>
	// 2 <nil>
}
