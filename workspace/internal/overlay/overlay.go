// Package overlay shows several folders as one. Names match in any letter case,
// and where two folders hold a file at the same relative path, the later wins.
//
//	root, err := overlay.Root([]string{"base", "mine"})
//	for _, entry := range root.Child("agents").Entries() { ... }
//
// Only the folders that are asked for are listed, so a workspace may be any
// folder, however large.
package overlay

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An Entry is a file or a merged folder. A nil Entry is an empty folder.
type Entry struct {
	// Name and Path are those of the layer that wins.
	Name, Path string
	// Layer is the index of that layer among the root's folders.
	Layer int
	// Err says why the entry cannot be trusted: a folder that could not be
	// listed, or a file with a twin that differs only in letter case.
	Err error
	// Earlier is the file of an earlier layer that this one replaces, if any.
	Earlier *Entry

	folders  []layer
	children map[string]*Entry
	listed   []Stamp
}

type layer struct {
	path  string
	index int
}

// Root merges the folders, which must exist.
func Root(dirs []string) (*Entry, error) {
	root := &Entry{}
	for i, dir := range dirs {
		info, err := os.Stat(dir)
		if err != nil {
			return nil, fmt.Errorf("cannot open the workspace folder %s: %w", dir, withoutPath(err))
		}
		if !info.IsDir() {
			return nil, fmt.Errorf("the workspace %s is a file; give the folder that holds troupe.yaml and agents/", dir)
		}
		root.folders = append(root.folders, layer{dir, i})
	}
	root.list()
	return root, root.Err
}

// IsFolder reports whether the entry is a folder, or a link to one.
func (e *Entry) IsFolder() bool { return e != nil && len(e.folders) > 0 }

// Child returns the entry of that name, or nil.
func (e *Entry) Child(name string) *Entry {
	if e == nil {
		return nil
	}
	e.list()
	return e.children[strings.ToLower(name)]
}

// Entries returns the folder's contents by name, without hidden files and
// editors' backups. Check Err afterwards.
func (e *Entry) Entries() []*Entry {
	if e == nil {
		return nil
	}
	e.list()
	var entries []*Entry
	for _, name := range slices.Sorted(maps.Keys(e.children)) {
		if !strings.ContainsAny(name[:1], ".#~") && !strings.HasSuffix(name, "~") {
			entries = append(entries, e.children[name])
		}
	}
	return entries
}

// Dotted returns the folder's hidden files, but not those of editors and of macOS.
func (e *Entry) Dotted() []*Entry {
	if e == nil {
		return nil
	}
	e.list()
	var entries []*Entry
	for _, name := range slices.Sorted(maps.Keys(e.children)) {
		if name[0] == '.' && !strings.HasPrefix(name, ".#") && !strings.HasPrefix(name, "._") {
			entries = append(entries, e.children[name])
		}
	}
	return entries
}

func (e *Entry) list() {
	if e.children != nil {
		return
	}
	e.children = map[string]*Entry{}
	for _, folder := range e.folders {
		e.listed = append(e.listed, StampOf(folder.path))
		found, err := os.ReadDir(folder.path)
		if err != nil {
			e.Err = fmt.Errorf("cannot list the folder %s: %w", folder.path, withoutPath(err))
		}
		for _, item := range found {
			e.add(folder, item)
		}
	}
}

func (e *Entry) add(folder layer, item fs.DirEntry) {
	key := strings.ToLower(item.Name())
	child := &Entry{Name: item.Name(), Path: filepath.Join(folder.path, item.Name()), Layer: folder.index}
	earlier := e.children[key]
	switch {
	case isFolder(child.Path, item):
		if earlier != nil {
			child.folders = earlier.folders
		}
		child.folders = append(child.folders, layer{child.Path, folder.index})
	case earlier != nil && earlier.Layer == folder.index && !earlier.IsFolder():
		child.Err = fmt.Errorf("%s has the same name but for letter case; remove or rename one of them", earlier.Path)
		child.Earlier = earlier.Earlier
	case earlier != nil && !earlier.IsFolder():
		child.Earlier = earlier
	}
	e.children[key] = child
}

func isFolder(path string, item fs.DirEntry) bool {
	if item.Type()&(fs.ModeSymlink|fs.ModeIrregular) == 0 {
		return item.IsDir()
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
