package conversation

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/content"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/internal/printable"
)

// A slashCommand is a line in a chat that is a command rather than a message.
type slashCommand struct {
	name, argument, help string
	run                  func(ctx context.Context, argument string) error
}

func (c *chat) slashCommands() []slashCommand {
	return []slashCommand{
		{"/help", "", "show this list", c.help},
		{"/utilities", "", "list the utilities, and which are on", c.listUtilities},
		{"/enable", "NAME", "switch a utility on for this conversation", c.switcher(troupe.Enable)},
		{"/disable", "NAME", "switch a utility off for this conversation", c.switcher(troupe.Disable)},
		{"/attach", "FILE", "send a file with the next message", c.attach},
		{"/quit", "", "leave; the conversation is kept", func(context.Context, string) error { return io.EOF }},
	}
}

// cutSlashCommand splits a command from its argument. A line such as "/etc/hosts is empty" is not one.
func cutSlashCommand(line string) (name, argument string, ok bool) {
	match := regexp.MustCompile(`^(/[a-zA-Z?]+)(?:\s+(.*))?$`).FindStringSubmatch(strings.TrimRight(line, " \t"))
	if match == nil {
		return "", "", false
	}
	return strings.ToLower(match[1]), match[2], true
}

func (c *chat) runSlashCommand(ctx context.Context, name, argument string) error {
	switch name {
	case "/exit", "/bye", "/q":
		name = "/quit"
	case "/?":
		name = "/help"
	}
	var names []string
	for _, command := range c.slashCommands() {
		switch {
		case command.name != name:
			names = append(names, command.name)
		case (command.argument == "") != (argument == ""):
			return console.Usagef("usage: %s", console.JoinFilled(" ", name, command.argument))
		default:
			return command.run(ctx, argument)
		}
	}
	return console.Unknown("command", name, names)
}

func (c *chat) completions() []string {
	var lines []string
	for _, command := range c.slashCommands() {
		switch command.argument {
		case "":
			lines = append(lines, command.name)
		case "NAME":
			for _, utility := range c.workspace.Utilities() {
				lines = append(lines, command.name+" "+utility.Name)
			}
		default:
			lines = append(lines, command.name+" ")
		}
	}
	return lines
}

func (c *chat) help(context.Context, string) error {
	var rows [][]string
	for _, command := range c.slashCommands() {
		rows = append(rows, []string{console.JoinFilled(" ", command.name, command.argument), command.help})
	}
	rows = append(rows,
		[]string{"Ctrl-C", "end the turn, or drop the line"},
		[]string{"Ctrl-D", "leave"},
		[]string{"Up, Down, Tab", "earlier lines; complete a command"},
		[]string{"a space, then /", "send a message that looks like a command"},
	)
	fmt.Fprint(c.Stderr, term.Columns(rows))
	return nil
}

func (c *chat) listUtilities(ctx context.Context, _ string) error {
	log, err := c.recentLog(ctx)
	if err != nil {
		return err
	}
	switches := troupe.SwitchesOf(slices.Concat(log, c.settings))
	var rows [][]string
	for _, utility := range c.workspace.Utilities() {
		on, switched := switches[strings.ToLower(utility.Name)]
		if !switched {
			on = slices.ContainsFunc(c.agent.Describe().Utilities, func(own *troupe.Utility) bool {
				return strings.EqualFold(own.Name, utility.Name)
			})
		}
		rows = append(rows, []string{printable.Line(utility.Name), onOrOff(on), printable.Brief(utility.Description, console.TitleWidth)})
	}
	fmt.Fprint(c.Stderr, term.Columns(rows))
	return nil
}

func (c *chat) switcher(flip func(utility string) troupe.Event) func(context.Context, string) error {
	return func(ctx context.Context, name string) error {
		name, err := utilityName(c.workspace, name)
		if err != nil {
			return err
		}
		event := flip(name)
		c.settings = append(c.settings, event)
		// A conversation is not stored for a switch alone, unless it was asked for by name.
		if c.stored || c.named {
			if err := c.send(ctx); err != nil {
				return err
			}
		}
		c.Note(term.Dim, "%s is %s", name, onOrOff(event.Switches[name]))
		return nil
	}
}

func (c *chat) attach(_ context.Context, path string) error {
	// Terminals quote a file that is dropped on them.
	files, err := content.ReadAttachments([]string{strings.Trim(path, `'"`)})
	if err != nil {
		return err
	}
	c.files = append(c.files, files...)
	c.Note(term.Dim, "%s goes with the next message", files[0].Name)
	return nil
}
