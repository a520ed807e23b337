package troupe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/troupe/troupe/internal/photo"
)

// storeFile moves a part's content to the store, with a scaled copy if it is a large photo.
func storeFile(ctx context.Context, store Store, id string, part *Part) (err error) {
	if part.MediaType == "" {
		part.MediaType = File(part.Name, part.Data).MediaType
	}
	part.Scaled, part.ScaledSize, part.UnseenPages = "", 0, 0
	if part.IsImage() {
		scaled, err := photo.Scale(ctx, part.Data)
		if scaled != nil {
			part.ScaledSize, part.UnseenPages = len(scaled), photo.LaterPages(part.Data)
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
		if err := l.notifyOfFiles(s, left[len(left)-unseen:]); err != nil {
			return err
		}
	}
	for _, file := range left {
		*file = Part{Text: leftOut(file.Name)}
	}
	for _, file := range files {
		if err := l.load(ctx, file); err != nil {
			return err
		}
	}
	l.lastFiles, l.files = l.files, nil
	return nil
}

// load gives a file its content, or puts a remark in its place if the store lacks that.
func (l *loop) load(ctx context.Context, file *Part) (err error) {
	if file.Blob == "" || file.Data != nil {
		return nil
	}
	blob := cmp.Or(file.Scaled, file.Blob)
	file.Data, err = l.remember(blob, func() ([]byte, error) { return l.turn.Open(ctx, Part{Blob: blob}) })
	switch {
	case errors.Is(err, ErrNotFound):
		*file = Part{Text: fmt.Sprintf("[The file %q is missing.]", file.Name)}
	case err != nil:
		return fmt.Errorf("reading the file %q: %w", file.Name, err)
	case file.Scaled != "":
		file.MediaType = http.DetectContentType(file.Data)
	}
	return nil
}

// remember returns what read gives, unless this request or the last has that already.
func (l *loop) remember(key string, read func() ([]byte, error)) (data []byte, err error) {
	if data = l.files[key]; data == nil {
		data = l.lastFiles[key]
	}
	if data == nil {
		data, err = read()
	}
	l.files = withEntry(l.files, key, data)
	return data, err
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
		for j := range m.Parts {
			part := &m.Parts[j]
			if !s.shows(part) {
				continue
			}
			kept, size = append(kept, part), size+part.shownSize()
			if size <= maxRequestFiles && !s.tooMany(kept) {
				continue
			}
			for len(kept) > 1 && (earlier > 0 && size > maxRequestFiles/2 || size > MaxFileSize || s.tooMany(kept)) {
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

// tooMany reports whether the model has refused so many files, or so many bytes of them.
func (s *setup) tooMany(files []*Part) bool {
	if s.learned.Files == 0 && s.learned.FileBytes == 0 {
		return false
	}
	count, size := 0, 0
	for _, file := range files {
		if file.isMedia() {
			count, size = count+1, size+file.shownSize()
		}
	}
	return count > cmp.Or(s.learned.Files, count) || size > cmp.Or(s.learned.FileBytes, size)
}

// notifyOfFiles names the files that the model has never seen, if there are any.
func (l *loop) notifyOfFiles(s *setup, unseen []*Part) error {
	if len(unseen) == 0 {
		return l.reportLoss("the model no longer gets the oldest files, to save space", false)
	}
	var names []string
	for _, file := range unseen {
		names = append(names, fmt.Sprintf("%q", file.Name))
	}
	reason := fmt.Sprintf("the files of one turn may have %d MiB together", MaxFileSize>>20)
	if s.learned.Files > 0 || s.learned.FileBytes > 0 {
		reason = "it does not take so much at once"
	}
	return l.reportLoss(fmt.Sprintf("the model did not get %s, because %s; send fewer at a time", strings.Join(names, ", "), reason), true)
}

// shows reports whether a part is a file whose content the model gets.
func (s *setup) shows(part *Part) bool {
	return (part.Blob != "" || part.Data != nil || part.URL != "") && !part.isOpaque() && !s.opens(part)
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
