package image

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/tool/internal/attached"
	"github.com/troupe/troupe/tool/internal/fetch"
)

const (
	generateTool   = "generate_image"
	maxDescription = 32_000 // characters, as in OpenAI's API
	maxNameWords   = 5
)

// GeneratorConfig holds the settings of [NewGenerator]. With the zero value it
// uses OpenAI, with the key in OPENAI_API_KEY.
type GeneratorConfig struct {
	// Model is the server's name for the image model. Empty means a current one of OpenAI's.
	Model string
	// BaseAddress is what comes before /images/generations. It may be private.
	// Empty means OPENAI_BASE_URL, or else OpenAI's.
	BaseAddress string
	// APIKey is sent as a bearer token. Empty means OPENAI_API_KEY, unless
	// BaseAddress names some other server.
	APIKey string
	// Size, such as "1024x1024", and Quality, such as "low", are sent if they are set.
	Size, Quality string
	// AllowHosts may be reached even if private, when the server answers with an image's URL.
	AllowHosts []string
	// Timeout limits the making of one image. Zero means five minutes.
	Timeout time.Duration
}

// NewGenerator returns the utility "image-generator", for OpenAI's Images API or a
// server that imitates it. An error starts with the setting that is wrong.
//
// The result of generate_image{image_description} has the image as a part, of which
// the agent's own model is told only the name. A call is never sent twice.
func NewGenerator(config GeneratorConfig) (*troupe.Utility, error) {
	api, err := newImagesAPI(config)
	if err != nil {
		return nil, err
	}
	type order struct {
		Description string `json:"image_description" jsonschema:"what the image should show, in full"`
	}
	tool := troupe.Func(generateTool, "Make an image from a description, and give it to the user.",
		func(ctx context.Context, in order) (troupe.Result, error) {
			return generate(ctx, api, strings.TrimSpace(in.Description))
		})
	tool.Parallel, tool.Indication = true, "Making the image"
	tool.Timeout = -1 // the client has its own limit
	return &troupe.Utility{
		Name:            "image-generator",
		Description:     "Makes images from descriptions.",
		Access:          api.access,
		Prompt:          troupe.Text("To make a picture, call generate_image. The user gets the image, so never write a link to it."),
		Tools:           []*troupe.Tool{tool},
		ModelMiddleware: []troupe.ModelMiddleware{hideGenerated},
	}, nil
}

func generate(ctx context.Context, api *imagesAPI, description string) (troupe.Result, error) {
	if description == "" {
		return troupe.Result{}, errors.New("image_description is empty; say what the image should show")
	}
	if utf8.RuneCountInString(description) > maxDescription {
		return troupe.Result{}, fmt.Errorf("image_description is longer than the limit of %d characters", maxDescription)
	}
	data, revised, err := api.generate(ctx, description)
	if err != nil {
		return troupe.Result{}, fmt.Errorf("no image from %s: %w", api.address.Host, err)
	}
	mediaType, err := identify(data)
	if err != nil {
		return troupe.Result{}, fmt.Errorf("the file from %s is of no use: %w", api.address.Host, err)
	}
	name := fileName(description, mediaType, data)
	text := fmt.Sprintf("The image %s is ready.", name)
	if revised != "" {
		text += " It was made from this description: " + fetch.Line(revised, 2000)
	}
	return troupe.Result{Text: text, Parts: []troupe.Part{{Name: name, MediaType: mediaType, Data: data}}}, nil
}

// fileName is safe on any disk, and differs for different images.
func fileName(description, mediaType string, data []byte) string {
	words := strings.FieldsFunc(strings.ToLower(description), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	title := cmp.Or(strings.Join(words[:min(len(words), maxNameWords)], "-"), "image")
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%.24s-%x.%s", title, sum[:4], strings.TrimPrefix(mediaType, "image/"))
}

// hideGenerated spares the agent's model the images that it ordered, which it may not be able to take.
func hideGenerated(next troupe.Model) troupe.Model {
	return troupe.ModelFunc(func(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
		return next.Generate(ctx, attached.Replace(request, func(message *troupe.Message, part troupe.Part) string {
			// BotSharp's agents know the tool by a longer name.
			if part.IsImage() && strings.HasSuffix(message.Name, generateTool) {
				return fmt.Sprintf("[The user was given the image %q.]", part.Name)
			}
			return ""
		}))
	})
}
