package postgres

import (
	"context"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/troupe/troupe/internal/pgtest"
)

// The channels that River has, and that troupe has had.
var knownChannels = []string{"troupe_changes", "troupe_broadcasts", "troupe.river_insert", "troupe.river_control", "troupe.river_leadership"}

func TestARoleWithNoRightsLearnsAndChangesNothing(t *testing.T) {
	t.Parallel()
	ctx, address := t.Context(), pgtest.Start(t).Database(t)
	owner := connect(t, address)
	execute(t, owner, `CREATE ROLE stranger LOGIN PASSWORD 'p'`)
	stranger := connect(t, edited(t, address, func(u *url.URL) { u.User = url.UserPassword("stranger", "p") }))
	for _, channel := range knownChannels {
		execute(t, stranger, `LISTEN `+pgx.Identifier{channel}.Sanitize())
	}
	execute(t, stranger, `SELECT pg_advisory_lock(x'74726f757065'::bigint)`) // "troupe"

	sender, other := open(t, address), open(t, address)
	heard, answered := make(chan []byte, 10), work(t, other, 1, nil)
	listen(t, other, func(message []byte) { heard <- message })
	check(t, say(ctx, sender, "secret-id"))
	next(t, "an answer", answered)
	sender.Broadcast([]byte("secret-reply"))
	next(t, "the broadcast", heard)
	eventually(t, "a sweep", func() bool { return count(t, owner, `river_job WHERE kind = 'sweep'`) > 0 })

	execute(t, owner, `NOTIFY troupe_changes, 'the end'`)
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if first, err := stranger.WaitForNotification(waiting); err != nil || first.Payload != "the end" {
		t.Errorf("the stranger heard %+v, %v", first, err)
	}
	var channel, visible string
	check(t, owner.QueryRow(ctx, `SELECT channel FROM format`).Scan(&channel))
	check(t, stranger.QueryRow(ctx, `SELECT concat(
		ARRAY(SELECT a::text FROM pg_stat_activity a WHERE pid <> pg_backend_pid()), ARRAY(SELECT s::text FROM pg_stats s),
		ARRAY(SELECT attmissingval::text FROM pg_attribute), ARRAY(SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef))`).Scan(&visible))
	if strings.Contains(visible, "secret-") || strings.Contains(visible, channel) {
		t.Error("the catalogue shows a conversation, or the channel")
	}
	wantError(t, errOf(stranger.Exec(ctx, `SELECT FROM troupe.signals`)), "permission denied")

	// Even the right channel carries nothing that a store believes.
	for _, channel := range append(knownChannels, channel) {
		for _, payload := range []string{`{"action": "pause", "queue": "*"}`, "SENDER 0 AAFh"} {
			check(t, errOf(stranger.Exec(ctx, `SELECT pg_notify($1, $2)`, channel, payload)))
		}
	}
	sender.Broadcast([]byte("genuine"))
	if got := next(t, "the broadcast", heard); string(got) != "genuine" {
		t.Errorf("a store heard %q", got)
	}
	check(t, say(ctx, sender, "later"))
	next(t, "an answer", answered)
	eventually(t, "the signals to be dropped", func() bool {
		return count(t, owner, `signals WHERE 'bsecret-reply' = ANY(items)`) == 0
	})
}
