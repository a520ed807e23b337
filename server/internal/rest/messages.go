package rest

import (
	"cmp"
	"io"
	"mime/multipart"
	"net/http"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/textfile"
	"github.com/troupe/troupe/server/internal/api"
	"github.com/troupe/troupe/server/internal/logs"
)

const (
	maxFileName = 255
	maxFields   = 200
)

type newMessage struct {
	Text  string       `json:"text,omitempty"`
	Files []attachment `json:"files,omitempty"`
}

type attachment struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
	// contentType is that of a form's field.
	contentType string
}

func (a attachment) part() troupe.Part {
	file := troupe.File(cmp.Or(strings.ToValidUTF8(a.Name[max(len(a.Name)-maxFileName, 0):], ""), "file"), a.Data)
	file.MediaType = textfile.WithCharset(file.MediaType, a.contentType)
	return file
}

type receipt struct {
	Seq int64 `json:"seq" jsonschema:"of the stored input; events after it are its consequences"`
}

// takesMessage makes an operation whose body is a message, as JSON or as a form.
func takesMessage(serve func(*api.Request) error) api.Operation {
	op := api.Raw[newMessage, receipt](http.StatusAccepted, serve)
	op.TakesForm = true
	return op
}

func (h conversationAPI) postMessage(r *api.Request) error {
	key, text, parts, err := readMessage(r)
	if err != nil {
		return err
	}
	seq, err := h.Conversations.Send(r, key, troupe.Event{Type: troupe.EventMessage, Message: troupe.User(text, parts...)})
	if err == nil {
		r.Out.JSON(http.StatusAccepted, api.JSON, receipt{seq})
	}
	return err
}

func (h conversationAPI) cancelTurn(r *api.Request, _ api.None) (receipt, error) {
	log, err := h.Logs.Recent(r)
	switch {
	case err != nil:
		return receipt{}, err
	case troupe.TakenOverBy(log) != "":
		return receipt{}, api.Refuse(http.StatusConflict, "staff have taken this conversation over, so no turn is running")
	case troupe.StatusOf(log) == troupe.StatusIdle:
		return receipt{logs.LastSeq(log)}, nil
	}
	seq, err := h.Conversations.Accept(r, "", false, troupe.Cancel())
	return receipt{seq}, err
}

func readMessage(r *api.Request) (key, text string, parts []troupe.Part, err error) {
	var in newMessage
	if boundary, isForm := r.FormBoundary(); isForm {
		err = readForm(r, boundary, &in)
	} else {
		err = r.Decode(&in, true)
	}
	if err != nil {
		return "", "", nil, err
	}
	for _, file := range in.Files {
		if len(file.Data) == 0 {
			return "", "", nil, api.Invalid("the file %.80q is empty", file.Name)
		}
		parts = append(parts, file.part())
	}
	key, err = r.IdempotencyKey()
	return key, in.Text, parts, err
}

// readForm keeps the files in memory, so that none is left in a temporary folder.
func readForm(r *api.Request, boundary string, in *newMessage) error {
	form := multipart.NewReader(r.Body, boundary)
	r.Data, r.Body = nil, http.NoBody
	for fields := 1; ; fields++ {
		field, err := form.NextPart()
		if err == io.EOF { //nolint:errorlint // wrapped, it means a form that was cut off
			return nil
		}
		var data []byte
		if err == nil {
			data, err = io.ReadAll(field)
		}
		switch {
		case err != nil:
			return api.Invalid("the form cannot be read: %v", err)
		case fields > maxFields:
			return api.TooLarge("the form has over %d fields, which is the limit; send fewer files in one message", maxFields)
		case field.FileName() != "":
			in.Files = append(in.Files, attachment{field.FileName(), data, field.Header.Get("Content-Type")})
		case field.FormName() == "text":
			text, err := api.Text("the field text", data, field.Header.Get("Content-Type"))
			if err != nil {
				return err
			}
			in.Text += text
		default:
			return api.Invalid(`unknown field %.80q; a form has "text", and files`, field.FormName())
		}
	}
}
