package troupe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// smallestWindow is the size, in tokens, below which a refusal says nothing about the window.
const smallestWindow = 1000

// A recovery gets one step past a model's refusals. It finds the cause with trial
// requests, since providers word their refusals in too many ways.
type recovery struct {
	*loop
	setup *setup
	// request is the one that was last refused, and refusal the reason that was given.
	request *Request
	refusal error
	// trials and shrinks count up to their limits. retried says that a refusal did not recur.
	trials, shrinks int
	retried         bool
	// passed is the largest request, in tokens, that a trial has got through, and
	// passedFiles the most files.
	passed, passedFiles int
	// tooLong is the size of the last request that was found to be too long, or 0.
	tooLong int
}

// IsRefusal reports whether a model failed in a way that a request with other content might
// not. An [Assistant] deals with that itself.
func IsRefusal(err error) bool {
	if failure, ok := errors.AsType[*ModelError](err); ok && failure.Err == nil && !failure.Temporary {
		return failure.Status == http.StatusBadRequest || failure.Status == http.StatusRequestEntityTooLarge || failure.Status == http.StatusUnprocessableEntity
	}
	return errors.Is(err, ErrRefused) || errors.Is(err, ErrContextExceeded) || isFiltered(err)
}

func isFiltered(err error) bool {
	incomplete, ok := errors.AsType[*IncompleteError](err)
	return ok && incomplete.Finish == FinishFiltered || errors.Is(err, ErrFiltered)
}

// overcome returns nil once the next request may be served, and otherwise the turn's failure.
func (r *recovery) overcome(ctx context.Context, request *Request, refusal error) error {
	r.request, r.refusal = request, refusal
	suspects := piecesOf(request.Messages)
	namesSize := errors.Is(refusal, ErrContextExceeded) && r.countFiles(suspects) == 0
	if namesSize || r.tooLong > 0 && !isFiltered(refusal) && requestTokens(request) > r.passed {
		return r.shrink(requestTokens(request))
	}
	err := r.search(ctx, suspects)
	if errors.Is(err, errNoVerdict) {
		return cmp.Or(context.Cause(ctx), refusal)
	}
	return err
}

// check fails if a request is no shorter than one that was too long, unless its tools can go.
func (r *recovery) check(ctx context.Context, request *Request) (changed bool, err error) {
	if r.tooLong == 0 || requestTokens(request) < r.tooLong {
		return false, nil
	}
	bare := Request{Tools: request.Tools}
	if len(r.setup.spareTools()) < 2 || requestTokens(&bare) < r.tooLong/2 {
		return false, r.refusal
	}
	r.request, r.tooLong, r.budget = request, 0, 0
	if err = r.searchTools(ctx); errors.Is(err, errNoVerdict) {
		err = cmp.Or(context.Cause(ctx), r.refusal)
	}
	return true, err
}

// shrink lowers the budget below a size that is too long: to one that has passed, if that is near.
func (r *recovery) shrink(tooLong int) error {
	if r.shrinks++; r.shrinks > maxShrinks {
		return r.refusal
	}
	r.tooLong, r.budget = tooLong, tooLong*3/5
	if r.shrinks > 3 { // it is far too long
		r.budget = tooLong / 3
	}
	if tooLong*2/5 < r.passed && r.passed < tooLong {
		r.budget = r.passed
	}
	return nil
}

// finish stores the size that has worked, if others were too long.
func (r *recovery) finish() error {
	if r.tooLong < smallestWindow {
		return nil
	}
	r.tooLong, r.setup.learned.Tokens = 0, r.budget
	return r.learn("the conversation is too long for the model, so the model gets a shortened form of it")
}

func (r *recovery) learn(text string) error {
	return r.emit(Event{Type: EventNotice, Message: Message{Text: text}, Meta: Meta{Lasting: true, Learned: new(r.setup.learned)}})
}

// search finds what is refused among the pieces of the request, or else among its tools.
func (r *recovery) search(ctx context.Context, all []piece) error {
	if refused, err := r.refuses(ctx, r.harmless(), r.request.Tools); err != nil {
		return err
	} else if refused {
		return r.searchTools(ctx)
	}
	culprits, err := r.narrow(ctx, all)
	if err != nil {
		return err
	}
	if len(culprits) == len(all) { // no trial has been refused yet
		if refused, err := r.refusesPieces(ctx, all); err != nil || !refused && r.retried {
			return cmp.Or(err, errNoVerdict)
		} else if !refused {
			r.retried = true
			return nil
		}
	}
	if len(culprits) == 1 {
		return r.judgeOne(ctx, culprits[0])
	}
	return r.judgeMany(ctx, culprits)
}

// narrow halves a set that is refused for as long as one half is refused too. It begins with
// what the model has not yet replied to, which is the likeliest cause.
func (r *recovery) narrow(ctx context.Context, pieces []piece) ([]piece, error) {
	for len(pieces) > 1 {
		middle := r.firstUnseen(pieces)
		if middle == 0 || middle == len(pieces) {
			middle = len(pieces) / 2
		}
		half := pieces[middle:]
		refused, err := r.refusesPieces(ctx, half)
		if err == nil && !refused {
			half = pieces[:middle]
			refused, err = r.refusesPieces(ctx, half)
		}
		if err != nil || !refused {
			return pieces, err
		}
		pieces = half
	}
	return pieces, nil
}

// firstUnseen returns the index of the first piece that follows the model's last reply.
func (r *recovery) firstUnseen(pieces []piece) int {
	last := len(r.request.Messages) - 1
	for last >= 0 && r.request.Messages[last].Role != RoleAssistant {
		last--
	}
	first, _ := slices.BinarySearchFunc(pieces, last+1, func(p piece, message int) int { return p.message - message })
	return first
}

// judgeMany deals with pieces that are refused together, although each half of them passes.
func (r *recovery) judgeMany(ctx context.Context, pieces []piece) error {
	if isFiltered(r.refusal) {
		return r.omit(pieces[min(r.firstUnseen(pieces), len(pieces)-1):]...)
	}
	files := slices.DeleteFunc(slices.Clone(pieces), func(p piece) bool { return r.countFiles([]piece{p}) == 0 })
	if len(files) > 1 {
		refused, err := r.refusesPieces(ctx, files)
		if err != nil {
			return err
		}
		if refused {
			r.setup.learned.Files = min(max(r.passedFiles, 1), len(files)-1)
			return r.learn(fmt.Sprintf("the model refused %d files in one request, so it gets only the latest %d", len(files), r.setup.learned.Files))
		}
	}
	return r.shrink(r.tokensWith(r.messagesOf(pieces)))
}

// judgeOne deals with a piece that is refused on its own.
func (r *recovery) judgeOne(ctx context.Context, culprit piece) error {
	file := r.fileOf(culprit)
	switch {
	case isFiltered(r.refusal):
	case file == nil || file.isTextFile():
		if tooLong, err := r.refusedLength(ctx, culprit); err != nil {
			return err
		} else if tooLong > 0 {
			return r.shrink(tooLong)
		}
	case file.isPDF() && r.setup.ReadFile != nil && file.isDocument() && !r.setup.learned.NoPDFs:
		r.setup.learned.NoPDFs = true
		return r.learn(fmt.Sprintf("the model refused the PDF %q, so it gets the text of PDFs without their pictures", file.Name))
	case file.IsImage() && !r.setup.learned.NoImages:
		refused, err := r.refuses(ctx, []Message{User(harmlessText, harmlessPicture())}, r.request.Tools)
		if err != nil {
			return err
		}
		if refused {
			r.setup.learned.NoImages = true
			return r.learn("the model refuses pictures; to have them read, choose another model or switch on image-reader")
		}
	}
	return r.omit(culprit)
}

// omit leaves pieces out of the history from now on. It fails the turn if they include
// what the user has just asked, as there is then nothing to answer.
func (r *recovery) omit(pieces ...piece) error {
	// This is the history as it is stored, before files were read and texts were cut.
	stored := r.turn.history(r.setup.Samples, r.floor, everything)
	event := Event{Type: EventNotice, Meta: Meta{Lasting: true}}
	var names []string
	var failure error
	for _, p := range pieces {
		m, file := &stored[p.message], r.fileOf(p)
		name, fingerprint := "an earlier message", m.fingerprint()
		switch {
		case p.message < len(r.setup.Samples), file == nil && (m.Text == omittedMessage || m.Text == omittedResult):
			return r.refusal
		case file != nil:
			name, fingerprint = fmt.Sprintf("the file %q", file.Name), cmp.Or(r.sources[file.Blob], file.fingerprint())
		case m.Role == RoleTool:
			name = "a result of the tool " + m.Name
		case m.Role == RoleAssistant:
			name = "an earlier reply"
		case p.message == len(stored)-1 && m.Agent == "":
			name, failure = "the last message", r.refusal
		}
		names, event.Omits = append(names, name), append(event.Omits, fingerprint)
		for _, part := range m.Parts {
			// A file that gave way to a remark has its name in the text that was refused.
			isSent := func(sent Part) bool { return sent.MediaType != "" && sent.Name == part.Name }
			if file == nil && part.MediaType != "" && !slices.ContainsFunc(r.request.Messages[p.message].Parts, isSent) {
				event.Omits = append(event.Omits, part.fingerprint())
			}
		}
	}
	event.Text = fmt.Sprintf("the model's provider refused %s, so that is left out from now on", strings.Join(slices.Compact(names), " and "))
	return cmp.Or(r.emit(event), failure)
}

// searchTools finds a tool that is refused, or else how many tools the model takes.
func (r *recovery) searchTools(ctx context.Context) error {
	s := r.setup
	spare := s.spareTools()
	refusesOnly := func(tools ...*Tool) (bool, error) { return r.refuses(ctx, r.harmless(), s.toolsWith(tools)) }
	if len(spare) == 0 {
		return errNoVerdict
	}
	if refused, err := refusesOnly(); refused || err != nil {
		return cmp.Or(err, errNoVerdict) // it is the instruction or a setting, which must not be left out
	}
	taken, refusedAt := 0, len(spare)
	const usualLimit = 128
	likely := usualLimit - (len(s.tools) - len(spare))
	for refusedAt-taken > 1 {
		n := (taken + refusedAt) / 2
		if taken <= likely && likely < refusedAt {
			n = max(likely, taken+1)
		}
		refused, err := refusesOnly(spare[:n]...)
		if err != nil {
			return err
		}
		if refused {
			refusedAt = n
		} else {
			taken = n
		}
	}
	// The tool that tips the balance is refused on its own, or else is one too many.
	last := spare[taken]
	if refused, err := refusesOnly(last); err != nil {
		return err
	} else if refused {
		s.learned.RefusedTools = append(slices.Clip(s.learned.RefusedTools), last.Name)
		s.dropRefusedTools()
		return r.learn(fmt.Sprintf("the model's provider refused the tool %s, so it is left out; check its description and parameters", last.Name))
	}
	if refused, err := refusesOnly(spare[:refusedAt]...); err != nil || !refused || taken == 0 && len(spare) == len(s.tools) { // the first refusal may have been chance
		return cmp.Or(err, errNoVerdict)
	}
	offered := len(s.tools)
	s.learned.Tools = offered - len(spare) + taken
	s.dropRefusedTools()
	var names []string
	for _, tool := range spare[taken:] {
		names = append(names, tool.Name)
	}
	return r.learn(fmt.Sprintf("the model takes only %d of the agent's %d tools, so these are left out: %s; switch off a utility, or share the tools out among agents under a router",
		len(s.tools), offered, cutText(strings.Join(names, ", "), 1000)))
}
