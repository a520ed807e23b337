package rest

import (
	"bytes"
	"cmp"
	"errors"
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/api"
)

// getFile shows only pictures in the browser. Anything else could be a page with a script.
func (h conversationAPI) getFile(r *api.Request) error {
	source := h.Logs.NewPager(r, 0)
	defer source.Release()
	data, err := source.File(r.PathValue("blob"), r.Conversation.Size)
	if errors.Is(err, troupe.ErrNotFound) {
		return api.Refuse(http.StatusNotFound, "this conversation has no such file")
	} else if err != nil {
		return err
	}
	mediaType := http.DetectContentType(data)
	if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType) {
		mediaType = "application/octet-stream"
		download(r, cmp.Or(r.URL.Query().Get("name"), "file"))
	}
	r.Out.Header().Set("Content-Type", mediaType)
	http.ServeContent(r.Out, r.Request, "", time.Time{}, bytes.NewReader(data))
	return nil
}

func download(r *api.Request, name string) {
	r.Out.Header().Set("Content-Disposition", cmp.Or(mime.FormatMediaType("attachment", map[string]string{"filename": name}), "attachment"))
}

// wantsFormat reads ?format, whose default is json.
func wantsFormat(r *api.Request, other string) (isOther bool, err error) {
	format := strings.ToLower(r.URL.Query().Get("format"))
	if format != "" && format != "json" && format != other {
		return false, api.Invalid("format must be json or %s, not %.40q", other, format)
	}
	return format == other, nil
}
