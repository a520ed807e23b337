package tracing

import (
	"cmp"
	"context"
	"iter"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/troupe/troupe"
)

// Model is a [troupe.ModelMiddleware]. A span has the names from the model's [troupe.ModelInfo].
func (s Spans) Model(next troupe.Model) troupe.Model { return &model{next, s} }

type model struct {
	next  troupe.Model
	spans Spans
}

func (m *model) Unwrap() troupe.Model { return m.next }

func (m *model) Generate(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
	if request.DryRun {
		return m.next.Generate(ctx, request)
	}
	return func(yield func(troupe.Chunk, error) bool) {
		ctx, span := m.spans.start(ctx, "chat", "", trace.SpanKindClient, request.Turn, requestAttributes(request)...)
		outcome := errPanicked
		defer func() { m.spans.end(ctx, span, outcome) }()
		if !span.IsRecording() {
			outcome = relay(m.next.Generate(ctx, request), yield, func(troupe.Chunk) {})
			return
		}
		if m.spans.Text {
			span.SetAttributes(instructionAttribute(request), inputAttribute(request.Messages))
		}
		recordName(span, troupe.DescribeModel(m.next))
		var reply troupe.Reply
		started, begun := time.Now(), false
		outcome = relay(m.next.Generate(ctx, request), yield, func(chunk troupe.Chunk) {
			if !begun && (chunk.Text != "" || chunk.Reasoning != "" || chunk.Call != nil) {
				begun = true
				span.SetAttributes(attribute.Float64("gen_ai.response.time_to_first_chunk", time.Since(started).Seconds()))
			}
			if chunk.Reset {
				span.AddEvent("troupe.retry")
			}
			if chunk.Model != nil {
				recordName(span, *chunk.Model)
			}
			_ = reply.Add(chunk) // the caller's own Reply reports one that is too large
		})
		m.recordReply(span, &reply, outcome == nil)
	}
}

func requestAttributes(request *troupe.Request) []attribute.KeyValue {
	attrs := []attribute.KeyValue{attribute.Bool("gen_ai.request.stream", true)}
	if request.Temperature != nil {
		attrs = append(attrs, attribute.Float64("gen_ai.request.temperature", *request.Temperature))
	}
	if request.TopP != nil {
		attrs = append(attrs, attribute.Float64("gen_ai.request.top_p", *request.TopP))
	}
	if request.MaxTokens > 0 {
		attrs = append(attrs, attribute.Int("gen_ai.request.max_tokens", request.MaxTokens))
	}
	if request.Output != nil {
		attrs = append(attrs, attribute.String("gen_ai.output.type", "json"))
	}
	return attrs
}

func recordName(span trace.Span, info troupe.ModelInfo) {
	provider, model := info.Provider, cmp.Or(info.Name, info.Provider) // the default local model has no other name
	if model == "" {
		return
	}
	switch provider {
	case "gemini":
		provider = "gcp.gemini"
	case "azure":
		provider = "azure.ai.openai"
	}
	span.SetName(spanName("chat", model))
	span.SetAttributes(text("gen_ai.provider.name", provider), text("gen_ai.request.model", model))
}

func (m *model) recordReply(span trace.Span, reply *troupe.Reply, whole bool) {
	if recordUsage(span, reply.Usage); reply.Usage != nil && reply.Usage.Model != "" {
		span.SetAttributes(text("gen_ai.response.model", reply.Usage.Model))
	}
	if !whole {
		return
	}
	message := reply.Message()
	reason := finishReason(reply.Finish, len(message.Calls) > 0)
	span.SetAttributes(attribute.StringSlice("gen_ai.response.finish_reasons", []string{reason}))
	if m.spans.Text {
		span.SetAttributes(outputAttribute(message, reason))
	}
}

func finishReason(finish troupe.Finish, calls bool) string {
	switch finish = cmp.Or(finish, troupe.FinishStop); {
	case finish == troupe.FinishFiltered:
		return "content_filter"
	case finish == troupe.FinishMalformed:
		return "error"
	case finish == troupe.FinishStop && calls:
		return "tool_call"
	}
	return string(finish)
}

func recordUsage(span trace.Span, usage *troupe.Usage) {
	if usage == nil {
		return
	}
	span.SetAttributes(attribute.Int("gen_ai.usage.input_tokens", usage.Input), attribute.Int("gen_ai.usage.output_tokens", usage.Output))
	for key, count := range map[string]int{
		"gen_ai.usage.cache_read.input_tokens":     usage.CacheRead,
		"gen_ai.usage.cache_creation.input_tokens": usage.CacheWrite,
		"gen_ai.usage.cache_write.input_tokens":    usage.CacheWrite, // its name in later versions
		"gen_ai.usage.reasoning.output_tokens":     usage.Reasoning,
	} {
		if count > 0 {
			span.SetAttributes(attribute.Int(key, count))
		}
	}
}
