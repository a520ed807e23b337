package troupe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/photo"
)

// storeFile moves a part's content to the store, with a scaled copy if it is a large photo.
func storeFile(ctx context.Context, store Store, id string, part *Part) (err error) {
	if part.MediaType == "" {
		part.MediaType = File(part.Name, part.Data).MediaType
	}
	part.Scaled, part.ScaledSize = "", 0
	if part.IsImage() {
		scaled, err := photo.Scale(ctx, part.Data)
		if scaled != nil {
			part.ScaledSize = len(scaled)
			part.Scaled, err = store.PutBlob(ctx, id, scaled)
		}
		if err != nil {
			return err
		}
	}
	part.Blob, err = store.PutBlob(ctx, id, part.Data)
	part.Size, part.Data = len(part.Data), nil
	return err
}

// loadFiles puts into messages the content of the files that the model will get.
func (l *loop) loadFiles(ctx context.Context, s *setup, messages []Message) error {
	files, left, unseen := s.chooseFiles(messages)
	if len(left) > 0 {
		if err := l.notifyOfFiles(left[len(left)-unseen:]); err != nil {
			return err
		}
	}
	for _, file := range left {
		*file = Part{Text: leftOut(file.Name)}
	}
	var loaded map[string][]byte
	for _, file := range files {
		if file.Blob == "" || file.Data != nil {
			continue
		}
		blob := cmp.Or(file.Scaled, file.Blob)
		if file.Data = l.files[blob]; file.Data == nil {
			var err error
			if file.Data, err = l.turn.Open(ctx, Part{Blob: blob}); errors.Is(err, ErrNotFound) {
				*file = Part{Text: fmt.Sprintf("[The file %q is missing.]", file.Name)}
				continue
			} else if err != nil {
				return fmt.Errorf("reading the file %q: %w", file.Name, err)
			}
		}
		if file.Scaled != "" {
			file.MediaType = http.DetectContentType(file.Data)
		}
		if loaded == nil {
			loaded = map[string][]byte{}
		}
		loaded[blob] = file.Data
	}
	l.files = loaded
	return nil
}

// chooseFiles returns the files that fit in a request, and the older ones that do not.
// The last unseen of those were in no request before. It goes through the history as
// that grew, and drops many files at a time, so that most requests keep the last one's prefix.
func (s *setup) chooseFiles(messages []Message) (kept, left []*Part, unseen int) {
	// Of the kept files, so many are from earlier turns, and so many from earlier requests.
	var size, earlier, seen int
	for i := range messages {
		m := &messages[i]
		if m.Role == RoleAssistant {
			seen, unseen = len(kept), 0
		} else if m.Role == RoleUser && i > 0 && messages[i-1].Role != RoleUser {
			earlier = len(kept)
		}
		m.Parts = slices.Clone(m.Parts)
		for j := range m.Parts {
			part := &m.Parts[j]
			if !s.shows(part) {
				continue
			}
			kept, size = append(kept, part), size+part.shownSize()
			if size <= maxRequestFiles {
				continue
			}
			for len(kept) > 1 && (earlier > 0 && size > maxRequestFiles/2 || size > maxFileSize) {
				if earlier, seen = earlier-1, seen-1; seen < 0 {
					unseen++
				}
				size -= kept[0].shownSize()
				kept, left = kept[1:], append(left, kept[0])
			}
		}
	}
	return kept, left, unseen
}

// notifyOfFiles stores its notice if the model has never seen some of the files.
func (l *loop) notifyOfFiles(unseen []*Part) error {
	if len(unseen) == 0 {
		return l.notifyOnce("the oldest files were left out of the request, to save space")
	}
	var names []string
	for _, file := range unseen {
		names = append(names, fmt.Sprintf("%q", file.Name))
	}
	event := notice(fmt.Sprintf("the model did not get %s, because the files of one turn may have %d MiB together; send fewer at a time",
		strings.Join(names, ", "), maxFileSize>>20))
	event.Lasting = true
	return l.emit(event)
}

// shows reports whether a part is a file whose content the model gets.
func (s *setup) shows(part *Part) bool {
	return (part.Blob != "" || part.Data != nil) && !part.isOpaque() &&
		!slices.ContainsFunc(s.utilities, func(u *Utility) bool { return u.Opens != nil && u.Opens(*part) })
}

func (p *Part) shownSize() int { return cmp.Or(len(p.Data), p.ScaledSize, p.Size) }

// isOpaque reports whether a file is of a kind that no model reads: an archive, an office
// document (which is one), or a large file of no known kind. A small one of those may be text.
func (p *Part) isOpaque() bool {
	kind, _ := strings.CutPrefix(p.MediaType, "application/")
	switch strings.TrimPrefix(kind, "x-") {
	case "zip", "zip-compressed", "epub+zip", "gzip", "tar", "gtar-compressed", "compressed-tar", "bzip2", "xz", "zstd",
		"7z-compressed", "rar-compressed", "vnd.rar", "java-archive":
		return true
	case "octet-stream":
		return p.shownSize() > 1<<20
	}
	return strings.HasPrefix(kind, "vnd.openxmlformats-") || strings.HasPrefix(kind, "vnd.oasis.opendocument.")
}
