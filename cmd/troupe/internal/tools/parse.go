package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/app"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/textfile"
	"github.com/troupe/troupe/toolcall"
)

const (
	maxParseInput    = 256 << 20
	maxToolList      = 16 << 20
	maxParseProblems = 20
)

type parseReport struct {
	Text      string       `json:"text"`
	Reasoning string       `json:"reasoning"`
	Calls     []parsedCall `json:"calls"`
	Malformed int          `json:"malformed"`
	// Problems is what the model would be told of the first malformed calls.
	Problems []string `json:"problems,omitempty"`
}

type parsedCall struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

// ParseCommand returns "troupe parse".
func ParseCommand(c *console.Console) *cobra.Command {
	var id, toolsFile string
	var chunk int
	var openReasoning bool
	cmd := &cobra.Command{
		Use:     "parse --format ID --tools FILE",
		Short:   "Find the tool calls in a model's text",
		Long:    "Read a model's reply from stdin, and print its text, reasoning and calls as JSON.\nNothing is run. The formats are " + strings.Join(toolcall.IDs(), ", ") + ".",
		Example: "  troupe prompt --json > tools.json\n  troupe parse --format hermes --tools tools.json < reply.txt",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if id == "" || toolsFile == "" {
				return console.Usagef("parse needs --format ID and --tools FILE; see %q", cmd.CommandPath()+" --help")
			}
			if chunk < 0 {
				return console.Usagef("--chunk takes a number of bytes, not %d", chunk)
			}
			format, err := toolcall.Lookup(id)
			if err != nil {
				return console.Usagef("%w", err)
			}
			tools, err := readToolList(toolsFile)
			if err != nil {
				return fmt.Errorf("%s: %w", toolsFile, err)
			}
			text, err := readReply(cmd.Context(), c)
			if err != nil {
				return err
			}
			format.OpenReasoning = openReasoning
			report, err := reportOf(format.Parse(inChunks(cmd.Context(), text, cmp.Or(chunk, len(text))), tools))
			if err == nil {
				c.Stdout.JSON(report)
			}
			return err
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	f := cmd.Flags()
	f.StringVar(&id, "format", "", "the `ID` of the text's format")
	f.StringVar(&toolsFile, "tools", "", "JSON `FILE` that lists the offered tools: [{name, description, parameters}]")
	f.IntVar(&chunk, "chunk", 0, "feed the parser `N` bytes at a time (default all at once)")
	f.BoolVar(&openReasoning, "open-reasoning", false, "the prompt ended with <think>, so the text begins as reasoning")
	app.CompleteFlag(cmd, "format", cobra.FixedCompletions(toolcall.IDs(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

// readToolList reads a list of tools, also as OpenAI's API or "troupe prompt --json" has it.
func readToolList(path string) ([]*troupe.Tool, error) {
	text, err := textfile.Read(path, maxToolList)
	if err != nil {
		return nil, err
	}
	strict, err := jsonx.Mend(cmp.Or(strings.TrimSpace(text), "{}"))
	if err != nil {
		return nil, err
	}
	var list struct{ Tools []json.RawMessage }
	if json.Unmarshal(strict, &list.Tools) != nil && (json.Unmarshal(strict, &list) != nil || list.Tools == nil) {
		return nil, errors.New(`expected a list of tools: [{"name": ..., "parameters": {...}}]`)
	}
	var tools []*troupe.Tool
	for i, raw := range list.Tools {
		type function struct {
			Name       string
			Parameters *troupe.Schema
		}
		var entry struct {
			function
			Function function
		}
		err := json.Unmarshal(raw, &entry)
		tool := cmp.Or(entry.Function, entry.function)
		if _, misshapen := errors.AsType[*json.UnmarshalTypeError](err); misshapen || err == nil && tool.Name == "" {
			return nil, fmt.Errorf(`tool %d must be an object with a "name"`, i+1)
		} else if err != nil {
			return nil, fmt.Errorf("the parameters of tool %d: %w", i+1, err)
		}
		tools = append(tools, &troupe.Tool{Name: tool.Name, Parameters: tool.Parameters})
	}
	return tools, nil
}

// readReply keeps line ends and NULs, which may be data.
func readReply(ctx context.Context, c *console.Console) (string, error) {
	if term.IsTerminal(c.Stdin) {
		c.Note(term.Dim, "paste the model's text, then Ctrl-D on a line of its own")
	}
	return term.Await(ctx, func() (string, error) {
		data, err := io.ReadAll(io.LimitReader(c.Stdin, maxParseInput+1))
		if len(data) > maxParseInput {
			return "", console.Usagef("stdin is over %d MiB; send less at once", maxParseInput>>20)
		}
		text := textfile.Decode(data, "")
		if note := text.Note("stdin"); note != "" {
			c.Warn(note)
		}
		return strings.TrimPrefix(text.Raw, "\ufeff"), err
	})
}

func inChunks(ctx context.Context, text string, size int) iter.Seq2[troupe.Chunk, error] {
	return func(yield func(troupe.Chunk, error) bool) {
		for rest := text; rest != ""; {
			n := min(size, len(rest))
			if !yield(troupe.Chunk{Text: rest[:n]}, ctx.Err()) {
				return
			}
			rest = rest[n:]
		}
	}
}

// reportOf gathers a reply. Unlike [troupe.Collect], it takes any number of calls.
func reportOf(reply iter.Seq2[troupe.Chunk, error]) (parseReport, error) {
	var text, reasoning []byte
	var calls []troupe.Call
	for chunk, err := range reply {
		if err != nil {
			return parseReport{}, err
		}
		if chunk.Reset {
			text, reasoning, calls = nil, nil, nil
		}
		text, reasoning = append(text, chunk.Text...), append(reasoning, chunk.Reasoning...)
		if piece := chunk.Call; piece != nil {
			calls = append(calls, make([]troupe.Call, max(piece.Index+1-len(calls), 0))...)
			call := &calls[piece.Index]
			call.Name, call.Problem = cmp.Or(call.Name, piece.Name), cmp.Or(call.Problem, piece.Problem)
			call.Arguments = append(call.Arguments, piece.Arguments...)
		}
	}
	report := parseReport{Text: string(text), Reasoning: string(reasoning), Calls: []parsedCall{}}
	for _, call := range calls {
		if call.Problem == "" {
			report.Calls = append(report.Calls, parsedCall{call.Name, call.Arguments})
		} else if report.Malformed++; report.Malformed <= maxParseProblems {
			report.Problems = append(report.Problems, call.Problem)
		}
	}
	return report, nil
}
