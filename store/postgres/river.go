package postgres

import (
	"context"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
)

// A riverDriver has River learn of new jobs from the store's signals. River's own
// LISTEN fails behind a pooler, and lets any role pause its queues or cancel its jobs.
type riverDriver struct {
	*riverpgxv5.Driver
	jobs   <-chan struct{}
	pooled bool
}

func (riverDriver) SupportsListenNotify() bool { return false }

func (d riverDriver) GetListener(*riverdriver.GetListenenerParams) riverdriver.Listener {
	return jobListener(d.jobs)
}

func (d riverDriver) GetExecutor() riverdriver.Executor {
	if d.pooled {
		return pooledExecutor{d.Driver.GetExecutor()}
	}
	return d.Driver.GetExecutor()
}

// A pooledExecutor gives River's transactions the store's settings, or else a process
// that was paused in one would hold its locks for good.
type pooledExecutor struct{ riverdriver.Executor }

func (e pooledExecutor) Begin(ctx context.Context) (riverdriver.ExecutorTx, error) {
	tx, err := e.Executor.Begin(ctx)
	if err != nil {
		return nil, err
	}
	if err := tx.Exec(ctx, localSettings(jobSetup)); err != nil {
		_ = tx.Rollback(ctx)
		return nil, err
	}
	return tx, nil
}

// A jobListener has no connection, so it has nothing to do but wait.
type jobListener <-chan struct{}

func (l jobListener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	select {
	case <-l:
		return &riverdriver.Notification{Topic: "river_insert", Payload: `{"queue": "` + turns + `"}`}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (jobListener) Connect(context.Context) error          { return nil }
func (jobListener) Close(context.Context) error            { return nil }
func (jobListener) Ping(context.Context) error             { return nil }
func (jobListener) Listen(context.Context, string) error   { return nil }
func (jobListener) Unlisten(context.Context, string) error { return nil }
func (jobListener) Schema() string                         { return schema }
func (jobListener) SetAfterConnectExec(string)             {}
