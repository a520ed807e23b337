package tree

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"go.yaml.in/yaml/v3"

	"github.com/troupe/troupe/internal/fault"
	"github.com/troupe/troupe/internal/jsonx"
)

// maxMerged limits the keys that "<<" copies. An alias copies nothing.
const maxMerged = 1_000_000

func (d *Document) readYAML(text string) error {
	var file yaml.Node
	if yaml.Unmarshal([]byte(text), &file) != nil {
		if err := yaml.Unmarshal([]byte(mendYAML(text)), &file); err != nil {
			return d.yamlFault(err)
		}
	}
	if len(file.Content) == 0 {
		return fault.At(d.Name, 0, "it holds nothing but comments")
	}
	c := converter{anchors: map[*yaml.Node]jsonx.Value{}}
	if d.Root = c.value(file.Content[0]); c.merged > maxMerged {
		return fault.At(d.Name, 0, "its merges (<<) copy more than %d keys; use $ref", maxMerged)
	}
	lines := lineTable{}
	lines.addNode(file.Content[0], place{}, 0)
	d.lines = func() lineTable { return lines }
	return nil
}

// mendYAML removes what the parser refuses in real documents, and keeps the lines:
// a YAML 1.2 directive, control characters, JSON's escapes, and tabs on blank lines.
func mendYAML(text string) string {
	text = strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' && r != '\t' || r >= 0x7f && r <= 0xa0 || r == '\u2028' || r == '\u2029' || r == 0xfffe || r == 0xffff {
			return ' '
		}
		return r
	}, text)
	text = regexp.MustCompile(`(?m)^(%YAML .*|[ \t]+)$`).ReplaceAllString(text, "")
	return regexp.MustCompile(`\\\\|\\/|(?i:\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})`).ReplaceAllStringFunc(text, func(escape string) string {
		switch escape {
		case `\\`:
			return escape
		case `\/`:
			return "/"
		}
		high, _ := strconv.ParseUint(escape[2:6], 16, 16)
		low, _ := strconv.ParseUint(escape[8:], 16, 16)
		return string(utf16.DecodeRune(rune(high), rune(low)))
	})
}

func (d *Document) yamlFault(err error) error {
	message, line := strings.TrimPrefix(err.Error(), "yaml: "), 0
	if _, err := fmt.Sscanf(message, "line %d:", &line); err == nil {
		_, message, _ = strings.Cut(message, ": ")
	}
	return fault.At(d.Name, line, "invalid YAML: %s; check the indent (spaces, not tabs) and the quotes near this line", message)
}

type converter struct {
	anchors map[*yaml.Node]jsonx.Value
	merged  int
}

func (c *converter) value(n *yaml.Node) (v jsonx.Value) {
	switch n.Kind {
	case yaml.AliasNode:
		return c.anchors[n.Alias] // absent inside its own anchor
	case yaml.MappingNode:
		v = c.mapping(n.Content)
	case yaml.SequenceNode:
		v = jsonx.NewArray(make([]jsonx.Value, len(n.Content))...)
		for i, item := range n.Content {
			v.Items[i] = c.value(item)
		}
	default:
		v = scalar(n)
	}
	if n.Anchor != "" {
		c.anchors[n] = v
	}
	return v
}

func (c *converter) mapping(pairs []*yaml.Node) jsonx.Value {
	members := make([]jsonx.Member, 0, len(pairs)/2)
	var merges []jsonx.Value
	for i := 0; i+1 < len(pairs); i += 2 {
		key, value := c.value(pairs[i]), c.value(pairs[i+1])
		switch {
		case pairs[i].Tag == "!!merge":
			merges = append(append(merges, value), value.Items...)
		case pairs[i].Kind == yaml.ScalarNode:
			members = append(members, jsonx.Member{Name: pairs[i].Value, Value: value})
		default:
			members = append(members, jsonx.Member{Name: key.Text, Value: value})
		}
	}
	if merges == nil {
		return jsonx.NewObject(members...)
	}
	seen := make(map[string]bool, len(members))
	for _, m := range members {
		seen[m.Name] = true
	}
	for _, other := range merges {
		if c.merged += len(other.Members); c.merged > maxMerged {
			break
		}
		for _, m := range other.Members {
			if !seen[m.Name] {
				seen[m.Name], members = true, append(members, m)
			}
		}
	}
	return jsonx.NewObject(members...)
}

// scalar takes only JSON's spellings for numbers, so 007, NO and 2025-01-31 stay text.
func scalar(n *yaml.Node) jsonx.Value {
	switch {
	case n.Tag == "!!null":
		return jsonx.Value{Kind: jsonx.Null}
	case n.Tag == "!!bool":
		return jsonx.NewBool(strings.EqualFold(n.Value, "true"))
	case (n.Tag == "!!int" || n.Tag == "!!float") && jsonx.IsNumber(n.Value):
		return jsonx.Value{Kind: jsonx.Number, Text: n.Value}
	}
	return jsonx.NewString(n.Value)
}

func (t lineTable) addNode(n *yaml.Node, at place, depth int) {
	for i := 0; depth < lineDepth && n.Kind == yaml.MappingNode && i+1 < len(n.Content); i += 2 {
		at[depth] = n.Content[i].Value
		t[at] = n.Content[i].Line
		t.addNode(n.Content[i+1], at, depth+1)
	}
}
