package troupe

import (
	"encoding/json"
	"mime"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/photo"
)

// A Role says who speaks in a [Message].
type Role string

// The roles. There is no system role: see [Request.Instruction].
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// A Message is one entry of a history: what a user or an assistant said, or
// what a tool returned. Its content is Text followed by Parts.
type Message struct {
	Role Role `json:"role,omitempty"`
	// Agent names the agent that wrote the message.
	Agent string `json:"agent,omitempty"`
	// CallID and Name say which call, of which tool, a result belongs to.
	CallID string `json:"call_id,omitempty"`
	Name   string `json:"name,omitempty"`

	Text      string `json:"text,omitempty"`
	Parts     []Part `json:"parts,omitempty"`
	Reasoning string `json:"reasoning,omitempty"`
	Calls     []Call `json:"calls,omitempty"`
	// Native is what the provider that wrote the message needs to see again.
	Native *Native `json:"native,omitempty"`

	// Error marks the result of a call that failed or did not run.
	Error bool `json:"error,omitempty"`
	// Ephemeral marks the note that may end a request. It is never stored and
	// the next request will not repeat it, so it is not worth caching.
	Ephemeral bool `json:"-"`
}

// User returns a user's message.
func User(text string, parts ...Part) Message {
	return Message{Role: RoleUser, Text: text, Parts: parts}
}

// A Part is an image, another file, or (if MediaType is empty) text between files.
type Part struct {
	Text      string `json:"text,omitempty"`
	MediaType string `json:"media_type,omitempty"`
	Name      string `json:"name,omitempty"`
	// URL locates a file that the provider fetches itself.
	URL string `json:"url,omitempty"`
	// Data is the file's content. The runner moves it to the store and sets Blob
	// and Size, so stored events lack it. In a [Request] it is there again, unless
	// the file is one that no model reads, such as an archive: see [Turn.Open].
	Data []byte `json:"data,omitempty"`
	Blob string `json:"blob,omitempty"`
	Size int    `json:"size,omitempty"`
	// Scaled is the blob of a large photo's smaller, upright copy, and ScaledSize is
	// its size. A [Request] has that copy as Data.
	Scaled     string `json:"scaled,omitempty"`
	ScaledSize int    `json:"scaled_size,omitempty"`
	// UnseenPages counts the pages of a TIFF file after the first, which that copy lacks.
	UnseenPages int `json:"unseen_pages,omitempty"`
	// Menu has the buttons that a text part lists. See [Menu.Part].
	Menu *Menu `json:"menu,omitempty"`
}

// File returns a part that holds a file. Its media type comes from the content
// where that is unmistakable, else from the name.
func File(name string, data []byte) Part {
	kind := http.DetectContentType(data)
	if (kind == "image/bmp" || kind == "image/gif") && !slices.Contains(data[:min(len(data), 4096)], 0) {
		kind = "text/plain" // a text may start as these do, with "BM" or "GIF89a"
	}
	if photo.IsTIFF(data) {
		kind = "image/tiff"
	}
	if !strings.HasPrefix(kind, "image/") && kind != "application/pdf" {
		byName := mime.TypeByExtension(filepath.Ext(name))
		// Some systems take ".ts" for a video.
		misnamed := strings.HasPrefix(kind, "text/") && (strings.HasPrefix(byName, "video/") || strings.HasPrefix(byName, "audio/"))
		if byName != "" && !misnamed {
			kind = byName
		}
	}
	kind, _, _ = strings.Cut(kind, ";")
	return Part{MediaType: kind, Name: filepath.Base(name), Data: data}
}

// FileText is what a person would read in a file.
type FileText struct {
	// Text is plain text or Markdown. A form feed ("\f") ends each page, slide or sheet but the last.
	Text string
	// Notes tell the sender what was left out or guessed. Each is a clause without the
	// file's name, such as "its 3 pictures were not read".
	Notes []string
}

// IsImage reports whether the part is a picture that a vision model could look at.
func (p Part) IsImage() bool {
	return strings.HasPrefix(p.MediaType, "image/") && p.MediaType != "image/svg+xml"
}

// A Call is a model's request to run a tool.
type Call struct {
	// ID is unique in its conversation once the call is stored.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments are as the model wrote them in a [Reply]. In a stored call they
	// are mended and checked, or a JSON string if they could not be read. In a
	// [Request] they are always an object.
	Arguments json.RawMessage `json:"arguments"`
	// Bound gives the state key of each argument that was filled in from state, by
	// its path, such as "order.customer_id". See [Tool.Bind].
	Bound map[string]string `json:"bound,omitempty"`
	// Problem says why the call cannot run. The model gets it as the result.
	Problem string `json:"problem,omitempty"`
}

// Native is a provider's own record of a reply, such as signed reasoning.
// It is stored with the message, and other providers ignore it.
type Native struct {
	Provider string          `json:"provider"`
	Model    string          `json:"model,omitempty"`
	Data     json.RawMessage `json:"data"`
}
