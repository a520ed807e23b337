package cli_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	otlp "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/test/internal/binary"
)

const (
	sum      = `call calculator {"expressions":["1234*5678"]}`
	sumSpans = "chat mock, chat mock, execute_tool calculator, invoke_agent assistant"
)

// A collector receives OTLP on loopback, for a troupe that talks to the mock.
type collector struct {
	otlp.UnimplementedTraceServiceServer
	t   *testing.T
	dir string
	env []string

	mu    sync.Mutex
	names []string
	// dump has the header X-Team, and each span and resource with KEY=VALUE lines.
	dump strings.Builder
}

func newCollector(t *testing.T, protocol string) *collector {
	t.Parallel()
	c := &collector{t: t, dir: t.TempDir()}
	model := newMock(c.dir)
	t.Cleanup(func() { _ = model.stop() })
	var address string
	if protocol == "grpc" {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		server := grpc.NewServer()
		otlp.RegisterTraceServiceServer(server, c)
		go func() { _ = server.Serve(listener) }()
		t.Cleanup(server.Stop)
		address = "http://" + listener.Addr().String()
	} else {
		server := httptest.NewServer(c)
		t.Cleanup(server.Close)
		address = server.URL
	}
	c.env = append(model.environment(binary.Path(t)), "OTEL_EXPORTER_OTLP_ENDPOINT="+address, "OTEL_EXPORTER_OTLP_PROTOCOL="+protocol)
	return c
}

func (c *collector) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var request otlp.ExportTraceServiceRequest
	if r.URL.Path == "/hang/v1/traces" {
		<-r.Context().Done()
	} else if err := proto.Unmarshal(body, &request); err != nil || r.URL.Path != "/v1/traces" {
		c.t.Errorf("%s: %v", r.URL, err)
	}
	_, _ = c.Export(metadata.NewIncomingContext(r.Context(), metadata.Pairs("x-team", r.Header.Get("X-Team"))), &request)
}

func (c *collector) Export(ctx context.Context, request *otlp.ExportTraceServiceRequest) (*otlp.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fmt.Fprintln(&c.dump, "team", metadata.ValueFromIncomingContext(ctx, "x-team"))
	for _, resource := range request.ResourceSpans {
		attributes := resource.Resource.Attributes
		for _, scope := range resource.ScopeSpans {
			for _, span := range scope.Spans {
				c.names, attributes = append(c.names, span.Name), append(attributes, span.Attributes...)
			}
		}
		for _, pair := range attributes {
			fmt.Fprintf(&c.dump, "%s=%s\n", pair.Key, pair.Value.GetStringValue())
		}
	}
	return &otlp.ExportTraceServiceResponse{}, nil
}

func (c *collector) command(variables string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(c.t.Context(), binary.Path(c.t), args...)
	cmd.Dir, cmd.Env = c.dir, slices.Concat(c.env, strings.Fields(variables))
	return cmd
}

// troupe runs a command that must succeed, with sum as its input.
func (c *collector) troupe(variables string, args ...string) (stdout, stderr string) {
	c.t.Helper()
	var out, progress bytes.Buffer
	cmd := c.command(variables, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(sum), &out, &progress
	if err := cmd.Run(); err != nil {
		c.t.Fatalf("%v\n%s%s", err, &out, &progress)
	}
	return out.String(), progress.String()
}

// expect compares the names of the spans since its last call, and returns their dump.
func (c *collector) expect(names string) string {
	c.t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	agenttest.Equal(c.t, strings.Join(slices.Sorted(slices.Values(c.names)), ", "), names)
	defer c.dump.Reset()
	c.names = nil
	return c.dump.String()
}

func (c *collector) write(name, text string) {
	path := filepath.Join(c.dir, name)
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		c.t.Fatal(err)
	}
}

func TestSpansReachACollector(t *testing.T) {
	for _, protocol := range []string{"", "grpc"} {
		t.Run(protocol, func(t *testing.T) {
			c := newCollector(t, protocol)
			c.troupe("OTEL_EXPORTER_OTLP_HEADERS=x-team=blue", "run", "-c", "trip")
			dump := c.expect(sumSpans)
			for _, want := range []string{"team [blue]", "service.name=troupe\n", "gen_ai.provider.name=openai\n", "gen_ai.conversation.id=trip\n"} {
				agenttest.Contains(t, dump, want)
			}
			agenttest.Equal(t, strings.Contains(dump, "1234*5678") || strings.Contains(dump, "7006652"), false)

			c.write("troupe.yaml", `providers: {lab: {baseUrl: "${OPENAI_BASE_URL}", apiKey: "${OPENAI_API_KEY}"}}`)
			c.troupe("OTEL_SERVICE_NAME=shop OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true", "chat", "-m", "lab/mock")
			dump = c.expect(sumSpans)
			for _, want := range []string{"service.name=shop\n", "gen_ai.provider.name=lab\n", "gen_ai.tool.call.result=7006652"} {
				agenttest.Contains(t, dump, want)
			}
		})
	}
}

func TestNothingIsExportedUnlessAsked(t *testing.T) {
	c := newCollector(t, "")
	for _, off := range []string{"OTEL_SDK_DISABLED=true", "OTEL_TRACES_EXPORTER=none", "OTEL_TRACES_SAMPLER=always_off"} {
		c.troupe(off, "run")
	}
	c.troupe("", "prompt", "Hi")
	stdout, stderr := c.troupe("OTEL_TRACES_EXPORTER=console", "run")
	agenttest.Equal(t, stdout, "got 7006652\n")
	agenttest.Contains(t, stderr, `{"Name":"execute_tool calculator"`)
	_, stderr = c.troupe("OTEL_TRACES_EXPORTER=zipkin", "run")
	agenttest.Contains(t, stderr, "tracing is off: OTEL_TRACES_EXPORTER")
	agenttest.Equal(t, c.expect(""), "")
}

func TestAMalformedHeaderIsNotPrinted(t *testing.T) {
	_, stderr := newCollector(t, "").troupe("OTEL_EXPORTER_OTLP_HEADERS=Authorization:secret", "run")
	agenttest.Contains(t, stderr, "an OTEL_ variable is malformed")
	agenttest.Equal(t, strings.Contains(stderr, "secret"), false)
}

func TestACollectorThatHangsDoesNotFailARun(t *testing.T) {
	c := newCollector(t, "")
	endpoint := c.env[len(c.env)-2]
	// Without a limit of troupe's own, this would wait for an hour.
	stdout, stderr := c.troupe(endpoint+"/hang OTEL_EXPORTER_OTLP_TIMEOUT=3600000 OTEL_BSP_EXPORT_TIMEOUT=3600000", "run")
	agenttest.Equal(t, stdout, "got 7006652\n")
	agenttest.Contains(t, stderr, "spans were lost")
}

func TestAGroupsChoiceOfSpeakerIsTraced(t *testing.T) {
	c := newCollector(t, "")
	c.write("agents/a.md", "A.")
	c.write("agents/b.md", "B.")
	c.write("agents/team.md", "---\ntype: group\nmembers: [a, b]\norder: model\nmaxRounds: 1\n---\n")
	c.troupe("", "run", "say hi")
	c.expect("chat mock, chat mock, chat mock, invoke_agent a, invoke_agent team")
}

func TestEvalsAreTraced(t *testing.T) {
	c := newCollector(t, "")
	c.write("evals/sum.yaml", "turns: ['"+sum+"']\nexpect: {reply: 7006652}\n")
	c.troupe("", "eval")
	c.expect(sumSpans)
}

func TestTheServerFlushesSpansWhenItStops(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be interrupted")
	}
	c := newCollector(t, "")
	server := c.command("", "serve", "--addr", "127.0.0.1:0", "--json")
	stdout, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	var announced struct{ URL, Token string }
	if err := json.NewDecoder(bufio.NewReader(stdout)).Decode(&announced); err != nil {
		t.Fatal(err)
	}
	body := fmt.Sprintf(`{"model":"assistant","messages":[{"role":"user","content":%q}]}`, sum)
	request, _ := http.NewRequest(http.MethodPost, announced.URL+"/v1/chat/completions", strings.NewReader(body))
	request.Header = http.Header{"Authorization": {"Bearer " + announced.Token}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	_ = server.Process.Signal(os.Interrupt)
	if err := server.Wait(); err != nil {
		t.Error(err)
	}
	c.expect(sumSpans)
}
