package schemas_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/schemas"
)

var names = []string{"troupe", "agent", "manifest", "mcp", "eval"}

func read(t *testing.T, name string) *jsonschema.Schema {
	t.Helper()
	text, err := fs.ReadFile(schemas.FS(), name+".schema.json")
	var schema jsonschema.Schema
	if err == nil {
		err = json.Unmarshal(text, &schema)
	}
	if err != nil {
		t.Fatal(err)
	}
	return &schema
}

func validate(t *testing.T, name, text string) error {
	t.Helper()
	parse := conf.Parse
	if name == "manifest" || name == "mcp" {
		parse = conf.ParseJSON
	}
	var value any
	if root := parse(text, conf.Source{FirstLine: 1, Report: func(f conf.Fault) { t.Errorf("%s in\n%s", f.Message, text) }}); root.IsSet() {
		if err := json.Unmarshal(root.JSON(), &value); err != nil {
			t.Fatal(err)
		}
	}
	resolved, err := read(t, name).Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	return resolved.Validate(value)
}

// A sample is a file, or a block of the docs, with the name of its schema.
type sample struct{ schema, text string }

var (
	frontMatter = regexp.MustCompile(`(?s)\A---\n(.*?\n)---`)
	block       = regexp.MustCompile("(?ms)^```(yaml|jsonc?|markdown)[^\n]*\n(.*?)^```")
)

func samplesIn(path, text string) (samples []sample) {
	switch file, folder := filepath.Base(path), filepath.Base(filepath.Dir(path)); {
	case file == "troupe.yaml", file == "manifest.json", file == "mcp.json":
		return []sample{{strings.TrimSuffix(file, filepath.Ext(file)), text}}
	case folder == "evals":
		return []sample{{"eval", text}}
	case folder == "agents" && frontMatter.MatchString(text):
		return []sample{{"agent", frontMatter.FindStringSubmatch(text)[1]}}
	case filepath.Ext(file) != ".md":
		return nil
	}
	for _, match := range block.FindAllStringSubmatch(text, -1) {
		language, text := match[1], match[2]
		has := func(pattern string) bool { return regexp.MustCompile("(?m)" + pattern).MatchString(text) }
		switch {
		case language == "markdown" && frontMatter.MatchString(text) && filepath.Base(path) != "skills.md":
			samples = append(samples, sample{"agent", frontMatter.FindStringSubmatch(text)[1]})
		case language == "markdown":
		case has(`"mcpServers"\s*:`):
			samples = append(samples, sample{"mcp", text})
		case has(`"functions"\s*:`) && has(`"command"\s*:`):
			samples = append(samples, sample{"manifest", text})
		case language != "yaml":
		case has(`^(- |  )?(turns|simulate):`):
			samples = append(samples, sample{"eval", text})
		case has(`^(description|type|requires):`):
			samples = append(samples, sample{"agent", text})
		case has(`^(model|utilities|providers|server|sandbox):`):
			samples = append(samples, sample{"troupe", text})
		}
	}
	return samples
}

func TestTheExamplesTheStarterAndTheDocsAreValid(t *testing.T) {
	seen := map[string]bool{}
	for _, root := range []string{"../examples", "../cmd/troupe/internal/scaffold/starter", "../docs", "../README.md"} {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			text, err := os.ReadFile(path)
			for _, s := range samplesIn(path, strings.ReplaceAll(string(text), "\r\n", "\n")) {
				seen[s.schema] = true
				if err := validate(t, s.schema, s.text); err != nil {
					t.Errorf("%s does not fit the schema %s: %v\n%s", path, s.schema, err, s.text)
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if len(seen) != len(names) {
		t.Errorf("there are samples only of %v", seen)
	}
}

func TestBadFilesAreNotValid(t *testing.T) {
	// Each is valid with the first text in place of %, and not with the second.
	for _, c := range [][4]string{
		{"troupe", "%: local", "model", "modle"},
		{"troupe", "temperature: %", `"${HEAT}"`, "3"},
		{"troupe", "server: {userTurns: %}", "none", "0"},
		{"troupe", "server: {lease: %}", "1m30s", "soon"},
		{"troupe", "server: {oidc: {issuer: x, %: y}}", "audience", "adminClaim"},
		{"troupe", "utilities: {http: {approval: %}}", "staff", "maybe"},
		{"troupe", "utilities: {%: {token: x}}", "pets", "http"},
		{"troupe", "providers: {%: {gpuLayers: 0}}", "local", "mine"},
		{"agent", "{type: %, agents: [a]}", "router", "group"},
		{"agent", "utilities: [{%: http}]", "name", "when"},
		{"agent", "{type: guide, artifact: {}, budget: {turns: 3, %}}", "mode: exact", "minutes: 2"},
		{"manifest", `{"functions": [{"name": "a", "%": "ls"}]}`, "command", "description"},
		{"manifest", `{"functions": [{"name": "a", "command": "ls", "parameters": [{"name": "b", "type": "%"}]}]}`, "integer", "date"},
		{"mcp", `{"mcpServers": {"a": {"%": "x"}}}`, "command", "cwd"},
		{"mcp", `{"mcpServers": {"a": {"command": "x", "args": %}}}`, `["-y"]`, `"-y x"`},
		{"eval", "{turns: [Hi], expect: {%: x}}", "reply", "replies"},
		{"eval", "- {simulate: {%: x}, expect: {reply: x}}", "goal", "persona"},
	} {
		if err := validate(t, c[0], strings.Replace(c[1], "%", c[2], 1)); err != nil {
			t.Errorf("%s with %s: %v", c[1], c[2], err)
		}
		if validate(t, c[0], strings.Replace(c[1], "%", c[3], 1)) == nil {
			t.Errorf("%s is valid with %s", c[1], c[3])
		}
	}
}

// keysOf returns the properties of a schema, and of its alternatives.
func keysOf(schema *jsonschema.Schema) map[string]*jsonschema.Schema {
	if at := slices.IndexFunc(schema.AnyOf, func(s *jsonschema.Schema) bool { return s.Properties != nil }); at >= 0 {
		schema = schema.AnyOf[at]
	}
	return schema.Properties
}

func TestEveryKeyIsDescribed(t *testing.T) {
	for _, name := range names {
		root := read(t, name)
		root.Definitions[""] = root
		for place, definition := range root.Definitions {
			for key, schema := range keysOf(definition) {
				if schema.Ref != "" {
					schema = root.Definitions[strings.TrimPrefix(schema.Ref, "#/definitions/")]
				}
				if schema.Description == "" {
					t.Errorf("%s: %s.%s has no description", name, place, key)
				}
			}
		}
	}
}
