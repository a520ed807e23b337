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
func Example() {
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
	if err := runner.Work(ctx); err != nil {
		log.Print(err)
	}
}
