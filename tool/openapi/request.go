package openapi

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/tool/internal/apicall"
	"github.com/troupe/troupe/tool/internal/fetch"
	"github.com/troupe/troupe/tool/openapi/internal/spec"
	"github.com/troupe/troupe/tool/openapi/internal/style"
)

// A message is a request that can be sent again.
type message struct {
	address string
	header  http.Header
	body    []byte
}

func (m *message) request(ctx context.Context, method string) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, m.address, bytes.NewReader(m.body))
	if err != nil {
		return nil, fetch.WithoutURL(err)
	}
	request.Header = m.header.Clone()
	return request, nil
}

// A value is an argument that a call gave.
type value struct {
	binding
	jsonx.Value
}

// values sorts a call's arguments by where they go, in the document's order.
func (op *operation) values(call *troupe.Invocation) (map[spec.Location][]value, error) {
	given, err := jsonx.Parse(call.Arguments)
	if err != nil {
		return nil, err
	}
	values := map[spec.Location][]value{}
	for _, b := range op.arguments {
		v := given.Get(b.key)
		isJSON := op.body.Kind == spec.JSON && (b.In == spec.InField || b.In == spec.InBody)
		if v.Kind > jsonx.Null || v.Kind == jsonx.Null && isJSON {
			values[b.In] = append(values[b.In], value{b, v})
		}
	}
	for name, v := range given.All() {
		if !op.takesExtra || slices.ContainsFunc(op.arguments, func(b binding) bool { return b.key == name }) {
			continue
		}
		// Under its own name, a field would get round its check and its binding.
		if i := slices.IndexFunc(op.arguments, func(b binding) bool { return b.In == spec.InField && strings.EqualFold(b.Name, name) }); i >= 0 {
			return nil, fmt.Errorf("write %q as %q", name, op.arguments[i].key)
		}
		field := binding{name, spec.Encoding{Format: style.Format{Name: name}, In: spec.InField}}
		values[spec.InField] = append(values[spec.InField], value{field, v})
	}
	return values, nil
}

func (op *operation) write(ctx context.Context, call *troupe.Invocation) (*message, error) {
	values, err := op.values(call)
	if err != nil {
		return nil, err
	}
	bound := op.boundNames(call)
	if err := checkBoundKeys(values, bound); err != nil {
		return nil, err
	}
	m := &message{header: apicall.NewHeader()}
	if m.address, err = op.address(values); err != nil {
		return nil, err
	}
	var mediaType string
	if m.body, mediaType, err = op.writeBody(conversationFiles{ctx, call.Turn}, values); err != nil {
		return nil, err
	}
	if err := checkBoundText(values[spec.InBody], m.body, mediaType, bound); err != nil {
		return nil, err
	}
	if mediaType != "" {
		m.header.Set("Content-Type", mediaType)
	}
	return m, op.writeHeader(m.header, values)
}

func (op *operation) address(values map[spec.Location][]value) (string, error) {
	path, fixedQuery, err := op.path(values[spec.InPath])
	if err != nil {
		return "", err
	}
	query, err := op.pairs(spec.InQuery, values[spec.InQuery], style.Escape)
	if err != nil {
		return "", err
	}
	address := strings.TrimRight(fetch.Public(op.server).String(), "/") + path
	if all := apicall.JoinQueries(op.Query, apicall.EscapeQuery(op.server.RawQuery), fixedQuery, style.Join(query, "&")); all != "" {
		address += "?" + all
	}
	return address, fetch.CheckLength(address)
}

// path refuses a value that would change which resource is meant. Escaping is not
// enough for "..", because servers decode %2E before they tidy a path.
func (op *operation) path(values []value) (path, query string, err error) {
	var out strings.Builder
	for _, piece := range op.template {
		if !piece.IsInput {
			out.WriteString(apicall.EscapeQuery(piece.Text))
			continue
		}
		i := slices.IndexFunc(values, func(v value) bool { return v.Name == piece.Text })
		if i < 0 {
			return "", "", fmt.Errorf("%s is part of the path, so it needs a value", piece.Text)
		}
		v, escape := values[i], style.Escape
		if piece.Segments {
			escape = style.EscapeSegments
		}
		text := v.Format.Text(v.content(), escape)
		if strings.Trim(text, "/") == "" || climbs(text) {
			return "", "", fmt.Errorf(`%s is part of the path, so it cannot be empty, "." or "..", or hold such a folder`, v.key)
		}
		out.WriteString(text)
	}
	path, query, _ = strings.Cut(out.String(), "?")
	return strings.NewReplacer("[", "%5B", "]", "%5D").Replace(path), query, nil // or net/url would escape it afresh
}

// climbs reports whether a path has a dot segment for a server that decodes it, even
// twice, takes a backslash for a slash, or drops what follows a semicolon.
func climbs(escaped string) bool {
	segments := strings.FieldsFunc(unescape(unescape(escaped)), func(r rune) bool { return r == '/' || r == '\\' })
	return slices.ContainsFunc(segments, func(segment string) bool {
		segment, _, _ = strings.Cut(segment, ";")
		return segment == "." || segment == ".."
	})
}

// content is the value, or its text if it has a media type in place of a style.
func (v value) content() jsonx.Value {
	switch {
	case v.IsJSON():
		return jsonx.NewString(v.String())
	case v.MediaType != "":
		return jsonx.NewString(style.Plain(v.Value))
	}
	return v.Value
}

// pairs writes the values and credentials of a query, a form or the cookies.
func (op *operation) pairs(in spec.Location, values []value, escape style.Escaper) (all []style.Pair, err error) {
	if err := op.checkNames(in, values); err != nil {
		return nil, err
	}
	for _, v := range values {
		if v.Reserved && in != spec.InCookie {
			all = append(all, v.Pairs(v.content(), style.EscapeReserved)...)
		} else {
			all = append(all, v.Pairs(v.content(), escape)...)
		}
	}
	for _, c := range op.credentials {
		if c.in == in {
			all = append(all, style.Pair{Name: escape(c.name), Value: escape(c.value)})
		}
	}
	return all, nil
}

// checkNames keeps a key of an exploded object from standing in for another value,
// which could be a bound one or a credential.
func (op *operation) checkNames(in spec.Location, values []value) error {
	for _, v := range values {
		if v.Kind != jsonx.Object || v.Style == "" {
			continue
		}
		for _, pair := range v.Pairs(v.content(), style.Verbatim) {
			if op.isSet(in, pair.Name) || slices.ContainsFunc(values, func(other value) bool {
				return other.key != v.key && other.Kind != jsonx.Object && strings.EqualFold(other.Name, pair.Name)
			}) {
				return fmt.Errorf("%s cannot hold %q, which is a parameter of its own", v.key, pair.Name)
			}
		}
	}
	return nil
}

func (op *operation) writeHeader(header http.Header, values map[spec.Location][]value) error {
	if op.accept != "" {
		header.Set("Accept", op.accept)
	}
	for _, v := range values[spec.InHeader] {
		text := v.Format.Text(v.content(), style.Verbatim)
		if !httpguts.ValidHeaderFieldValue(text) {
			return fmt.Errorf("%s is a header, so it cannot hold a line break or a control character", v.key)
		}
		header.Set(v.Name, text)
	}
	bodyType := header.Get("Content-Type")
	if maps.Copy(header, op.Header); op.body.Kind > spec.Raw && op.body.Kind != spec.JSON && bodyType != "" {
		header.Set("Content-Type", bodyType) // one that was set for the API's JSON would break a form
	}
	for _, c := range op.credentials {
		if c.in == spec.InHeader && c.tokens == nil {
			header.Set(c.name, c.value)
		}
	}
	cookies, err := op.pairs(spec.InCookie, values[spec.InCookie], style.EscapeCookie)
	if cookies != nil {
		for i := range cookies {
			cookies[i].Name = strings.ReplaceAll(cookies[i].Name, "=", "%3D")
		}
		header.Set("Cookie", strings.TrimPrefix(header.Get("Cookie")+"; "+style.Join(cookies, "; "), "; "))
	}
	return err
}
