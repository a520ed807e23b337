// Package office reads documents, workbooks and presentations, which are ZIP archives of XML.
package office

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/troupe/troupe/document/internal/prose"
)

const (
	maxEntries  = 20_000
	maxUnpacked = 256 << 20
	// maxTarget limits the address of a link or the name of a part.
	maxTarget = 8 << 10
)

const (
	hiddenText = "its hidden text was not read"
	noResults  = "its formulas that have no saved result were read as formulas (a spreadsheet program adds the results when it saves the file)"
)

var (
	errDamaged  = errors.New("it is damaged or incomplete; open it, save it again and send the new copy")
	errUnpacked = fmt.Errorf("it unpacks to more than the limit of %d MiB; split it, or send the part that matters", maxUnpacked>>20)
	errComplex  = errors.New("a part of it is too large or too deeply nested to read; split it, or save it as PDF or CSV")
	// ErrLocked is the error for a file that is encrypted.
	ErrLocked = errors.New("it is protected by a password or a sensitivity label; save a copy without the protection and send that")
)

// An archive is one file that is being read. After the first error, its parts appear to be empty.
type archive struct {
	ctx   context.Context
	out   *prose.Writer
	files map[string]*zip.File
	// unpacked counts a part each time that it is opened, because many others may refer to it.
	unpacked int
	held     int
	err      error
}

// Read writes the text of a ZIP archive that is an office file.
func Read(ctx context.Context, data []byte, out *prose.Writer) error {
	a := &archive{ctx: ctx, out: out, files: map[string]*zip.File{}}
	if err := a.list(data); err != nil {
		return err
	}
	if a.files["content.xml"] != nil && a.files["meta-inf/manifest.xml"] != nil {
		readOpenDocument(a)
		return a.err
	}
	main := a.partAt("").related("officeDocument")
	if main == nil {
		return cmp.Or(a.err, errors.New("it is a ZIP archive, or a kind of document that is not read; unpack it, or save it as PDF, DOCX, XLSX or PPTX"))
	}
	if strings.HasSuffix(main.name, ".bin") {
		return errors.New("it is a binary Excel workbook; save it as XLSX or CSV")
	}
	switch root := main.open(); root.name {
	case "document":
		readDocument(main, root)
	case "workbook":
		readWorkbook(main, root)
	case "presentation":
		readPresentation(main, root)
	default:
		a.fail(errors.New("it is a kind of document that is not read; save it as PDF"))
	}
	return a.err
}

// UnpackedSize returns the size of an archive's XML, or 0 if [Read] would refuse it at once.
func UnpackedSize(data []byte) (size uint64) {
	if a := (&archive{files: map[string]*zip.File{}}); a.list(data) == nil {
		for name, file := range a.files {
			if path.Ext(name) == ".xml" {
				size += file.UncompressedSize64
			}
		}
	}
	return size
}

// list trusts the sizes that entries declare, because archive/zip fails as soon as one yields more.
func (a *archive) list(data []byte) error {
	if bytes.Count(data, []byte("PK\x01\x02")) > maxEntries {
		return fmt.Errorf("it is an archive of more than %d entries; send only the files that matter", maxEntries)
	}
	reader, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return errDamaged
	}
	var size uint64
	for _, file := range reader.File {
		if size += min(file.UncompressedSize64, maxUnpacked+1); size > maxUnpacked {
			return errUnpacked
		}
		if file.Flags&1 != 0 {
			return ErrLocked
		}
		a.files[partName(file.Name)] = file
	}
	return nil
}

// partName evens out the ways in which programs spell one name.
func partName(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		name = plain
	}
	return path.Clean("/" + strings.ToLower(strings.ReplaceAll(name, `\`, "/")))[1:]
}

func (a *archive) fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

// spend counts work against the limit on what the file unpacks to.
func (a *archive) spend(size int) {
	if a.unpacked += size; a.unpacked > maxUnpacked {
		a.fail(errUnpacked)
	}
}

// hold counts the memory of something that a reader keeps to the end, such as a style.
func (a *archive) hold(size int) {
	if a.held += size; a.held > maxHeld {
		a.fail(errComplex)
	}
}

// stopped reports whether reading more would be in vain.
func (a *archive) stopped() bool {
	if a.ctx.Err() != nil {
		a.fail(context.Cause(a.ctx))
	}
	return a.err != nil || a.out.Full
}

// A part is a file in the archive, with its relationships to others.
type part struct {
	*archive
	name      string
	relations []relation
	byID      map[string]relation
}

type relation struct {
	// kind is the last word of the type, which the strict and the usual format share.
	kind, target string
}

func (a *archive) partAt(name string) *part {
	p := &part{archive: a, name: name, byID: map[string]relation{}}
	folder, file := path.Split(name)
	if list := folder + "_rels/" + file + ".rels"; a.files[list] != nil {
		for e := range a.parse(list).load().all("Relationship") {
			r := relation{path.Base(e.attr("Type")), e.attr("Target")}
			if len(r.target) <= maxTarget {
				p.relations, p.byID[e.attr("Id")] = append(p.relations, r), r
			}
		}
	}
	return p
}

func (p *part) open() *element { return p.parse(p.name) }

func (p *part) resolve(r relation) string {
	if strings.IndexAny(r.target, `/\`) == 0 {
		return partName(r.target)
	}
	return partName(path.Dir(p.name) + "/" + r.target)
}

// follow returns the part that an id refers to. Opening one that is missing is an error.
func (p *part) follow(id string) *part { return p.partAt(p.resolve(p.byID[id])) }

// has reports whether an id refers to a part that is there.
func (p *part) has(id string) bool { return p.files[p.resolve(p.byID[id])] != nil }

// related returns the first part of a kind, or nil.
func (p *part) related(kind string) *part {
	for _, r := range p.relations {
		if r.kind == kind && p.files[p.resolve(r)] != nil {
			return p.partAt(p.resolve(r))
		}
	}
	return nil
}

// openRelated returns the root of the first part of a kind, which is empty if there is none.
func (p *part) openRelated(kind string) *element {
	if related := p.related(kind); related != nil {
		return related.open()
	}
	return none
}

// address returns where a link leads, unless that is inside the file.
func (p *part) address(link *element) string {
	if r := p.byID[link.ref("id")]; r.kind == "hyperlink" && !strings.HasPrefix(r.target, "#") {
		if anchor := link.attr("anchor") + link.attr("location"); anchor != "" {
			return r.target + "#" + anchor
		}
		return r.target
	}
	return ""
}
