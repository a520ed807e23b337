package callsyntax

import (
	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
)

// Section is the source of the part of an instruction that lists the tools and teaches their syntax.
const Section = "tool format"

// ToolList returns tools in the form of Chat Completions, which chat templates expect.
func ToolList(tools []*troupe.Tool) jsonx.Value {
	var list []jsonx.Value
	for _, tool := range tools {
		var function, entry jsonx.Value
		parameters, _ := jsonx.Parse(tool.Parameters.JSON()) // a Schema is valid JSON
		function.Set("name", jsonx.NewString(tool.Name))
		function.Set("description", jsonx.NewString(tool.Description))
		function.Set("parameters", parameters)
		entry.Set("type", jsonx.NewString("function"))
		entry.Set("function", function)
		list = append(list, entry)
	}
	return jsonx.NewArray(list...)
}
