package spec

import (
	"cmp"
	"mime"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/tool/openapi/internal/style"
)

// A BodyKind is a way to write a body.
type BodyKind uint8

// The kinds, from the least to the most preferred. A Raw body is text or a file.
const (
	NoBody BodyKind = iota
	Raw
	Multipart
	Form
	JSON
)

const (
	jsonType      = "application/json"
	formType      = "application/x-www-form-urlencoded"
	multipartType = "multipart/form-data"
	fileNote      = "The name of a file in this conversation, or else the content as text."
)

// A Body says how a request's InBody or InField inputs are sent.
type Body struct {
	Kind      BodyKind
	MediaType string
	Required  bool
	// Needs names the fields that an optional body has whenever it is sent.
	Needs []string
}

// A content is one of the forms in which a body may be sent.
type content struct {
	mediaType string
	schema    *Schema
	encodings node
}

func (a *API) readBody(r *Request, op *Operation, parameters []node) error {
	body, err := a.follow(op.node.get("requestBody"))
	if err != nil {
		return err
	}
	var contents []content
	for mediaType, n := range body.get("content").members() {
		contents = append(contents, content{mediaType, a.schema(n.get("schema")), n.get("encoding")})
	}
	if contents == nil && parameters != nil {
		consumes := a.inherited(op, "consumes").texts()
		i := slices.IndexFunc(parameters, func(p node) bool { return strings.EqualFold(p.text("in"), "body") })
		if i < 0 {
			a.readFormParameters(r, parameters, consumes)
			return nil
		}
		if body = parameters[i]; consumes == nil {
			consumes = []string{jsonType}
		}
		for _, mediaType := range consumes {
			contents = append(contents, content{mediaType: mediaType, schema: a.schema(body.get("schema"))})
		}
	}
	if contents == nil {
		return nil
	}
	best := slices.MaxFunc(contents, func(x, y content) int { return cmp.Compare(a.rank(x), a.rank(y)) })
	r.Body.Kind, r.Body.MediaType = best.kind()
	// Authors who list a body's required fields often forget to require the body.
	forgotten := !body.has("required") && op.Method != "GET" && op.Method != "DELETE" &&
		slices.ContainsFunc(a.levelBelow(best.schema).entries, func(e entry) bool { return e.required })
	if r.Body.Required = body.flag("required") || forgotten; r.Body.Kind == Raw || !a.spreadFields(r, best) {
		r.Inputs = append(r.Inputs, a.wholeBody(r.Body, best.schema, body.text("description")))
	}
	return nil
}

// kind also gives a media type that can be sent, which */* cannot.
func (c content) kind() (BodyKind, string) {
	bare, _, _ := strings.Cut(strings.ToLower(c.mediaType), ";")
	vague := strings.Contains(bare, "*") || !isMediaType(c.mediaType)
	switch bare = strings.TrimSpace(bare); {
	case bare == formType:
		return Form, formType
	case strings.HasPrefix(bare, "multipart/") && (c.schema.is("object") || c.schema.types == nil):
		if vague {
			bare = multipartType
		}
		return Multipart, bare
	case vague && (c.schema.binary || bare != "*/*" && strings.HasSuffix(bare, "/*") && bare != "application/*"):
		return Raw, ""
	case vague:
		return JSON, jsonType
	case isJSON(bare) && !c.schema.binary:
		return JSON, c.mediaType
	}
	return Raw, c.mediaType
}

func (a *API) rank(c content) int {
	kind, mediaType := c.kind()
	rank := int(kind) * 10
	switch {
	case kind == Multipart && slices.ContainsFunc(c.schema.properties, func(p property) bool { return a.isFile(a.resolve(p.subschema)) }):
		return 100 // no other kind can carry the file
	case strings.HasPrefix(c.mediaType, jsonType+";"), c.mediaType == jsonType:
		return rank + 2
	case strings.Contains(mediaType, "json-patch") && !c.schema.is("array"): // Kubernetes gives all patches one schema
		return rank - 1
	}
	return rank
}

func isJSON(mediaType string) bool {
	bare, _, _ := strings.Cut(strings.ToLower(mediaType), ";")
	bare = strings.TrimSpace(bare)
	return strings.HasSuffix(bare, "/json") || strings.HasSuffix(bare, "+json") || strings.Contains(bare, "-json-")
}

// IsJSON reports whether the input's media type is one of JSON's.
func (e Encoding) IsJSON() bool { return isJSON(e.MediaType) }

func isMediaType(text string) bool {
	mediaType, _, err := mime.ParseMediaType(text)
	return err == nil && strings.Contains(mediaType, "/") && !strings.ContainsAny(text, "\r\n")
}

func (a *API) isFile(s *Schema) bool {
	return s.binary || s.items != nil && a.resolve(s.items).binary
}

// spreadFields makes each property of an object an input, which spares a model
// one level and lets an author bind it. It reports whether the schema allows that.
func (a *API) spreadFields(r *Request, c content) bool {
	if !c.schema.is("object") || len(c.schema.types) > 1 || c.schema.properties == nil && !c.schema.closed {
		return false
	}
	entries := a.levelBelow(c.schema).entries
	if slices.ContainsFunc(entries, func(e entry) bool { return e.role == asVariant }) {
		return false
	}
	for _, e := range entries {
		if e.role == asExtra {
			r.Extra = e.schema
			continue
		}
		input := &Input{Encoding: Encoding{Format: style.Format{Name: e.name}, In: InField}, Required: e.required && r.Body.Required, schema: e.schema}
		if r.Body.Kind != JSON {
			a.readFieldEncoding(input, c.encodings.child(c.encodings.Get(e.name)), r.Body.Kind)
		}
		if e.required && !r.Body.Required {
			r.Body.Needs = append(r.Body.Needs, e.name)
			input.note = joinSentences(input.note, "Required to send a body.")
		}
		r.Inputs = append(r.Inputs, input)
	}
	return true
}

func (a *API) readFieldEncoding(input *Input, encoding node, kind BodyKind) {
	if encoding.has("style") || encoding.has("explode") || encoding.has("allowReserved") {
		input.Style, input.Reserved = style.Form, encoding.flag("allowReserved")
		a.readStyle(&input.Format, encoding)
	} else if mediaType := encoding.text("contentType"); isMediaType(mediaType) && !strings.Contains(mediaType, "*") {
		input.MediaType = mediaType
	}
	if kind == Multipart {
		a.markFile(input)
	}
}

func (a *API) markFile(input *Input) {
	if input.File = a.isFile(input.schema); input.File {
		input.note = fileNote
	}
}

// readFormParameters reads Swagger's formData.
func (a *API) readFormParameters(r *Request, parameters []node, consumes []string) {
	lists := func(mediaType string) bool {
		return slices.ContainsFunc(consumes, func(c string) bool { return strings.HasPrefix(strings.ToLower(c), mediaType) })
	}
	multipart := lists(multipartType) && !lists(formType)
	for _, p := range parameters {
		input := a.parameter(p, InField)
		a.markFile(input)
		multipart, r.Body.Required = multipart || input.File, r.Body.Required || input.Required
		r.Inputs = append(r.Inputs, input)
	}
	if r.Body.Kind, r.Body.MediaType = Form, formType; multipart {
		r.Body.Kind, r.Body.MediaType = Multipart, multipartType
	}
}

func (a *API) wholeBody(body Body, schema *Schema, description string) *Input {
	input := &Input{
		Encoding: Encoding{Format: style.Format{Name: "body"}, In: InBody},
		Required: body.Required, description: cmp.Or(description, schema.description), schema: schema,
	}
	switch {
	case body.Kind == Raw:
		isText := strings.HasPrefix(body.MediaType, "text/") || strings.Contains(body.MediaType, "xml") || strings.Contains(body.MediaType, "yaml")
		if input.File = schema.binary || !isText && !schema.is("string"); input.File {
			input.note = fileNote
		} else {
			input.note = "The body, as " + body.MediaType + "." + a.outline(schema)
		}
		if !schema.is("string") {
			input.schema = typed("string")
		}
	case body.Kind != JSON && schema.types == nil && schema.variants == nil:
		input.schema = typed("object")
	}
	return input
}

// outline names the fields of a body that a model has to write out itself.
func (a *API) outline(s *Schema) string {
	var names []jsonx.Value
	for _, e := range a.writableProperties(s) {
		names = append(names, jsonx.NewString(e.name))
	}
	if names == nil {
		return ""
	}
	return " Its fields are " + Shorten(jsonx.NewArray(names...).String(), maxDescription) + "."
}
