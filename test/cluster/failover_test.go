//go:build linux

package cluster

import (
	"fmt"
	"testing"
	"time"
)

// BenchmarkFailover times how long a killed node's turns take to continue on another,
// with the default lease. The first node to start is the one that looks for such turns,
// so its death costs an election too.
func BenchmarkFailover(b *testing.B) {
	const turns = 40
	results := table{{"Killed node", "Its turns", "Until the last continues"}}
	for first, role := range []string{"Any other", "The one that sweeps"} {
		gate := newGate((*exchange).answer)
		c := newCluster(b, onPostgres, "", gate.model)
		survivor := c.start()
		time.Sleep(2 * time.Second)
		killed := c.start()
		time.Sleep(2 * time.Second)
		if first == 1 {
			killed, survivor = survivor, killed
		}
		var questions []question
		var lost int
		for len(questions) < turns || lost == 0 {
			questions = append(questions, ask(b, killed, fmt.Sprint("m-", len(questions))))
			if receive(b, gate.reached, "the model call") == killed.name {
				lost++
			}
		}
		killed.kill()
		began := time.Now()
		for range lost {
			receive(b, gate.reached, "a turn to resume")
		}
		results.add(role, fmt.Sprint(lost), fmt.Sprintf("%.1f s", time.Since(began).Seconds()))
		gate.open()
		for _, q := range questions {
			wantAnswered(b, survivor, q.id, q.accepted)
		}
	}
	results.print("Failover on PostgreSQL")
}
