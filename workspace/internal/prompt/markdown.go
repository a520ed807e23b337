package prompt

import (
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/workspace/internal/liquid"
	"github.com/troupe/troupe/workspace/internal/source"
)

// CompileMarkdown is [Compile] for a text that may also have the braces of other languages.
// Those reach the model as they were written. It warns once of what it had to guess.
func CompileMarkdown(f *source.File, passage source.Passage, author liquid.Author) troupe.Prompt {
	sifted := liquid.Sift(passage.Text, author)
	warn := func(at *liquid.Mark, format string) {
		f.Warnf(passage.Line+strings.Count(passage.Text[:at.Offset], "\n"), format, at.Text)
	}
	if sifted.Doubtful != nil {
		warn(sifted.Doubtful, `%.40q is run as Liquid; add "liquid: false" to send the instruction as written, or "liquid: true" if it is a template`)
	} else if sifted.Kept != nil && (!sifted.IsText || author != liquid.Other) {
		warn(sifted.Kept, `%.40q and the like are sent as written, unless they name a state variable that is set; to confirm that, put them between {%% raw %%} and {%% endraw %%}, or add "liquid: false"`)
	}
	if sifted.IsText {
		return Verbatim(passage)
	}
	return Compile(f, source.Passage{Text: sifted.Liquid, Line: passage.Line})
}

// Verbatim returns a passage as it was written, or nil for a blank one.
func Verbatim(passage source.Passage) troupe.Prompt {
	if text := strings.TrimSpace(passage.Text); text != "" {
		return troupe.Text(text)
	}
	return nil
}
