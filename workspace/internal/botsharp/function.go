package botsharp

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/schema"
	"github.com/troupe/troupe/internal/toolname"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace/internal/botsharp/convention"
	"github.com/troupe/troupe/workspace/internal/overlay"
	"github.com/troupe/troupe/workspace/internal/prompt"
	"github.com/troupe/troupe/workspace/internal/source"
)

// A botFunction is a function file: the wording of a tool, and when it is offered.
type botFunction struct {
	name, description string
	file              *source.File
	line              int
	properties        jsonx.Value
	required          []string
	when              func(troupe.State) bool
	// conditional holds the properties that are offered only in some states.
	conditional map[string]func(troupe.State) bool
	output      *botTemplate

	// implementation is what runs unless one of servers has the function.
	implementation implementation
	servers        []implementer
	// tool lacks the conditional properties. It is nil for route_to_agent.
	tool *troupe.Tool
}

func findFunction(functions []*botFunction, name string) *botFunction {
	if i := slices.IndexFunc(functions, func(f *botFunction) bool { return f.name == name }); i >= 0 {
		return functions[i]
	}
	return nil
}

// readFunctions leaves out a function whose file has an error, and keeps the others.
func (p folderParser) readFunctions(entry *overlay.Entry, folder *botFolder) {
	for _, child := range append(p.tree.Entries(entry.Child("functions")), entry.Child("functions.json")) {
		if child == nil {
			continue
		}
		f := p.tree.Open(child)
		if !strings.EqualFold(filepath.Ext(child.Name), ".json") {
			f.Warnf(1, "the file is ignored; a function is a file whose name ends in .json")
			continue
		}
		value := f.JSON()
		if value == nil && !f.Broken() {
			f.Warnf(1, "the file holds no function; fill it in, or remove it")
		}
		for _, item := range value.List() {
			var function *botFunction
			if f.ErrorIn(func() { function = p.readFunction(f, item) }) != nil {
				continue
			}
			if first := findFunction(folder.functions, function.name); first != nil {
				item.Warnf("%s is ignored here, since %s defines it too; keep one of them", function.name, first.file.Entry.Path)
				continue
			}
			folder.functions = append(folder.functions, function)
		}
	}
}

func (p folderParser) readFunction(f *source.File, value *conf.Value) *botFunction {
	keys := value.Section()
	name := keys.Get("name")
	function := &botFunction{name: name.Word(), description: keys.Get("description").Word(), file: f, line: name.Line()}
	if function.name == "" {
		value.Errorf(`the function lacks a "name"; add it`)
	} else if len(function.name) > 64 || strings.ContainsFunc(function.name, isNoNamePart) {
		name.Errorf("a function's name has at most 64 letters, digits, _ or -; write %q", toolname.Make("", function.name))
	}
	function.when = readVisibility(p.protected, f, keys)
	if channels := keys.Get("channels"); channels.IsSet() {
		listed := conf.Words(channels)
		function.when = both(function.when, func(state troupe.State) bool {
			return strings.TrimSpace(state[prompt.ChannelKey]) == "" || slices.Contains(listed, state[prompt.ChannelKey])
		})
	}
	if output := keys.Get("output"); output.IsSet() {
		text := string(output.JSON())
		if !output.IsList() && !output.IsMapping() {
			text = output.Text()
		}
		if text != "" {
			function.output = &botTemplate{file: f}
			function.output.compile(source.Passage{Text: text, Line: output.Line()})
			function.output.reportFault(catalog.SeverityError)
		}
	}
	p.readParameters(keys.Get("parameters"), function)
	skipKeys(keys, "type", "impact")
	return function
}

func isNoNamePart(r rune) bool {
	return r != '_' && r != '-' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
}

// readParameters keeps what BotSharp keeps of a schema: its properties, and which of
// those are required.
func (p folderParser) readParameters(value *conf.Value, function *botFunction) {
	keys := value.Section()
	function.required = conf.Words(keys.Get("required"))
	function.properties, function.conditional = jsonx.NewObject(), map[string]func(troupe.State) bool{}
	properties := keys.Get("properties")
	if string(properties.JSON()) == "[]" {
		return
	}
	for _, property := range properties.Pairs() {
		schema, _ := jsonx.Parse(property.JSON()) // conf writes strict JSON
		if property.IsMapping() {
			own := property.Section()
			if when := readVisibility(p.protected, function.file, own); when != nil {
				function.conditional[property.Key()] = when
			}
			if expression := own.Get(visibilityKey); expression != nil {
				schema.Delete(expression.Key())
			}
		}
		// BotSharp checks no schema, so one that is wrong costs only its own checks.
		member := jsonx.Member{Name: property.Key(), Value: mendSchema(schema)}
		if _, err := troupe.ParseSchema(objectSchema(jsonx.NewObject(member), nil)); err != nil {
			property.Warnf("%s takes any value: %v", property.Key(), err)
			if member.Value = jsonx.NewObject(); schema.Get("description").Kind == jsonx.String {
				member.Value.Set("description", schema.Get("description"))
			}
		}
		function.properties.Members = append(function.properties.Members, member)
	}
}

// mendSchema removes, at any depth, the slips that would refuse every sensible call: a
// required name that is no property, and an array's enum that is meant for its items.
func mendSchema(schema jsonx.Value) jsonx.Value {
	if enum := schema.Get("enum"); schema.Get("type").Text == "array" && len(enum.Items) > 0 && enum.Items[0].Kind != jsonx.Array {
		items := schema.Get("items")
		items.Set("enum", enum)
		schema.Set("items", items)
		schema.Delete("enum")
	}
	if schema.Has("items") {
		schema.Set("items", mendSchema(schema.Get("items")))
	}
	properties := schema.Get("properties")
	if len(properties.Members) == 0 {
		return schema
	}
	for i, member := range properties.Members {
		properties.Members[i].Value = mendSchema(member.Value)
	}
	if required := schema.Get("required"); required.Kind == jsonx.Array {
		schema.Set("required", jsonx.NewArray(slices.DeleteFunc(required.Items, func(name jsonx.Value) bool { return !properties.Has(name.Text) })...))
	}
	return schema
}

const visibilityKey = "visibility_expression"

// readVisibility returns nil for something that is always visible.
func readVisibility(protected prompt.Protected, f *source.File, keys *conf.Section) func(troupe.State) bool {
	if value := keys.Get(visibilityKey); value.Word() != "" {
		return protected.CompileVisibility(f, source.Passage{Text: value.Text(), Line: value.Line()})
	}
	return nil
}

// both joins two conditions, of which a nil one always holds.
func both(a, b func(troupe.State) bool) func(troupe.State) bool {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return func(state troupe.State) bool { return a(state) && b(state) }
}

func objectSchema(properties jsonx.Value, required []string) []byte {
	schema := jsonx.NewObject(jsonx.Member{Name: "type", Value: jsonx.NewString("object")}, jsonx.Member{Name: "properties", Value: properties})
	var names []jsonx.Value
	for i, name := range required {
		if properties.Has(name) && slices.Index(required, name) == i {
			names = append(names, jsonx.NewString(name))
		}
	}
	if len(names) > 0 {
		schema.Set("required", jsonx.NewArray(names...))
	}
	return schema.Append(nil)
}

// hidden lists the properties that are not offered in a state: with none, all that depend on it.
func (f *botFunction) hidden(state troupe.State) []string {
	var names []string
	for name, when := range f.conditional {
		if state == nil || !when(state) {
			names = append(names, name)
		}
	}
	return names
}

// toolWith puts the file's wording on an implementation, which keeps its flags, its
// bound parameters and those that it cannot do without.
func (f *botFunction) toolWith(impl implementation, hidden []string) *troupe.Tool {
	tool := *impl.tool
	tool.Name, tool.When, tool.Hidden = f.name, both(f.when, tool.When), false
	if f.description != "" {
		tool.Description = f.description
	}
	properties, required := f.properties, slices.Clone(f.required)
	if !impl.anyArguments {
		own, _ := jsonx.Parse(impl.tool.Parameters.JSON()) // it has compiled
		for _, needed := range own.Get("required").Items {
			declared := slices.ContainsFunc(properties.Members, func(m jsonx.Member) bool { return strings.EqualFold(m.Name, needed.Text) })
			if schema := own.Get("properties").Get(needed.Text); !declared && schema.Kind == jsonx.Object {
				properties.Set(needed.Text, schema)
				required = append(required, needed.Text)
			}
		}
		tool.Run = fitArguments(impl.tool)
	}
	for _, name := range hidden {
		properties.Members = slices.DeleteFunc(slices.Clone(properties.Members), func(m jsonx.Member) bool { return strings.EqualFold(m.Name, name) })
	}
	shown := objectSchema(properties, required)
	for path := range impl.tool.Bound() {
		shown, _ = schema.Without(shown, path)
	}
	var err error
	if tool.Parameters, err = troupe.ParseSchema(shown); err != nil {
		tool.Parameters = impl.tool.Parameters
	}
	tool.Parameters = tool.Parameters.Foreign()
	return &tool
}

// offer gives each function the properties that are visible now, and the MCP
// server that has it.
func (l *Library) offer(ctx context.Context, request *troupe.Request, next troupe.Model) chunks {
	offered := *request
	offered.Tools = slices.Clone(request.Tools)
	state := request.Turn.State()
	hidden := map[string][]string{}
	servers := discovery{}
	for i, tool := range offered.Tools {
		f := l.functions[tool]
		if f == nil || len(f.conditional) == 0 && len(f.servers) == 0 {
			continue
		}
		names := f.hidden(state)
		if offered.Tools[i] = f.toolWith(servers.implement(ctx, f), names); len(names) > 0 {
			hidden[f.name] = names
		}
	}
	stream := servers.afterNotices(next.Generate(ctx, &offered))
	if len(hidden) == 0 {
		return stream
	}
	return convention.Rewrite(stream, false, func(m *troupe.Message) {
		for i, call := range m.Calls {
			if arguments, ok := convention.Arguments(call); ok && hidden[call.Name] != nil {
				arguments.Members = slices.DeleteFunc(arguments.Members, func(argument jsonx.Member) bool {
					return slices.ContainsFunc(hidden[call.Name], func(name string) bool { return strings.EqualFold(name, argument.Name) })
				})
				m.Calls[i].Arguments = arguments.Append(nil)
			}
		}
	})
}

// narrow drops the utilities' prompts that repeat, and the functions that the agent's
// prompt would have to name.
func (a *botAgent) narrow(ctx context.Context, request *troupe.Request, next troupe.Model) chunks {
	narrowed := *request
	narrowed.Instruction = nil
	for _, section := range request.Instruction {
		if !slices.ContainsFunc(narrowed.Instruction, func(s troupe.Section) bool { return s.Text == section.Text }) {
			narrowed.Instruction = append(narrowed.Instruction, section)
		}
	}
	if a.onlyMentioned && len(request.Instruction) > 0 {
		mentioned := strings.FieldsFunc(strings.ToLower(request.System()), isNoNamePart)
		narrowed.Tools = slices.DeleteFunc(slices.Clone(request.Tools), func(tool *troupe.Tool) bool {
			return a.library.functions[tool] != nil && !slices.Contains(mentioned, strings.ToLower(tool.Name))
		})
	}
	return next.Generate(ctx, &narrowed)
}
