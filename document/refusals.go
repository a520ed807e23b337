package document

import (
	"bytes"
	"errors"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/document/internal/office"
)

var errArchive = errors.New("it is an archive; unpack it and send the files that matter")

// refusalOf knows the binary files that may hold enough text to pass for text files.
func refusalOf(data []byte) error {
	// The older formats are file systems, whose streams have names in UTF-16.
	hasStream := func(name string) bool {
		return bytes.Contains(data, []byte(strings.Join(strings.Split(name, ""), "\x00")))
	}
	switch {
	case len(data) > 263 && string(data[257:262]) == "ustar" && data[256] == 0, bytes.HasPrefix(data, []byte("\x1f\x8b\x08")): // tar and gzip
		return errArchive
	case !bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")):
		return nil
	case hasStream("EncryptedPackage"):
		return office.ErrLocked
	case hasStream("__substg1.0"):
		return errors.New("it is an Outlook message; save it as PDF or text, and send its attachments separately")
	}
	return errors.New("it is in an old Office format, such as .doc, .xls or .ppt; save it as DOCX, XLSX, PPTX or PDF")
}

// refusalOfBinary names the kind of a file that is not text.
func refusalOfBinary(part troupe.Part) error {
	kind, extension := http.DetectContentType(part.Data), strings.ToLower(path.Ext(part.Name))
	is := func(prefix string) bool {
		return strings.HasPrefix(kind, prefix) || strings.HasPrefix(strings.ToLower(part.MediaType), prefix)
	}
	switch {
	case is("image/"):
		return errors.New("it is a picture; send it as PNG or JPEG to a model that can see")
	case is("audio/"), is("video/"), is("application/ogg"):
		return errors.New("it is a recording; send a transcript")
	case is("application/x-rar"), slices.Contains([]string{".zip", ".7z", ".xz", ".bz2", ".zst"}, extension):
		return errArchive
	case slices.Contains([]string{".docx", ".xlsx", ".pptx", ".pdf"}, extension):
		return errors.New("it is damaged, or is not what its name says; open it, save it again and send the new copy")
	}
	return errors.New("it is not text, and its format is not one that can be read; save it as UTF-8 text, PDF, DOCX, XLSX or PPTX")
}
