// Package term shows text from models on a terminal, and reads what people type.
//
//	out := term.NewMarkdown(os.Stdout, term.StyleOf(os.Stdout))
//	out.Add("It is **4")
//	out.Add("2**.")
//	out.End()
//
// Nothing that passes through [Markdown] can move the cursor,
// set the title or reach the clipboard.
package term

import (
	"os"

	"golang.org/x/term"
)

// IsTerminal reports whether a reader or a writer is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// understandsEscapes reports whether stream is a terminal that obeys ANSI sequences.
func understandsEscapes(stream any) bool {
	return IsTerminal(stream) && os.Getenv("TERM") != "dumb" && enableEscapes(stream.(*os.File))
}

// A Style decorates text. Its zero value leaves text as it is.
type Style struct{ Color bool }

// StyleOf returns the style that suits a stream, honouring NO_COLOR.
func StyleOf(stream any) Style {
	return Style{Color: os.Getenv("NO_COLOR") == "" && understandsEscapes(stream)}
}

// An Attribute is a way to show text. Each ends by itself, so that they nest.
type Attribute struct{ on, off string }

// The attributes.
var (
	Bold      = Attribute{"\x1b[1m", "\x1b[22m"}
	Dim       = Attribute{"\x1b[2m", "\x1b[22m"}
	Red       = Attribute{"\x1b[31m", "\x1b[39m"}
	Yellow    = Attribute{"\x1b[33m", "\x1b[39m"}
	Cyan      = Attribute{"\x1b[36m", "\x1b[39m"}
	italic    = Attribute{"\x1b[3m", "\x1b[23m"}
	underline = Attribute{"\x1b[4m", "\x1b[24m"}
	struck    = Attribute{"\x1b[9m", "\x1b[29m"}
)

// Paint returns text with an attribute.
func (s Style) Paint(a Attribute, text string) string {
	if !s.Color || text == "" {
		return text
	}
	return a.on + text + a.off
}
