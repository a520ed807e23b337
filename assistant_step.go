package troupe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"
)

// step asks the model until its reply is usable, and stores that reply.
// It leaves in s the tools that the model was offered.
func (l *loop) step(ctx context.Context, s *setup, replies [][]callState) error {
	note, answerNow := s.adviceFor(replies)
	output := l.turn.Output()
	if output != nil {
		note = joinNotes(note, "Give your final answer as JSON alone, fitting this schema: "+string(output.JSON()))
	}
	var complaint string
	var usage *Usage
	recovery := recovery{loop: l, setup: s}
	for repairs := 0; ; {
		request, err := l.request(ctx, s)
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
		request.ToolChoice.None = answerNow && len(request.Tools) > 0
		// Few providers can hold a reply to a schema and still let it call tools.
		if answerNow || len(request.Tools) == 0 {
			request.Output = output
		}
		request = request.WithNote(joinNotes(complaint, note))
		if request.DryRun {
			return l.preview(ctx, s, request)
		}

		if changed, err := recovery.check(ctx, request); err != nil {
			return err
		} else if changed {
			continue
		}
		var checked checkedReply
		reply, sent, err := l.generate(ctx, s, request, answerNow)
		if err == nil {
			usage = usage.Plus(reply.Usage)
			checked, err = checkReply(reply, sent, output, answerNow)
		}
		if repairs == setting(s.MaxRepairs, 2) && checked.complaint != "" && err == nil {
			err = fmt.Errorf("%w after %d tries: %w", ErrNoAnswer, repairs+1, checked.fault)
		}
		// What a filter has cut short is kept, unless that happens turn after turn.
		var filtered error
		if checked.finish == FinishFiltered && err == nil && l.turn.lastTurnWentWrong() {
			filtered = &IncompleteError{Finish: FinishFiltered}
		}
		if failure := cmp.Or(err, filtered); failure != nil {
			left := recovery.overcome(ctx, request, failure, reply.size > 0)
			if left == nil {
				if err := l.withdraw(reply); err != nil {
					return err
				}
				repairs, complaint = 0, ""
				continue
			}
			if err != nil || !errors.Is(left, filtered) {
				return left
			}
		}
		if err := recovery.finish(); err != nil {
			return err
		}
		if checked.complaint == "" {
			s.tools = sent.Tools
			return l.accept(checked, usage)
		}
		repairs, complaint, answerNow = repairs+1, checked.complaint, answerNow || checked.misshapen
		if err := l.emit(Event{Type: EventReset}); err != nil {
			return err
		}
	}
}

// withdraw takes back from listeners what they have seen of a reply.
func (l *loop) withdraw(reply *Reply) error {
	if reply.size == 0 {
		return nil
	}
	return l.emit(Event{Type: EventReset})
}

func (l *loop) bareRequest(s *setup, messages []Message) *Request {
	return &Request{
		Instruction: s.instruction, Messages: messages, Tools: s.tools, Settings: s.Settings,
		Turn: l.turn, DryRun: l.turn.run.dry,
	}
}

// request returns the next request, made to fit the model's window.
func (l *loop) request(ctx context.Context, s *setup) (*Request, error) {
	messages, err := l.messages(ctx, s)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(messages, callsPagesTool) || l.turn.mayHaveSummarisedFiles() {
		if err := l.offerPages(s); err != nil {
			return nil, err
		}
	}
	request := l.bareRequest(s, messages)
	if budget := l.tokenBudget(s); requestTokens(request) > budget {
		return request, l.compact(ctx, s, request, budget)
	}
	return request, l.loadFiles(ctx, s, request.Messages)
}

func (l *loop) preview(ctx context.Context, s *setup, request *Request) error {
	if request = s.dryRun(ctx, request); request == nil {
		return errors.New("middleware answered without the model")
	}
	if rewrite := s.model.Preview; rewrite != nil {
		request = rewrite(ctx, request)
	}
	l.turn.run.previewed.CompareAndSwap(nil, request)
	return errStopped
}

func (l *loop) accept(v checkedReply, usage *Usage) error {
	if len(v.message.Calls) == 0 && l.turn.Output() == nil {
		v.message.Parts = withMenus(v.message.Parts, l.replies)
	}
	if v.notice != "" {
		if err := l.emit(notice(v.notice)); err != nil {
			return err
		}
	}
	return l.emit(Event{Type: EventMessage, Message: v.message, Usage: usage, Meta: Meta{Finish: v.finish}})
}

// An innerModel sees what middleware has made of a request.
type innerModel struct {
	model Model
	setup *setup
	sent  atomic.Pointer[Request]
	// answerNow forbids calls, also to tools that middleware has added.
	answerNow bool
}

func (t *innerModel) Unwrap() Model { return t.model }

func (t *innerModel) Generate(ctx context.Context, request *Request) iter.Seq2[Chunk, error] {
	if t.answerNow && len(request.Tools) > 0 {
		last := *request
		last.ToolChoice = ToolChoice{None: true}
		request = &last
	}
	if t.setup.dropsNote && endsInNote(request) {
		bare := *request
		bare.Messages = request.Messages[:len(request.Messages)-1]
		request = &bare
	}
	request = t.setup.withForcedTool(request)
	t.sent.Store(request)
	if request.DryRun {
		return func(func(Chunk, error) bool) {}
	}
	return t.model.Generate(ctx, request)
}

func (s *setup) wrappedModel() (Model, *innerModel) {
	inner := &innerModel{setup: s, model: retrier{s.Model, setting(s.Retries, 2)}}
	return Wrap[Model](inner, s.modelMiddleware...), inner
}

// dryRun returns the request as it would reach the model, or nil if it would not.
func (s *setup) dryRun(ctx context.Context, request *Request) *Request {
	model, inner := s.wrappedModel()
	_, _ = Collect(model.Generate(ctx, request)) // a refusal shows as no request
	return inner.sent.Load()
}

// generate streams one reply to listeners, and returns it with the request as the
// model got it.
func (l *loop) generate(ctx context.Context, s *setup, request *Request, answerNow bool) (*Reply, *Request, error) {
	model, inner := s.wrappedModel()
	inner.answerNow = answerNow
	reply := &Reply{}
	for chunk, err := range model.Generate(ctx, request) {
		if err == nil {
			err = l.take(reply, &chunk)
		}
		if err != nil {
			if ctx.Err() == nil {
				_ = l.withdraw(reply) // err matters more
			}
			return reply, nil, err
		}
	}
	if sent := inner.sent.Load(); sent != nil {
		request = sent
	}
	return reply, request, context.Cause(ctx)
}

// take adds a chunk to the reply and shows it.
func (l *loop) take(reply *Reply, chunk *Chunk) (err error) {
	if chunk.Reset {
		err = l.withdraw(reply)
	}
	if err == nil {
		err = reply.Add(*chunk)
	}
	if err == nil && chunk.Notice != "" {
		if chunk.Lasting {
			err = l.reportLoss(chunk.Notice, true)
		} else {
			err = l.emit(notice(chunk.Notice))
		}
	}
	if err == nil && (chunk.Text != "" || chunk.Reasoning != "") {
		err = l.emit(Event{Type: EventDelta, Message: Message{Text: chunk.Text, Reasoning: chunk.Reasoning}})
	}
	if err == nil && chunk.Call != nil && chunk.Call.Arguments != "" {
		err = l.emit(Event{Type: EventCallDelta, Message: Message{Name: reply.calls[chunk.Call.Index].Name, Text: chunk.Call.Arguments}})
	}
	return err
}

func joinNotes(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}
