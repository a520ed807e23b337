// Package command makes tools from a manifest of shell commands.
//
//	notes, err := command.Load("tools/custom/notes/manifest.json", command.Config{})
//	...
//	agent := &troupe.Assistant{Model: model, Utilities: []*troupe.Utility{notes}}
//
// The manifest has BrainSoup's form. This one yields the tool notes_Count:
//
//	{"functions": [{
//		"name": "Count",
//		"description": "Count the notes that contain some text.",
//		"parameters": [{"name": "text", "isRequired": true}],
//		"command": "grep -c -F -e {{text}} notes.txt"
//	}]}
//
// # Safety
//
// The manifest is trusted and the model's values are not. A value is never pasted
// into the command: it travels in the variable ARGS_TEXT, and the shell reads it
// as one piece of text wherever its placeholder stands. A placeholder where only
// code can stand fails to load, and a value that could become an option is refused.
//
// A command cannot read troupe's store, settings or environment, nor change a file
// that defines a workspace, and a value that follows a folder stays in that folder.
//
// A command gets a minimal environment and no input. It ends, with all that it
// started, at its timeout, when its call is cancelled, or when this program ends.
//
// docs/tools/commands.md describes every key, the sandbox and the limits.
package command

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/fault"
	"github.com/troupe/troupe/internal/secret"
	"github.com/troupe/troupe/internal/textfile"
	"github.com/troupe/troupe/tool/command/internal/sandbox"
	"github.com/troupe/troupe/tool/command/internal/shell"
)

const (
	maxManifestBytes   = 1 << 20
	defaultOutputBytes = 100_000
	maxOutputBytes     = 1_000_000 // leaves room for stderr and a notice in a tool's result
)

// Config holds a manifest's settings. The zero value works.
type Config struct {
	// Name is the utility's name and the prefix of its tools. Empty means the name
	// of the manifest's folder.
	Name string
	// Sandbox confines every function, whatever the manifest says. A confined
	// command reads the system and the manifest's folder, writes its working
	// directory, and has no network. Where that cannot be enforced, its calls fail.
	Sandbox bool
	// ReadPaths are more files and folders that a confined command may read, such
	// as an interpreter in a home folder.
	ReadPaths []string
	// Env is added to the commands' environment.
	Env map[string]string
	// MaxOutputBytes is where output is cut, with a notice. Zero means 100,000,
	// and the most is 1,000,000.
	MaxOutputBytes int
	// Warn, if set, is told during Load what is odd but not wrong.
	Warn func(error)
	// OnConfinement, if set, is told during Load, in a few words, how the commands are confined.
	OnConfinement func(string)
}

// Load reads a manifest, and runs nothing. Its error joins every fault, each with
// its file and line. A function with a fault is left out, and the others are
// returned along with the error; the utility is nil if there are none. After an
// unknown or repeated key, which may have been meant as a restriction, every tool
// refuses its calls.
func Load(path string, config Config) (*troupe.Utility, error) {
	if runtime.GOOS == "windows" { // cmd expands variables before it parses.
		return load(path, config, engine{dialect: shell.Windows})
	}
	bash, err := exec.LookPath("bash")
	if err != nil {
		return load(path, config, engine{dialect: shell.Interpreter})
	}
	return load(path, config, engine{bash: bash, watches: sandbox.CanWatch()})
}

func load(path string, config Config, engine engine) (*troupe.Utility, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	secret.Environment()
	for name, value := range config.Env {
		secret.Setting(name, value)
	}
	text, err := textfile.Read(path, maxManifestBytes)
	if err != nil {
		line := 0
		if encoding, ok := errors.AsType[*textfile.EncodingError](err); ok {
			line = encoding.Line
		}
		return nil, fault.At(path, line, "%v", err)
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, fault.At(path, 0, "%v", err)
	}
	config.Name = cmp.Or(config.Name, filepath.Base(folder))
	config.MaxOutputBytes = cmp.Or(config.MaxOutputBytes, defaultOutputBytes)
	m := &manifest{path: path, folder: folder, config: config, engine: engine}
	utility := m.read(text)
	if len(m.faults) > 0 && len(utility.Tools) == 0 {
		utility = nil
	}
	return utility, errors.Join(m.faults...)
}

// check repeats no value in its errors, since one could be a secret.
func (c Config) check() error {
	if c.MaxOutputBytes < 0 || c.MaxOutputBytes > maxOutputBytes {
		return fmt.Errorf("maxOutputBytes: give a number from 1 to %d", maxOutputBytes)
	}
	for name, value := range c.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
			return errors.New("env: a name cannot be empty or hold =, and nothing can hold a NUL")
		}
	}
	return nil
}
