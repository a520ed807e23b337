// Package telemetry exports OpenTelemetry spans, if the OTEL_ variables ask for that.
package telemetry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/exporters/stdout/stdouttrace"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"golang.org/x/time/rate"

	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/cmd/troupe/internal/version"
	"github.com/troupe/troupe/tracing"
	"github.com/troupe/troupe/workspace"
)

const (
	// flushTime is the longest that a collector can hold up the exit.
	flushTime = 2 * time.Second
	// textBatch keeps a batch of spans with text under the 4 MiB that collectors take.
	textBatch = 32
)

// A Tracer starts when the first workspace is loaded.
type Tracer struct {
	// Console gets its warnings, and the spans of the exporter "console".
	Console *console.Console

	once sync.Once
	// provider is nil if tracing is off.
	provider *sdktrace.TracerProvider
}

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

func isTrue(name string) bool { return strings.EqualFold(variable(name), "true") }

func tracesText() bool {
	choice := strings.ToLower(variable("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"))
	return slices.Contains([]string{"true", "span_only", "span_and_event"}, choice)
}

// Exporters returns what the environment asks for: console, and OTLP by its protocol.
func Exporters() ([]string, error) {
	if isTrue("OTEL_SDK_DISABLED") {
		return nil, nil
	}
	names := strings.ToLower(variable("OTEL_TRACES_EXPORTER"))
	if cmp.Or(variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), variable("OTEL_EXPORTER_OTLP_ENDPOINT")) != "" {
		names = cmp.Or(names, "otlp")
	}
	var exporters []string
	for name := range strings.FieldsSeq(strings.ReplaceAll(names, ",", " ")) {
		switch name {
		case "none":
			return nil, nil
		case "console":
			exporters = append(exporters, name)
		case "otlp":
			protocol, err := otlpProtocol()
			if err != nil {
				return nil, err
			}
			exporters = append(exporters, protocol)
		default:
			return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %.40q; choose from otlp, console and none", name)
		}
	}
	slices.Sort(exporters)
	return slices.Compact(exporters), nil
}

func otlpProtocol() (string, error) {
	// The exporters would ignore a bad address, and send to their default one.
	for _, name := range []string{"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT"} {
		address, err := url.Parse(variable(name))
		if variable(name) != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https") {
			return "", fmt.Errorf("%s must be an address such as http://localhost:4318", name)
		}
	}
	protocol := cmp.Or(variable("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"), variable("OTEL_EXPORTER_OTLP_PROTOCOL"), "http/protobuf")
	if !slices.Contains([]string{"http/protobuf", "http/json", "grpc"}, strings.ToLower(protocol)) {
		return "", fmt.Errorf("the OTLP protocol is %.40q; set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf, http/json or grpc", protocol)
	}
	return strings.ToLower(protocol), nil
}

// Instrument adds the middleware of tracing, if the environment turns that on.
func (t *Tracer) Instrument(options workspace.Options) workspace.Options {
	t.once.Do(func() {
		if err := t.start(); err != nil {
			t.Console.Note(term.Yellow, "tracing is off: %v", err)
		}
	})
	if provider := t.provider; provider != nil {
		spans := tracing.Spans{Provider: provider, Text: tracesText()}
		options.Middleware = append(options.Middleware, spans.Agent)
		options.ModelMiddleware = append(options.ModelMiddleware, spans.Model)
		options.ToolMiddleware = append(options.ToolMiddleware, spans.Tool)
	}
	return options
}

// start makes no connection. An exporter connects when it first has spans to send.
func (t *Tracer) start() error {
	names, err := Exporters()
	if len(names) == 0 {
		return err
	}
	t.routeFaults()
	ctx := context.Background()
	service, err := resource.New(ctx, resource.WithTelemetrySDK(),
		resource.WithAttributes(attribute.String("service.name", "troupe"), attribute.String("service.version", version.Current().Version)),
		resource.WithFromEnv())
	if err != nil && !errors.Is(err, resource.ErrPartialResource) { // the SDK reports that one
		return err
	}
	var batching []sdktrace.BatchSpanProcessorOption
	if tracesText() && variable("OTEL_BSP_MAX_EXPORT_BATCH_SIZE") == "" {
		batching = append(batching, sdktrace.WithMaxExportBatchSize(textBatch))
	}
	options := []sdktrace.TracerProviderOption{sdktrace.WithResource(service)}
	for _, name := range names {
		exporter, err := t.newExporter(ctx, name)
		if err != nil {
			return err
		}
		options = append(options, sdktrace.WithBatcher(exporter, batching...))
	}
	t.provider = sdktrace.NewTracerProvider(options...)
	return nil
}

func (t *Tracer) newExporter(ctx context.Context, name string) (sdktrace.SpanExporter, error) {
	switch name {
	case "console": // stdout is for answers
		return stdouttrace.New(stdouttrace.WithWriter(t.Console.Stderr))
	case "grpc":
		return otlptracegrpc.New(ctx)
	}
	return otlptracehttp.New(ctx)
}

// routeFaults replaces the SDK's logging, which would quote a malformed header
// with its key, and repeat each failed export.
func (t *Tracer) routeFaults() {
	often := rate.Sometimes{Interval: time.Minute}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) {
		often.Do(func() { t.Console.Note(term.Yellow, "tracing: %v", err) })
	}))
	otel.SetLogger(logr.FromSlogHandler(settingFaults{slog.DiscardHandler, t.Console}))
}

// settingFaults prints the messages of errors, and none of their values.
type settingFaults struct {
	slog.Handler
	console *console.Console
}

func (settingFaults) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelError
}

func (s settingFaults) Handle(_ context.Context, record slog.Record) error {
	s.console.Note(term.Yellow, "tracing: an OTEL_ variable is malformed (%s)", record.Message)
	return nil
}

// Flush sends the spans that are left, and stops.
func (t *Tracer) Flush() {
	if t.provider == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), flushTime)
	defer cancel()
	if err := t.provider.Shutdown(ctx); err != nil {
		t.Console.Note(term.Yellow, "tracing: spans were lost, since the collector did not take them within %v; check OTEL_EXPORTER_OTLP_ENDPOINT", flushTime)
	}
}
