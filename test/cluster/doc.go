// Package cluster has only tests, for Linux. They run "troupe serve" as real
// processes on SQLite and PostgreSQL, and kill, pause and starve them.
//
// A longer chaos run, with other faults:
//
//	go test ./test/cluster -run Chaos -v -seed 7 -rounds 5
//
// The benchmarks print Markdown tables:
//
//	go test ./test/cluster -run '^$' -bench Load
//	go test ./test/cluster -run '^$' -bench Failover
package cluster
