// Package answer turns the pieces that a provider's server sends into the chunks of
// a reply. It mends what untidy servers do under every API: they cut characters in
// two, repeat what they have sent, and leave reasoning in the text.
//
//	w := answer.Writer{Yield: yield, Request: request, Habit: &model.habit}
//	w.Text(piece)
//	return w.End(troupe.Chunk{Finish: troupe.FinishStop})
package answer

import (
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/rawjson"
	"github.com/troupe/troupe/model/internal/truncation"
	"github.com/troupe/troupe/model/internal/wire"
)

// A Loss tells the user of something in a reply that could not be used.
type Loss string

// The losses. They are stored, so none of them quotes the server.
const (
	OtherAnswers  Loss = "the model wrote more than one answer, and only the first was kept"
	UnknownPart   Loss = "the model's reply had a part of an unknown kind, which was left out"
	UnreadFile    Loss = "the model's reply had a file that could not be read, which was left out"
	HostedTool    Loss = "the model used a tool of the provider's own, whose calls and results are not kept"
	MissingCall   Loss = "the provider said that the model had called a tool, but did not send the call"
	ManySources   Loss = "the model cited over 200 sources, and the rest were left out"
	UnknownFinish Loss = "the provider ended the reply for an unknown reason, so it may not be complete"
	Unfinished    Loss = "the provider paused the reply and did not finish it; ask for less at once"
)

// A Writer yields the chunks of one reply. Once the caller has stopped, it does
// nothing more: see [Writer.Err].
type Writer struct {
	Yield   func(troupe.Chunk, error) bool
	Request *troupe.Request
	Habit   *Habit
	// Stops end the text, for an API that has no stop sequences.
	Stops []string

	text, reasoning deltas
	stopper         stopper
	tags            tagReader
	strings         rawjson.Strings
	files           files
	sources         sources
	losses          []Loss
	// promisedCall is set by a reason for the end that tells of calls.
	promisedCall, called bool
	err                  error
}

// Err returns [wire.ErrStopped] once the caller has stopped.
func (w *Writer) Err() error { return w.err }

// Emit yields a chunk that holds no content, such as a notice.
func (w *Writer) Emit(chunk troupe.Chunk) {
	if w.err == nil && !w.Yield(chunk, nil) {
		w.err = wire.ErrStopped
	}
}

// Text takes the next [rawjson.Scanner.Piece] of the text.
func (w *Writer) Text(piece []byte) { w.show(w.text.add(piece)) }

// LastText is Text for a piece that comes with the reason for the reply's end.
func (w *Writer) LastText(piece []byte) {
	if !w.text.isEcho(piece, minRepeatedThrice) {
		w.Text(piece)
	}
}

// Reasoning takes the next [rawjson.Scanner.Piece] of the reasoning.
func (w *Writer) Reasoning(piece []byte) { w.reason(w.reasoning.add(piece)) }

// WholeText takes all of the text so far, and adds what the pieces lacked.
// It reports false, and adds nothing, unless whole starts with them.
func (w *Writer) WholeText(whole []byte) bool {
	w.show(w.text.settle())
	rest, ok := w.text.missingFrom(whole)
	w.show(rest)
	return ok
}

// HasStopped reports whether the text has met one of the Stops.
func (w *Writer) HasStopped() bool { return w.stopper.stopped }

// Written returns the text so far as the model wrote it, with any tags.
func (w *Writer) Written() string {
	w.show(w.text.settle())
	return w.tags.all.String()
}

func (w *Writer) show(text []byte) {
	if len(w.Stops) > 0 {
		text = w.stopper.pass(text, w.Stops)
	}
	if len(text) > 0 {
		w.tags.add(w, text)
	}
}

func (w *Writer) reason(text []byte) {
	if len(text) > 0 {
		w.tags.settle(w, false)
		w.Emit(troupe.Chunk{Reasoning: w.strings.New(text)})
	}
}

// Call yields a piece of a call, with these arguments.
func (w *Writer) Call(call troupe.CallChunk, arguments []byte) {
	w.called = true
	w.tags.settle(w, true)
	if len(arguments) > 0 {
		call.Arguments = w.strings.New(arguments)
	}
	w.Emit(troupe.Chunk{Call: &call})
}

// LacksCall reports whether the server has said that the model called a tool, and no call has come.
func (w *Writer) LacksCall() bool { return w.promisedCall && !w.called && len(w.Request.Tools) > 0 }

// Lose notes a loss, which is reported once, at the end.
func (w *Writer) Lose(loss Loss) {
	if !slices.Contains(w.losses, loss) {
		w.losses = append(w.losses, loss)
	}
}

// End yields all that was held back, and then last.
func (w *Writer) End(last troupe.Chunk) error {
	w.reason(w.reasoning.settle())
	w.reason(w.reasoning.letters.Rest())
	w.show(w.text.settle())
	w.show(w.text.letters.Rest())
	if rest := w.stopper.held; len(rest) > 0 {
		w.tags.add(w, rest)
	}
	w.tags.end(w, last.Finish == troupe.FinishLength)
	w.endSound()
	if list := w.sources.markdown(); list != "" && w.tags.all.Len() > 0 {
		w.Emit(troupe.Chunk{Part: &troupe.Part{Text: list}})
	}
	if w.LacksCall() {
		w.Lose(MissingCall)
	}
	if last.Usage != nil {
		if notice := truncation.Notice(w.Request, last.Usage); notice != "" {
			w.Lose(Loss(notice))
		}
	}
	for _, loss := range w.losses {
		if loss == Unfinished {
			last.Notice, last.Lasting = string(loss), true
		} else {
			w.Emit(troupe.Chunk{Notice: string(loss), Lasting: true})
		}
	}
	w.Emit(last)
	return w.err
}
