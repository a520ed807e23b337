// Package hooks shows, in examples that run, how to say with middleware what other
// runtimes say with hooks. docs/middleware.md lists them.
package hooks
