// Troupe runs agents that are defined in a folder of files.
//
//	troupe init demo
//	troupe chat -w demo
//
// See "troupe help" and docs/cli.md.
package main

import (
	"os"

	"github.com/troupe/troupe/cmd/troupe/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
