package anthropic

import (
	"slices"

	"github.com/troupe/troupe/internal/jsonx"
)

// keptInParameters takes all of JSON Schema 2020-12, apart from the keywords that
// hold schemas of their own, whose references could lead nowhere.
func keptInParameters(keyword string, value jsonx.Value) bool {
	switch keyword {
	case "contains", "patternProperties", "propertyNames", "dependencies", "not", "if", "then", "else":
		return false
	case "examples":
		return value.Kind == jsonx.Array
	}
	return true
}

// keptInOutput takes what structured output can hold a reply to. It has only
// some of the syntax of patterns, so those are left to the description.
func keptInOutput(keyword string, value jsonx.Value) bool {
	switch keyword {
	case "const":
		return !isComposite(value)
	case "enum":
		return !slices.ContainsFunc(value.Items, isComposite)
	case "minItems":
		return value.Text == "0" || value.Text == "1"
	case "format":
		return slices.Contains([]string{"date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid"}, value.Text)
	}
	return false
}

func isComposite(value jsonx.Value) bool {
	return value.Kind == jsonx.Object || value.Kind == jsonx.Array
}
