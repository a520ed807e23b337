package openapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/toolname"
	"github.com/troupe/troupe/tool/internal/apicall"
	"github.com/troupe/troupe/tool/openapi/internal/source"
	"github.com/troupe/troupe/tool/openapi/internal/spec"
	"github.com/troupe/troupe/tool/openapi/internal/tree"
)

const (
	maxToolDescription = 1024 // some providers refuse more
	maxIndication      = 60
	maxSkipsReported   = 20

	// The operations share a budget for the nested parts of their schemas, which
	// bounds a load's time and memory however much the schemas refer to each other.
	sharedSchemaBudget = 12 << 20
	minSchemaBudget    = 2 << 10
	maxSchemaBudget    = 16 << 10
	maxAllSchemas      = 256 << 20
)

// A builder turns a document into tools. They keep nothing of it but text.
type builder struct {
	config   Config
	hosts    *source.Hosts
	document *tree.Document
	manifest *source.Manifest
	api      *spec.API
	caller   *caller

	servers     map[spec.Address]server
	tokens      map[string]*tokenSource
	schemas     map[string]*troupe.Schema
	schemaBytes int
	access      []string
	warned      map[string]bool
}

func newBuilder(config Config, options *apicall.Options, hosts *source.Hosts, document *tree.Document, manifest *source.Manifest, api *spec.API) *builder {
	b := &builder{
		config: config, hosts: hosts, document: document, manifest: manifest, api: api,
		caller:  &caller{Options: options},
		servers: map[spec.Address]server{}, tokens: map[string]*tokenSource{},
		schemas: map[string]*troupe.Schema{}, warned: map[string]bool{},
	}
	if document.Address != nil {
		b.addAccess("downloads " + document.Name)
	}
	return b
}

func (b *builder) addAccess(line string) {
	if !slices.Contains(b.access, line) {
		b.access = append(b.access, line)
	}
}

func (b *builder) warnOnce(message string) {
	if !b.warned[message] {
		b.warned[message] = true
		b.config.Warn(b.document.Fault(nil, "%s", message))
	}
}

// tools also returns the entries that gave one.
func (b *builder) tools(ctx context.Context, entries []entry) (tools []*troupe.Tool, built []entry, err error) {
	budget := min(max(sharedSchemaBudget/max(len(entries), 1), minSchemaBudget), maxSchemaBudget)
	var skipped []error
	for _, e := range entries {
		tool, err := b.tool(e, budget)
		switch {
		case ctx.Err() != nil:
			return nil, nil, context.Cause(ctx)
		case b.schemaBytes > maxAllSchemas:
			return nil, nil, b.document.Fault(nil, "its schemas take more than %d MiB; choose fewer operations with include", maxAllSchemas>>20)
		case err != nil:
			skipped = append(skipped, b.api.Fault(e.Operation, "is left out: %v", err))
		default:
			tools, built = append(tools, tool), append(built, e)
		}
	}
	if more := len(skipped) - maxSkipsReported; more > 0 {
		skipped = append(skipped[:maxSkipsReported], b.document.Fault(nil, "%d more operations are left out", more))
	}
	if tools == nil && skipped != nil {
		return nil, nil, errors.Join(skipped...)
	}
	for _, warning := range skipped {
		b.config.Warn(warning)
	}
	return tools, built, nil
}

func (b *builder) tool(e entry, budget int) (*troupe.Tool, error) {
	request, err := b.api.Request(e.Operation)
	if err != nil {
		return nil, err
	}
	op := &operation{
		caller: b.caller, bound: b.config.Bound, method: e.Method, template: request.Template,
		body: request.Body, accept: request.Accept, takesExtra: request.Extra != nil,
	}
	b.route(op, e.Operation)
	arguments := nameArguments(slices.DeleteFunc(request.Inputs, op.supplies), e.Path, op.bound)
	for _, argument := range arguments {
		op.arguments = append(op.arguments, binding{argument.Key, argument.Encoding})
	}
	parameters, err := b.schema(b.api.Render(arguments, request.Extra, budget))
	if err != nil {
		return nil, err
	}
	summary, _, _ := strings.Cut(e.Summary, "\n")
	return &troupe.Tool{
		Name:            e.name,
		Description:     toolname.Describe(e.name, e.ID, "", describe(e.Operation)),
		Parameters:      parameters,
		Run:             op.run,
		ReadOnly:        e.Method == http.MethodGet || e.Method == http.MethodHead,
		Timeout:         -1, // the call has its own limit, and says more when it is reached
		NeedsCredential: op.forward,
		Indication:      spec.Shorten(fmt.Sprintf("Calling %s: %s", b.config.Name, cmp.Or(summary, e.ID, e.Path)), maxIndication),
	}, nil
}

// schema compiles each text once, since many operations take the same arguments.
func (b *builder) schema(text []byte) (*troupe.Schema, error) {
	b.schemaBytes += len(text)
	if known := b.schemas[string(text)]; known != nil {
		return known, nil
	}
	schema, err := troupe.ParseSchema(text)
	schema = schema.Foreign()
	b.schemas[string(text)] = schema
	return schema, err
}

func describe(op *spec.Operation) string {
	text := cmp.Or(op.Description, op.Summary, op.Method+" "+op.Path)
	if !strings.HasPrefix(strings.ToLower(text), strings.ToLower(strings.TrimSuffix(op.Summary, "."))) {
		text = op.Summary + "\n" + text
	}
	if op.Deprecated {
		text = "Deprecated. " + text
	}
	return spec.Shorten(text, maxToolDescription)
}
