package image

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/netguard"
	"github.com/troupe/troupe/internal/photo"
	"github.com/troupe/troupe/tool/internal/attached"
	"github.com/troupe/troupe/tool/internal/fetch"
)

const (
	maxImages       = 10
	maxTotalBytes   = 32 << 20
	lookInstruction = "You look at images for someone who cannot see them. Answer from what they show, and say so when they do not show it."
)

// ReaderConfig holds the settings of [NewReader].
type ReaderConfig struct {
	// Model looks at the images. It is required.
	Model troupe.Model
	// AllowHosts may be reached for an image even if private. Each is a name or
	// address (any port), HOST:PORT, *.DOMAIN or a CIDR network.
	AllowHosts []string
}

// NewReader returns the utility "image-reader". An error starts with the setting that is wrong.
//
// The agent's own model is told an image's name in place of its content, and calls
// read_image{user_request, image_urls?}. The vision model gets the request, the
// images at those URLs, and the conversation's latest images, or only those that
// image_urls names. URLs are downloaded here, and cannot reach private addresses.
func NewReader(config ReaderConfig) (*troupe.Utility, error) {
	if config.Model == nil {
		return nil, errors.New("model: name a model that can see images")
	}
	client, err := netguard.NewClient(netguard.Config{AllowHosts: config.AllowHosts})
	if err != nil {
		return nil, fmt.Errorf("allowHosts: %w", err)
	}
	r := &reader{config.Model, client, attached.Kind{Noun: "image", Tool: "read_image", Is: troupe.Part.IsImage}}
	tool := troupe.Func(r.images.Tool, "Answer a question about the conversation's images, or images on the web.", r.read)
	tool.ReadOnly, tool.Indication = true, "Looking at the image"
	return &troupe.Utility{
		Name:            "image-reader",
		Description:     "Looks at images with a vision model.",
		Access:          netguard.Access("downloads images from", config.AllowHosts),
		Prompt:          troupe.Text("You cannot see images yourself. To learn what one shows, call read_image with a full question."),
		Tools:           []*troupe.Tool{tool},
		Opens:           r.images.Is,
		ModelMiddleware: []troupe.ModelMiddleware{r.images.Mention},
	}, nil
}

type question struct {
	Request string   `json:"user_request" jsonschema:"what to find out about the images"`
	URLs    []string `json:"image_urls,omitempty" jsonschema:"URLs, or names of attached images; by default the attached images"`
}

type reader struct {
	model  troupe.Model
	client *http.Client
	images attached.Kind
}

func (r *reader) read(ctx context.Context, in question) (string, error) {
	turn := troupe.InvocationFrom(ctx).Turn
	asked, implied, err := r.choose(r.images.In(turn), in.URLs)
	if err != nil {
		return "", err
	}
	shown := album{turn: turn, client: r.client}
	for _, file := range asked {
		if err := shown.add(ctx, file); err != nil {
			return "", err
		}
	}
	// An image that nobody asked for by name must not spoil the question.
	var skipped []error
	for i, file := range slices.Backward(implied) {
		if len(shown.pictures)+len(skipped) == maxImages {
			skipped = append(skipped, fmt.Errorf("%s: only the latest are looked at, unless image_urls names them", attached.Names(implied[:i+1])))
			break
		}
		if err := shown.add(ctx, file); err != nil {
			skipped = append(skipped, err)
		}
	}
	if len(shown.pictures) == 0 {
		return "", cmp.Or(errors.Join(skipped...), r.images.None())
	}
	attachments := shown.pictures[len(asked):]
	slices.Reverse(attachments)
	request := cmp.Or(strings.TrimSpace(in.Request), "Describe what you see.")
	answer, err := attached.Look(ctx, r.model, lookInstruction, request, slices.Concat(attachments, shown.pictures[:len(asked)])...)
	if err != nil {
		return "", err
	}
	for _, reason := range skipped {
		answer += fmt.Sprintf("\n[Left out %v.]", reason)
	}
	return answer, nil
}

// choose returns the images that sources ask for and, if those name no attachment, the attachments.
func (r *reader) choose(files []troupe.Part, sources []string) (asked, implied []troupe.Part, err error) {
	if len(sources) > maxImages {
		return nil, nil, fmt.Errorf("image_urls has %d entries; the limit is %d", len(sources), maxImages)
	}
	implied = files
	for _, source := range sources {
		source = strings.TrimSpace(source)
		file := troupe.Part{Name: fetch.Line(source, 100), URL: source, MediaType: "image/png, image/jpeg, image/webp, image/gif"}
		switch scheme, _, _ := strings.Cut(strings.ToLower(source), ":"); {
		case source == "":
			continue
		case scheme != "http" && scheme != "https" && scheme != "data":
			if file, err = r.images.Find(files, source); err != nil {
				return nil, nil, fmt.Errorf("%w. A URL starts with https:// or http://", err)
			}
			implied = nil
		}
		asked = append(asked, file)
	}
	return asked, implied, nil
}

// An album is the images of one question.
type album struct {
	turn     *troupe.Turn
	client   *http.Client
	pictures []troupe.Part
	bytes    int
}

func (a *album) add(ctx context.Context, file troupe.Part) (err error) {
	picture := troupe.Part{Name: file.Name}
	file.Blob = cmp.Or(file.Scaled, file.Blob)
	if picture.Data, err = attached.Load(ctx, a.turn, a.client, file, maxImageBytes); err == nil {
		picture.MediaType, err = identify(picture.Data)
	}
	if err == nil && file.Blob == "" { // a stored picture was scaled on its way into the store
		var scaled []byte
		if scaled, err = photo.Scale(ctx, picture.Data); scaled != nil {
			picture.Data, picture.MediaType = scaled, http.DetectContentType(scaled)
		}
	}
	if err == nil && a.bytes+len(picture.Data) > maxTotalBytes {
		err = fmt.Errorf("the images of one question may have %d MiB together", maxTotalBytes>>20)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	a.pictures, a.bytes = append(a.pictures, picture), a.bytes+len(picture.Data)
	return nil
}
