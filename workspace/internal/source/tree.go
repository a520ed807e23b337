// Package source reads a workspace's files, and collects the problems that are found in them.
//
//	tree, err := source.Open(dirs, source.Memory{}, &source.LateWarnings{})
//	f := tree.Open(tree.Root.Child("troupe.yaml"))
//	keys := f.YAML(f.Read(), 1)
//
// It also keeps earlier versions of a file, so that emptying or replacing one lifts no restriction.
package source

import (
	"slices"

	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace/internal/overlay"
)

// A Tree is the workspace's folders during one load. It keeps each file that is opened,
// so that the load can list their problems and notice their next change.
type Tree struct {
	Dirs  []string
	Root  *overlay.Entry
	Files []*File
	// StandIns holds, by path, the last good text of files that are broken now.
	StandIns map[string]string
	// Drafts holds, by path, texts to judge as if they were saved.
	Drafts map[string]string

	stamps      []overlay.Stamp
	before, now Memory
	late        *LateWarnings
}

// A Memory is what one load tells the next about the files, so that a restriction
// outlasts a file that is emptied or removed. Its zero value knows nothing.
type Memory struct {
	// lastTexts holds, by path, what each agent's file last said.
	lastTexts map[string]string
	// overrides holds, by lower-case path in the folders, the files that replace another.
	overrides map[string]Version
}

// Open merges the folders, which must exist.
func Open(dirs []string, before Memory, late *LateWarnings) (*Tree, error) {
	root, err := overlay.Root(dirs)
	now := Memory{map[string]string{}, map[string]Version{}}
	return &Tree{Dirs: dirs, Root: root, before: before, now: now, late: late}, err
}

// Remember returns what the next load must know. The files of first, which may be t, were
// read with no stand-ins.
func (t *Tree) Remember(first *Tree) Memory { return Memory{first.now.lastTexts, t.now.overrides} }

// Watch adds the stamps of files that were read without the tree.
func (t *Tree) Watch(stamps ...overlay.Stamp) { t.stamps = append(t.stamps, stamps...) }

// Stamps returns the stamps of every file and folder that has been read.
func (t *Tree) Stamps() []overlay.Stamp { return slices.Concat(t.stamps, t.Root.Stamps()) }

// Open returns a file whose problems will be the workspace's, and whose next
// change will be noticed.
func (t *Tree) Open(entry *overlay.Entry) *File {
	f := &File{Entry: entry, Dir: t.Dirs[entry.Layer], late: t.late}
	if f.Text, f.IsDraft = t.Drafts[entry.Path]; !f.IsDraft {
		f.Text, f.StandsIn = t.StandIns[entry.Path]
	}
	t.Files = append(t.Files, f)
	t.stamps = append(t.stamps, overlay.StampOf(entry.Path))
	return f
}

// Entries lists a folder, and reports it if that fails.
func (t *Tree) Entries(folder *overlay.Entry) []*overlay.Entry {
	entries := folder.Entries()
	if folder != nil && folder.Err != nil {
		t.Open(folder).Errorf(1, "%v", folder.Err)
	}
	return entries
}

// A Version is what one folder's file, such as its troupe.yaml, said.
type Version struct {
	Entry     *overlay.Entry
	Dir, Text string
	// Problems are those of reading it.
	Problems []catalog.Problem
}
