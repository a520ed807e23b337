package answer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe/model/internal/rawjson"
)

const maxSources = 200

// sources are what a reply cites, in the order of their first mention.
type sources []source

type source struct{ title, address string }

// Cite takes citations in any API's JSON: a list of addresses, or objects with an
// address or a title at any depth. They end the reply as a part that is text.
func (w *Writer) Cite(raw []byte) {
	if len(raw) > len("[]") {
		var s rawjson.Scanner
		s.Reset(raw)
		w.decodeSources(&s, true)
	}
}

func (w *Writer) decodeSources(s *rawjson.Scanner, outermost bool) {
	var found source
	switch s.Peek() {
	case '[':
		for list := s.Array(); s.Next(&list); {
			w.decodeSources(s, outermost)
		}
	case '{':
		for members := s.Object(); s.Next(&members); {
			switch string(members.Key) {
			case "url", "uri", "link":
				found.address = string(s.Text())
			case "title", "document_title", "filename":
				found.title = cmp.Or(string(s.Text()), found.title)
			default:
				w.decodeSources(s, false)
			}
		}
	default:
		if text := s.Text(); outermost {
			found.address = string(text)
		}
	}
	at := slices.IndexFunc(w.sources, func(known source) bool {
		return known.address == found.address && (found.address != "" || known.title == found.title)
	})
	switch {
	case found == source{}:
	case at >= 0:
		w.sources[at].title = cmp.Or(w.sources[at].title, found.title)
	case len(w.sources) == maxSources:
		w.Lose(ManySources)
	default:
		w.sources = append(w.sources, found)
	}
}

// markdown numbers the sources, since an answer may refer to them as [1].
func (list sources) markdown() string {
	if len(list) == 0 {
		return ""
	}
	lines := []string{"Sources:"}
	for i, s := range list {
		// A title comes from a stranger's page, and must not become a link or an image.
		title := strings.NewReplacer("[", "(", "]", ")", "<", "(", ">", ")").Replace(s.title)
		address := strings.NewReplacer("[", "%5B", "]", "%5D", "<", "%3C", " ", "%20").Replace(s.address)
		lines = append(lines, fmt.Sprintf("%d. %s", i+1, strings.Join(strings.Fields(title+" "+address), " ")))
	}
	return strings.Join(lines, "\n")
}
