// Package conf reads settings that people type in YAML, and reports each fault
// with its line.
//
//	settings := conf.Parse(text, conf.Source{FirstLine: 1, Report: report}).Section()
//	steps := settings.Get("maxSteps").Count(1)
//	settings.Unknown((*conf.Value).Warnf)
//
// A missing value is a nil *Value, whose methods return zero. A value of the
// wrong type is reported and reads as zero too, so one pass finds every fault.
package conf

import (
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

const (
	maxDepth = 64
	// maxValues counts an alias each time it is used.
	maxValues = 20_000
)

// A Source says where a text came from and where its faults go.
type Source struct {
	// File tells the values of several files apart.
	File string
	// FirstLine is the line of the file on which the text starts.
	FirstLine int
	// Getenv, if set, expands ${VAR} and ${VAR:-default} in values. See [Value.Unset].
	Getenv func(string) string
	Report func(Fault)
}

// A Fault is something wrong at a line.
type Fault struct {
	Line    int
	Warning bool
	Message string
	// UnknownKey is the key, if the fault is that nothing asked for it.
	UnknownKey string
}

// Parse reads one YAML document. It returns nil for an empty or broken one.
func Parse(text string, source Source) *Value {
	b := &builder{source: &source, anchors: map[string]ast.Node{}}
	body := b.parse(plainSpaces(text))
	if body == nil {
		return nil
	}
	root := b.value(body, "", 0)
	if b.failed {
		return nil
	}
	return root
}

type builder struct {
	source  *Source
	anchors map[string]ast.Node
	values  int
	failed  bool
}

func (b *builder) line(at *token.Token) int {
	if at == nil || at.Position == nil {
		return b.source.FirstLine
	}
	return b.source.FirstLine + at.Position.Line - 1
}

func (b *builder) fail(at *token.Token, format string, args ...any) {
	if !b.failed {
		b.source.Report(Fault{Line: b.line(at), Message: fmt.Sprintf(format, args...)})
	}
	b.failed = true
}

func (b *builder) parse(text string) (body ast.Node) {
	defer func() {
		if recover() != nil { // The library panics on some broken input.
			b.fail(nil, "invalid YAML; write one \"key: value\" on each line")
			body = nil
		}
	}()
	tokens := lexer.Tokenize(text)
	if b.checkSize(tokens); b.failed {
		return nil
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		line := lineOf(text, b.line(syntax.GetToken())-b.source.FirstLine)
		b.fail(syntax.GetToken(), "invalid YAML: %s; %s", strings.Join(strings.Fields(syntax.GetMessage()), " "), remedy(line))
		return nil
	} else if err != nil {
		b.fail(nil, "invalid YAML: %v", err)
		return nil
	}
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if body != nil {
			b.fail(doc.Start, "a second YAML document starts here; remove the \"---\"")
			return nil
		}
		body = doc.Body
	}
	return body
}

// checkSize runs before the parser, whose cost grows with the square of both.
func (b *builder) checkSize(tokens token.Tokens) {
	if len(tokens) > maxValues {
		b.tooMany(tokens[maxValues])
	}
	depth := 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			if depth++; depth > maxDepth {
				b.tooDeep(t)
			}
		case token.SequenceEndType, token.MappingEndType:
			depth--
		}
	}
}

func (b *builder) tooMany(at *token.Token) {
	b.fail(at, "the settings have more than %d parts; shorten them", maxValues)
}

func (b *builder) tooDeep(at *token.Token) {
	b.fail(at, "the settings nest more than %d deep; flatten them", maxDepth)
}

func lineOf(text string, index int) string {
	lines := strings.Split(text, "\n")
	return lines[max(0, min(index, len(lines)-1))]
}

// remedy guesses what to do from the line that the parser stopped at.
func remedy(line string) string {
	_, value, isPair := strings.Cut(line, ":")
	switch {
	case strings.HasPrefix(line, "```"):
		return "remove the lines of ```"
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return "indent with spaces, not tabs"
	case strings.Contains(value, "${"):
		return `put "${VAR}" in quotes`
	case strings.Count(line, "[") != strings.Count(line, "]"), strings.Count(line, "{") != strings.Count(line, "}"):
		return "close each bracket"
	case strings.Count(line, `"`)%2 == 1:
		return "close the quotes"
	case strings.Contains(value, ": "), strings.ContainsAny(value, "*@`%'{["):
		return "put the value in double quotes, or check the indent here and on the line before"
	case isPair:
		return "check the indent, quotes and brackets here and on the line before"
	}
	return `write "key: value"`
}

func (b *builder) value(node ast.Node, key string, depth int) *Value {
	v := &Value{source: b.source, key: key}
	if node == nil || b.failed {
		return v
	}
	at := node.GetToken()
	v.line = b.line(at)
	if b.values++; b.values > maxValues {
		b.tooMany(at)
	} else if depth > maxDepth {
		b.tooDeep(at)
	}
	switch node := node.(type) {
	case *ast.NullNode:
	case *ast.AnchorNode:
		v = b.value(node.Value, key, depth)
		b.anchors[node.Name.GetToken().Value] = node.Value
	case *ast.AliasNode:
		name := node.Value.GetToken().Value
		target, ok := b.anchors[name]
		if !ok {
			b.fail(at, "invalid YAML: a value that starts with * needs quotes, as in \"*\"")
		}
		return b.value(target, key, depth+1)
	case *ast.TagNode:
		if !strings.HasPrefix(at.Value, "!!") {
			b.fail(at, "invalid YAML: a value that starts with ! needs quotes")
		}
		v = b.value(node.Value, key, depth+1)
		v.quoted = v.quoted || at.Value == "!!str"
	case *ast.MappingKeyNode:
		return b.value(node.Value, key, depth+1)
	case *ast.SequenceNode:
		v.kind = list
		for _, item := range node.Values {
			v.items = append(v.items, b.value(item, key, depth+1))
		}
	case *ast.MappingNode:
		b.mapping(v, node.Values, depth)
	case *ast.MappingValueNode:
		b.mapping(v, []*ast.MappingValueNode{node}, depth)
	case *ast.LiteralNode:
		v.kind, v.text, v.quoted = scalar, node.Value.Value, true
		v.expand()
	default:
		v.kind, v.text = scalar, at.Value
		v.quoted = at.Type == token.SingleQuoteType || at.Type == token.DoubleQuoteType
		v.expand()
	}
	return v
}

func (b *builder) mapping(v *Value, pairs []*ast.MappingValueNode, depth int) {
	v.kind = mapping
	var merged []*Value
	seen := map[string]int{}
	for _, pair := range pairs {
		name := pair.Key.GetToken().Value
		item := b.value(pair.Value, name, depth+1)
		item.line = b.line(pair.Key.GetToken())
		switch {
		case pair.Key.IsMergeKey() && item.kind == list:
			for _, other := range item.items {
				merged = append(merged, other.items...)
			}
		case pair.Key.IsMergeKey():
			merged = append(merged, item.items...)
		case seen[name] != 0:
			item.duplicate(seen[name])
		default:
			seen[name] = item.line
			v.items = append(v.items, item)
		}
	}
	for _, item := range merged {
		if seen[item.key] == 0 {
			seen[item.key] = item.line
			v.items = append(v.items, item)
		}
	}
}
