package telemetry

import (
	"os"
	"strings"
	"testing"
)

func TestVariablesChooseExporters(t *testing.T) {
	for settings, want := range map[string]string{
		"":                                  "",
		"SERVICE_NAME=shop":                 "",
		"EXPORTER_OTLP_PROTOCOL=grpc":       "",
		"EXPORTER_OTLP_ENDPOINT=http://c":   "http/protobuf",
		"TRACES_EXPORTER=OTLP,console,otlp": "console http/protobuf",
		"EXPORTER_OTLP_ENDPOINT=http://c SDK_DISABLED=TRUE":                                                   "",
		"EXPORTER_OTLP_ENDPOINT=http://c TRACES_EXPORTER=none":                                                "",
		"EXPORTER_OTLP_TRACES_ENDPOINT=https://c EXPORTER_OTLP_PROTOCOL=x EXPORTER_OTLP_TRACES_PROTOCOL=grpc": "grpc",
		"EXPORTER_OTLP_ENDPOINT=c:4317":                                                                       "error",
		"EXPORTER_OTLP_ENDPOINT=http://c EXPORTER_OTLP_TRACES_ENDPOINT=%":                                     "error",
		"EXPORTER_OTLP_ENDPOINT=http://c EXPORTER_OTLP_PROTOCOL=thrift":                                       "error",
		"TRACES_EXPORTER=zipkin":                                                                              "error",
	} {
		t.Run(settings, func(t *testing.T) {
			for _, pair := range os.Environ() {
				if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "OTEL_") {
					t.Setenv(name, "")
				}
			}
			for pair := range strings.FieldsSeq(settings) {
				name, value, _ := strings.Cut(pair, "=")
				t.Setenv("OTEL_"+name, value)
			}
			exporters, err := Exporters()
			if err != nil {
				exporters = append(exporters, "error")
			}
			if got := strings.Join(exporters, " "); got != want {
				t.Errorf("got %q (%v), want %q", got, err, want)
			}
		})
	}
}
