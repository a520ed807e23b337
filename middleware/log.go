package middleware

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/troupe/troupe"
)

// A Log writes one record for each call, at level Info, or Warn if the call failed.
// Its methods are middleware.
type Log struct {
	// Logger defaults to [slog.Default].
	Logger *slog.Logger
	// Text adds what was said: the last message, the reply, and a tool's arguments,
	// result and error. A model's error is always logged.
	Text bool
}

// Model is a [troupe.ModelMiddleware].
func (l Log) Model(next troupe.Model) troupe.Model {
	return around(next, func(ctx context.Context, request *troupe.Request, yield func(troupe.Chunk, error) bool) {
		start := time.Now()
		var reply troupe.Reply
		var failure error
		stopped := false
		for chunk, err := range next.Generate(ctx, request) {
			if failure = err; err != nil {
				break
			}
			_ = reply.Add(chunk) // the caller's own Reply reports one that is too large
			if stopped = !yield(chunk, nil); stopped {
				break
			}
		}
		attrs := l.describe(request, &reply)
		if stopped {
			attrs = append(attrs, slog.Bool("stopped", true))
		}
		if failure != nil {
			attrs = append(attrs, slog.Any("error", failure))
			defer yield(troupe.Chunk{}, failure)
		}
		l.write(ctx, "model call", request.Turn, start, failure != nil, attrs)
	})
}

func (l Log) describe(request *troupe.Request, reply *troupe.Reply) []slog.Attr {
	message := reply.Message()
	attrs := []slog.Attr{slog.Int("messages", len(request.Messages)), slog.Int("calls", len(message.Calls))}
	if request.Summary {
		attrs = append(attrs, slog.Bool("summary", true))
	}
	if usage := reply.Usage; usage != nil {
		attrs = append(attrs, slog.String("model", usage.Model), slog.Int("input_tokens", usage.Input), slog.Int("output_tokens", usage.Output))
	}
	if reply.Finish != "" {
		attrs = append(attrs, slog.String("finish", string(reply.Finish)))
	}
	if l.Text {
		var input string
		for _, m := range request.Messages {
			if !m.Ephemeral {
				input = m.Text
			}
		}
		attrs = append(attrs, slog.String("input", input), slog.String("reply", message.Text))
	}
	return attrs
}

// Tool is a [troupe.ToolMiddleware].
func (l Log) Tool(next troupe.ToolFunc) troupe.ToolFunc {
	return func(ctx context.Context, call *troupe.Invocation) (result troupe.Result, err error) {
		start, failed := time.Now(), true // until it returns, since it may panic
		defer func() {
			attrs := []slog.Attr{slog.String("tool", call.Name), slog.String("call_id", call.ID)}
			if l.Text {
				attrs = append(attrs, slog.String("arguments", string(call.Arguments)), slog.String("result", result.Text))
				if err != nil {
					attrs = append(attrs, slog.Any("error", err))
				}
			}
			l.write(ctx, "tool call", call.Turn, start, failed, attrs)
		}()
		result, err = next(ctx, call)
		failed = result.Error || err != nil && !errors.Is(err, troupe.ErrWaiting)
		return result, err
	}
}

func (l Log) write(ctx context.Context, message string, turn *troupe.Turn, start time.Time, failed bool, attrs []slog.Attr) {
	level := slog.LevelInfo
	if failed {
		level = slog.LevelWarn
	}
	if turn != nil {
		attrs = append(attrs, slog.String("conversation", turn.Conversation().ID))
		if turn.Path() != "" {
			attrs = append(attrs, slog.String("path", turn.Path()))
		}
	}
	cmp.Or(l.Logger, slog.Default()).LogAttrs(ctx, level, message, append(attrs, slog.Duration("duration", time.Since(start)))...)
}
