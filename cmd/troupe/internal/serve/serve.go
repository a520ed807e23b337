// Package serve is "troupe serve", which serves a workspace over HTTP.
package serve

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe/cmd/troupe/internal/app"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/server"
	"github.com/troupe/troupe/store/postgres"
	"github.com/troupe/troupe/workspace"
)

const (
	defaultAddress = "127.0.0.1:8787"
	// minTokenLength is the length below which a token could be guessed.
	minTokenLength = 16
)

// Command returns "troupe serve".
func Command(a *app.App) *cobra.Command {
	var address string
	var verbose bool
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the agents as an API and a web page",
		Long: `Serve the agents: a web page, a REST API, an OpenAI-compatible API and MCP.
The token is $TROUPE_TOKEN, or else a new one that is printed. Logs go to stderr.`,
		Example: `  troupe serve
  TROUPE_TOKEN=$SECRET troupe serve --addr :8787 --db postgres://db.example.com/troupe --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := console.UntilInterrupt(cmd.Context())
			defer stop()
			return serve(ctx, a, address, newLogger(a.Console, verbose))
		},
	}
	cmd.Flags().StringVar(&address, "addr", defaultAddress, "listen on `HOST:PORT`; port 0 takes a free one")
	cmd.Flags().BoolVar(&verbose, "verbose", false, "also log the requests that only read")
	app.CompleteFlag(cmd, "addr", cobra.NoFileCompletions)
	return cmd
}

func newLogger(out *console.Console, verbose bool) *slog.Logger {
	options := &slog.HandlerOptions{}
	if verbose {
		options.Level = slog.LevelDebug
	}
	if out.JSON {
		return slog.New(slog.NewJSONHandler(out.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(out.Stderr, options))
}

func serve(ctx context.Context, a *app.App, address string, logger *slog.Logger) error {
	_, port, err := net.SplitHostPort(address)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		return console.Usagef("--addr takes HOST:PORT, such as %s or :8787 for all interfaces, not %q", defaultAddress, address)
	}
	logProblem := func(p workspace.Problem) {
		logger.Warn("a problem in the workspace", "severity", p.Severity, "file", p.File, "line", p.Line, "problem", p.Message)
	}
	options := a.WorkspaceOptions()
	options.OnProblem = logProblem
	ws, err := a.LoadWith(ctx, options)
	if err != nil {
		return err
	}
	defer ws.Close()
	if _, err := ws.ServerSettings(); err != nil {
		return err
	}
	if _, err := a.NamedAgent(ws); err != nil && a.AgentName != "" {
		return err
	}
	for _, problem := range ws.Problems() {
		logProblem(problem) // a warning may be of a misspelt "server", whose limits are then off
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --addr", err)
	}
	defer listener.Close()
	store, err := a.Database().Open(ctx, postgres.WithLogger(logger))
	if err != nil {
		return err
	}
	defer store.Close()

	given := strings.TrimSpace(os.Getenv("TROUPE_TOKEN"))
	token := cmp.Or(given, rand.Text())
	srv, err := server.New(server.Options{Workspace: ws, DefaultAgent: a.AgentName, Store: store, Token: token, Logger: logger})
	if err != nil {
		return err
	}
	bound := listener.Addr().(*net.TCPAddr)
	if !bound.IP.IsLoopback() && len(token) < minTokenLength {
		logger.Warn("TROUPE_TOKEN is short enough to guess; use 16 characters or more")
	}
	announce(a.Console, bound, token, given == "")
	return srv.Serve(ctx, listener)
}

// announce prints the server's address. A token that the user chose is printed only on a
// terminal, so that it never reaches a log.
func announce(out *console.Console, bound *net.TCPAddr, token string, generated bool) {
	reachable := *bound
	if bound.IP.IsUnspecified() {
		reachable.IP = net.IPv4(127, 0, 0, 1)
	}
	info := struct {
		URL   string `json:"url"`
		Link  string `json:"link"`
		Token string `json:"token,omitempty"`
	}{URL: "http://" + reachable.String()}
	if info.Link = info.URL + "/"; generated || out.Live {
		info.Link += "?token=" + url.QueryEscape(token)
	}
	if generated {
		info.Token = token
	}
	if out.JSON {
		out.Stdout.JSON(info)
		return
	}
	fmt.Fprintf(out.Stdout, "Open %s\n", out.OutStyle.Paint(term.Bold, info.Link))
	if generated {
		fmt.Fprintf(out.Stdout, "Token: %s (set TROUPE_TOKEN to keep one)\n", token)
	}
}
