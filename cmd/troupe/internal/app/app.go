// Package app holds the flags that commands share, and turns them into a workspace,
// an agent and a database.
package app

import (
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/database"
	"github.com/troupe/troupe/cmd/troupe/internal/telemetry"
)

// An App is one command line: its console, and the flags that every command takes.
type App struct {
	*console.Console
	// Workspaces are the folders of -w. See [App.Folders].
	Workspaces []string
	// AgentName and Model are the values of -a and -m.
	AgentName, Model string

	toolFormat, db string
	tracer         telemetry.Tracer
}

// New returns an app whose flags are not yet set. Close it when the command has ended.
func New(c *console.Console) *App { return &App{Console: c, tracer: telemetry.Tracer{Console: c}} }

// Close sends the spans that are left.
func (a *App) Close() { a.tracer.Flush() }

// Database returns where the conversations are kept.
func (a *App) Database() database.Location { return database.Locate(a.db, a.Folders()[0]) }

// CommandFor returns a command line that reaches a conversation with the same flags as this one.
func (a *App) CommandFor(command, conversation string, more ...string) string {
	words := []string{command}
	for _, dir := range a.Workspaces {
		words = append(words, "-w", dir)
	}
	for _, flag := range [][]string{{"--db", database.WithoutPassword(a.db)}, {"-a", a.AgentName}, {"-m", a.Model}, {"--tool-format", a.toolFormat}, {"-c", conversation}} {
		if flag[1] != "" {
			words = append(words, flag...)
		}
	}
	if a.JSON {
		words = append(words, "--json")
	}
	return console.CommandLine(append(words, more...)...)
}
