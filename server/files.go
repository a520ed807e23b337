package server

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/troupe/troupe"
)

const (
	formType    = "multipart/form-data"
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
}

func (a attachment) part() troupe.Part {
	return troupe.File(cmp.Or(strings.ToValidUTF8(a.Name[max(len(a.Name)-maxFileName, 0):], ""), "file"), a.Data)
}

func readMessage(r *request) (key, text string, parts []troupe.Part, err error) {
	var in newMessage
	if boundary, isForm := r.formBoundary(); isForm {
		err = readForm(r, boundary, &in)
	} else {
		err = r.decode(&in, true)
	}
	if err != nil {
		return "", "", nil, err
	}
	for _, file := range in.Files {
		if len(file.Data) == 0 {
			return "", "", nil, invalid("the file %.80q is empty", file.Name)
		}
		parts = append(parts, file.part())
	}
	key, err = r.idempotencyKey()
	return key, in.Text, parts, err
}

func (r *request) formBoundary() (boundary string, isForm bool) {
	mediaType, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	return parameters["boundary"], mediaType == formType
}

// readForm keeps the files in memory, so that none is left in a temporary folder.
func readForm(r *request, boundary string, in *newMessage) error {
	form := multipart.NewReader(r.Body, boundary)
	r.body, r.Body = nil, http.NoBody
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
			return invalid("the form cannot be read: %v", err)
		case fields > maxFields:
			return tooLarge("the form has over %d fields, which is the limit; send fewer files in one message", maxFields)
		case field.FileName() != "":
			in.Files = append(in.Files, attachment{field.FileName(), data})
		case field.FormName() == "text":
			in.Text += string(data)
		default:
			return invalid(`unknown field %.80q; a form has "text", and files`, field.FormName())
		}
	}
}

// getFile shows only pictures in the browser. Anything else could be a page with a script.
func (s *Server) getFile(r *request) error {
	source := s.newPager(r, 0)
	defer source.release()
	data, err := source.file(r.PathValue("blob"), r.conversation.Size)
	if errors.Is(err, troupe.ErrNotFound) {
		return refuse(http.StatusNotFound, "this conversation has no such file")
	} else if err != nil {
		return err
	}
	mediaType := http.DetectContentType(data)
	if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType) {
		mediaType = "application/octet-stream"
		download(r, cmp.Or(r.URL.Query().Get("name"), "file"))
	}
	r.out.Header().Set("Content-Type", mediaType)
	http.ServeContent(r.out, r.Request, "", time.Time{}, bytes.NewReader(data))
	return nil
}

func download(r *request, name string) {
	r.out.Header().Set("Content-Disposition", cmp.Or(mime.FormatMediaType("attachment", map[string]string{"filename": name}), "attachment"))
}

// format reads ?format, whose default is json.
func (r *request) format(other string) (isOther bool, err error) {
	format := strings.ToLower(r.URL.Query().Get("format"))
	if format != "" && format != "json" && format != other {
		return false, invalid("format must be json or %s, not %.40q", other, format)
	}
	return format == other, nil
}
