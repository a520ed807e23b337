package postgres_test

import (
	"context"
	"log"
	"os"
	"os/signal"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/store/postgres"
)

// Each copy of this program answers a share of what any process submits to its agent.
func ExampleStore_WorkFor() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	store, err := postgres.Open(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Print(err)
		return
	}
	defer store.Close()

	var agent troupe.Agent // yours
	runner := troupe.NewRunner(agent, troupe.WithStore(store))
	has := func(name string) bool { return name == agent.Describe().Name }
	err = store.WorkFor(ctx, 100, has, func(ctx context.Context, id string) error {
		for _, err := range runner.Resume(ctx, id) {
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		log.Print(err)
	}
}
