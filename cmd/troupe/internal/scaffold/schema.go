package scaffold

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/folder"
	"github.com/troupe/troupe/schemas"
)

const schemaSuffix = ".schema.json"

func schemaNames() []string {
	names, _ := fs.Glob(schemas.FS(), "*") // the pattern is valid
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, schemaSuffix)
	}
	return names
}

// SchemaCommand returns "troupe schema".
func SchemaCommand(out *console.Console) *cobra.Command {
	return &cobra.Command{
		Use:   "schema NAME",
		Short: "Print the JSON Schema of a workspace's file",
		Long: `Print a JSON Schema: troupe (troupe.yaml), agent (an agent's front matter),
manifest (manifest.json), mcp (mcp.json) or eval (evals/*.yaml).
"troupe init" writes them all into .troupe/schemas, for editors.`,
		Example:   "  troupe schema manifest > manifest.schema.json",
		ValidArgs: schemaNames(),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return console.Usagef("name one schema: %s", strings.Join(schemaNames(), ", "))
			}
			name, _, _ := strings.Cut(strings.ToLower(args[0]), ".") // the file's own name will do
			text, err := fs.ReadFile(schemas.FS(), name+schemaSuffix)
			if err != nil {
				return console.Unknown("schema", args[0], schemaNames())
			}
			_, err = out.Stdout.Write(text)
			return err
		},
	}
}

// writeSchemas overwrites older schemas, which is safe because they are troupe's own files.
func writeSchemas(out *console.Console, workspace string) error {
	dir := filepath.Join(workspace, folder.Private, "schemas")
	action := "updated"
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		action = "created"
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := folder.HideFromGit(filepath.Dir(dir)); err != nil {
		return err
	}
	for _, name := range schemaNames() {
		// Removed first, so that a link in someone else's workspace is not written through.
		path := filepath.Join(dir, name+schemaSuffix)
		_ = os.Remove(path)
		text, _ := fs.ReadFile(schemas.FS(), name+schemaSuffix) // it was just listed
		if err := folder.CreateFile(path, text); err != nil {
			return err
		}
	}
	out.ReportFile(action, dir)
	return nil
}
