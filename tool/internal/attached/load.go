package attached

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/tool/internal/fetch"
)

const downloadTimeout = 30 * time.Second

// Load returns a file's content, of at most limit bytes. A file that is only an
// address is downloaded with client, so that no model's server fetches it unguarded.
func Load(ctx context.Context, turn *troupe.Turn, client *http.Client, file troupe.Part, limit int) (data []byte, err error) {
	cut := false
	switch {
	case file.Data != nil || file.Blob != "" || file.URL == "":
		data, err = turn.Open(ctx, file)
	case strings.HasPrefix(file.URL, "data:"):
		_, encoded, found := strings.Cut(file.URL, ";base64,")
		if data, err = base64.StdEncoding.DecodeString(encoded); err != nil || !found {
			err = errors.New("its data URL is not base64")
		}
	default:
		ctx, cancel := fetch.Within(ctx, downloadTimeout)
		defer cancel()
		var download *fetch.File
		if download, err = fetch.Get(ctx, client, file.URL, file.MediaType+", */*;q=0.1", limit); err == nil {
			data, cut = download.Data, download.Cut
		}
	}
	if cut || len(data) > limit {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)
	}
	return data, err
}
