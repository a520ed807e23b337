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
	// late says that the refusal came after the reply had begun.
	late bool
	// trials, shrinks and searches are counts. retried says that a refusal did not recur.
	trials, shrinks, searches int
	retried                   bool
	// passed is the largest request, in tokens, that a trial has got through.
	// passedFiles and passedBytes are the same for its files.
	passed, passedFiles, passedBytes int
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

// mayBeRefusal reports whether a failure is one that servers also give for a request's content.
func mayBeRefusal(err error) bool {
	if failure, ok := errors.AsType[*ModelError](err); ok {
		statuses := []int{0, http.StatusPaymentRequired, http.StatusNotFound, http.StatusInternalServerError, http.StatusBadGateway}
		return slices.Contains(statuses, failure.Status) && !errors.Is(err, ErrToolsUnsupported)
	}
	return errors.Is(err, errEmptyReplies)
}

// lastTurnWentWrong reports whether the turn before this one failed, or was filtered.
func (t *Turn) lastTurnWentWrong() bool {
	log := t.Recent()
	for i := len(log) - 1; i >= 0; i-- {
		if e := &log[i]; e.Type == EventTurnEnd {
			return e.Status == StatusFailed || e.Finish == FinishFiltered
		}
	}
	return false
}

// overcome returns nil once the next request may be served, and otherwise the turn's failure.
// A failure that may be an outage is looked into only if the last turn went wrong too.
func (r *recovery) overcome(ctx context.Context, request *Request, failure error, late bool) error {
	if ctx.Err() != nil || !IsRefusal(failure) && (!mayBeRefusal(failure) || !r.turn.lastTurnWentWrong()) {
		return failure
	}
	r.request, r.refusal, r.late = request, failure, late
	suspects := piecesOf(request.Messages)
	files, _ := r.measureFiles(suspects)
	if errors.Is(failure, ErrContextExceeded) && files == 0 || r.tooLong > 0 && !isFiltered(failure) && requestTokens(request) > r.passed {
		return r.shrink(requestTokens(request))
	}
	err := r.search(ctx, suspects)
	if errors.Is(err, errNoVerdict) && errors.Is(failure, ErrContextExceeded) {
		return r.shrink(requestTokens(request))
	}
	return r.verdict(ctx, err)
}

func (r *recovery) verdict(ctx context.Context, err error) error {
	if errors.Is(err, errNoVerdict) {
		return cmp.Or(context.Cause(ctx), r.refusal)
	}
	return err
}

// check fails if a request is no shorter than one that was too long, unless some of its tools can go.
func (r *recovery) check(ctx context.Context, request *Request) (changed bool, err error) {
	if r.tooLong == 0 || requestTokens(request) < r.tooLong {
		return false, nil
	}
	if len(r.setup.spareTools()) < 2 || requestTokens(&Request{Tools: request.Tools}) < requestTokens(request)/2 {
		return false, r.refusal
	}
	r.request, r.tooLong, r.budget, r.passed = request, 0, 0, 0
	refused, err := r.refuses(ctx, shortestHistory(), request.Tools)
	switch {
	case refused:
		err = r.searchTools(ctx)
	case err == nil:
		err = r.limitTools(len(r.setup.spareTools()) * 2 / 3)
	}
	return true, r.verdict(ctx, err)
}

// shrink lowers the history's share of a size that is too long: to one that has passed, if that is near.
func (r *recovery) shrink(tooLong int) error {
	if r.shrinks++; r.shrinks > maxShrinks {
		return r.refusal
	}
	fixed := r.tokensWith(nil)
	history, passed := tooLong-fixed, r.passed-fixed
	switch {
	case history*2/5 < passed && passed < history:
		history = passed
	case r.shrinks > 3: // it is far too long
		history /= 3
	default:
		history = history * 3 / 5
	}
	r.tooLong, r.budget = tooLong, max(fixed+history, 1)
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

// search finds what is refused among the pieces of the request, or else in what comes with them.
func (r *recovery) search(ctx context.Context, all []piece) error {
	r.searches++
	if refused, err := r.refuses(ctx, r.harmless(), r.request.Tools); err != nil {
		return err
	} else if refused {
		return r.searchRest(ctx)
	}
	groups, err := r.narrow(ctx, all)
	if err != nil {
		return err
	}
	if len(groups[0]) == len(all) { // no trial has been refused yet
		if refused, err := r.refusesPieces(ctx, groups[0]); err != nil || !refused {
			return cmp.Or(err, r.retry())
		}
	}
	if !IsRefusal(r.refusal) {
		if groups = groups[:1]; !r.failsAlone(ctx, groups[0]) {
			return errNoVerdict
		}
	}
	var culprits []piece
	for _, group := range groups {
		omitted, err := r.judge(ctx, group)
		if culprits = append(culprits, omitted...); err != nil || omitted == nil {
			return cmp.Or(r.omit(culprits), err)
		}
	}
	return r.omit(culprits)
}

// retry lets a request be sent again, once, after a refusal that did not recur.
func (r *recovery) retry() error {
	if r.retried {
		return errNoVerdict
	}
	r.retried = true
	return nil
}

// failsAlone tells a refusal from an outage that comes and goes: the pieces must fail each
// time, and a harmless message must pass in between.
func (r *recovery) failsAlone(ctx context.Context, pieces []piece) bool {
	for range 3 {
		if refused, err := r.refuses(ctx, r.harmless(), r.request.Tools); refused || err != nil {
			return false
		}
		if refused, _ := r.refusesPieces(ctx, pieces); !refused {
			return false
		}
	}
	return true
}

// searchRest goes on from a harmless message that was refused.
func (r *recovery) searchRest(ctx context.Context) error {
	if !IsRefusal(r.refusal) {
		return errNoVerdict
	}
	refused, err := r.refuses(ctx, shortestHistory(), r.request.Tools)
	switch {
	case err != nil:
		return err
	case !refused:
		if refused, err = r.refuses(ctx, r.harmless(), r.request.Tools); err != nil || !refused {
			return cmp.Or(err, r.retry())
		}
		return r.shrink(r.tokensWith(r.harmless()))
	case r.setup.sentNote && !r.setup.dropsNote: // a guide's note has values from the model
		r.setup.dropsNote = true
		if refused, err = r.refuses(ctx, shortestHistory(), r.request.Tools); err == nil && !refused {
			return r.reportLoss("the model's provider refused the agent's working notes, so this reply was written without them", true)
		}
		r.setup.dropsNote = false
	}
	if err = cmp.Or(err, r.searchTools(ctx)); errors.Is(err, errNoVerdict) && isFiltered(r.refusal) {
		return fmt.Errorf("even a harmless message is refused, so change the agent's instruction or the state that it shows: %w", r.refusal)
	}
	return err
}

// narrow halves a set that is refused for as long as a half is refused too, and returns the sets
// that it ends with. It begins with what the model has not yet replied to, which is the
// likeliest cause. Only if an earlier search was not enough does it look for several.
func (r *recovery) narrow(ctx context.Context, pieces []piece) (groups [][]piece, err error) {
	middle := r.firstUnseen(pieces)
	if middle == 0 || middle == len(pieces) {
		middle = len(pieces) / 2
	}
	for _, half := range [][]piece{pieces[middle:], pieces[:middle]} {
		if len(pieces) == 1 || groups != nil && (r.searches == 1 || len(groups[len(groups)-1]) > 1) {
			break
		}
		var found [][]piece
		refused, err := r.refusesPieces(ctx, half)
		if refused {
			found, err = r.narrow(ctx, half)
		}
		if groups = append(groups, found...); err != nil && groups == nil {
			return nil, err
		} else if err != nil {
			break // what has been found is worth keeping
		}
	}
	if groups == nil {
		groups = [][]piece{pieces}
	}
	return groups, nil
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

// judge returns the pieces of a refused set that must be left out, or else learns a limit.
func (r *recovery) judge(ctx context.Context, pieces []piece) ([]piece, error) {
	switch {
	case isFiltered(r.refusal):
		return pieces[min(r.firstUnseen(pieces), len(pieces)-1):], nil
	case len(pieces) > 1:
		return nil, r.learnSize(ctx, pieces)
	}
	switch file := r.fileOf(pieces[0]); {
	case file == nil || file.isTextFile():
		if tooLong, err := r.refusedLength(ctx, pieces[0]); err != nil {
			return nil, err
		} else if tooLong > 0 {
			return nil, r.shrink(tooLong)
		}
	case file.isPDF() && r.setup.ReadFile != nil && file.isDocument() && !r.setup.learned.NoPDFs:
		r.setup.learned.NoPDFs = true
		return nil, r.learn(fmt.Sprintf("the model refused the PDF %q, so it gets the text of PDFs without their pictures", file.Name))
	case file.IsImage() && !r.setup.learned.NoImages:
		if refused, err := r.refuses(ctx, harmlessPictures(1), r.request.Tools); err != nil {
			return nil, err
		} else if refused {
			r.setup.learned.NoImages = true
			return nil, r.learn("the model refuses pictures; to have them read, choose another model or switch on image-reader")
		}
	}
	return pieces, nil
}

// learnSize deals with pieces that are refused together, although each half of them passes.
func (r *recovery) learnSize(ctx context.Context, pieces []piece) error {
	files := slices.DeleteFunc(slices.Clone(pieces), func(p piece) bool { return p.part < 0 || !r.fileOf(p).isMedia() })
	var refused bool
	var err error
	if len(files) > 1 {
		refused, err = r.refusesPieces(ctx, files)
	}
	if err != nil || !refused {
		return cmp.Or(err, r.shrink(r.tokensWith(r.messagesOf(pieces))))
	}
	count, size := r.measureFiles(files)
	if refused, err = r.refuses(ctx, harmlessPictures(count), r.request.Tools); err != nil {
		return err
	} else if refused {
		r.setup.learned.Files = min(max(r.passedFiles, 1), count-1)
	} else {
		r.setup.learned.FileBytes = min(max(r.passedBytes, size*3/4), size-1)
	}
	return r.learn(fmt.Sprintf("the model refused %d files in one request, so it gets only the latest that fit", count))
}

// omit leaves pieces out of the history from now on. It fails the turn if they include
// what the user has just asked, as there is then nothing to answer.
func (r *recovery) omit(pieces []piece) error {
	if len(pieces) == 0 {
		return nil
	}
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
			name, failure = "the last message", fmt.Errorf("the message was refused: %w", r.refusal)
			if !strings.Contains(r.refusal.Error(), "reword") {
				failure = fmt.Errorf("the message was refused; reword it: %w", r.refusal)
			}
		case strings.HasPrefix(m.Text, summaryLabel):
			name = "the summary of earlier turns"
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
	event.Text = fmt.Sprintf("the model's provider refused %s, so that is left out from now on", cutText(strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), " and "), 1000))
	return cmp.Or(r.emit(event), failure)
}
