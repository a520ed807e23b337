package openapi

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/schema"
	"github.com/troupe/troupe/tool/openapi/internal/spec"
	"github.com/troupe/troupe/tool/openapi/internal/style"
)

// A bind fills arguments. The checks here close the ways around it that only a request has.

func (op *operation) boundNames(call *troupe.Invocation) []string {
	if call.Tool == nil {
		return op.bound
	}
	return slices.AppendSeq(slices.Clip(op.bound), maps.Keys(call.Tool.Bound()))
}

// boundInPath returns the bound name that a path's parameter has with the segment before
// it, or "". In /customers/{id}, id is customer_id.
func boundInPath(path, parameter string, bound []string) string {
	before, _, found := strings.Cut(path, "/{"+parameter+"}")
	if !found || slices.ContainsFunc(bound, func(name string) bool { return schema.IsAt(name, []string{parameter}) }) {
		return ""
	}
	nouns := before[strings.LastIndex(before, "/")+1:]
	for _, noun := range []string{nouns, strings.TrimSuffix(nouns, "s"), strings.TrimSuffix(nouns, "es"), strings.TrimSuffix(nouns, "ies") + "y"} {
		if i := slices.IndexFunc(bound, func(name string) bool { return schema.SameName(name, noun+parameter) }); i >= 0 {
			return legalKey(bound[i])
		}
	}
	return ""
}

// checkBoundKeys refuses a free key, such as customer_id[ne], that a server takes for a bound parameter.
func checkBoundKeys(values map[spec.Location][]value, bound []string) (err error) {
	if len(bound) == 0 {
		return nil
	}
	for _, v := range slices.Concat(slices.Collect(maps.Values(values))...) {
		schema.Replace(jsonx.NewObject(jsonx.Member{Name: v.key, Value: v.Value}), func(path []string, given jsonx.Value) (jsonx.Value, bool) {
			last := path[len(path)-1:]
			// The keys of an exploded object stand alone in the request.
			alone := len(path) == 2 && v.Explode && v.Style == style.Form
			for _, name := range bound {
				if !schema.IsAt(name, path) && (schema.HiddenIn(name, path) || alone && (schema.IsAt(name, last) || schema.HiddenIn(name, last))) {
					err = fmt.Errorf("%s is not yours to choose; leave it out", last[0])
				}
			}
			return given, false
		})
	}
	return err
}

var structured = regexp.MustCompile(`(?i)xml|json|yaml|form|csv|graphql`)

// checkBoundText refuses a body that the model wrote as text, if it names a bound parameter.
func checkBoundText(whole []value, body []byte, mediaType string, bound []string) error {
	if len(bound) == 0 || whole == nil || whole[0].Kind != jsonx.String || !structured.MatchString(mediaType) {
		return nil
	}
	text := unescape(strings.ReplaceAll(string(body), "\x00", ""))
	for _, name := range bound {
		if schema.Mentions(text, name) {
			return fmt.Errorf("%s cannot hold %s, which is not yours to choose; leave it out", whole[0].key, name)
		}
	}
	return nil
}

var escapes = regexp.MustCompile(`%[[:xdigit:]]{2}|\\u[[:xdigit:]]{4}`)

// unescape decodes the escapes of URLs and of JSON, and leaves what is neither.
func unescape(text string) string {
	return escapes.ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseInt(strings.TrimLeft(escape, `%\u`), 16, 32) // it matched
		return string(rune(code))
	})
}
