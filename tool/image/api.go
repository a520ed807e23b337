package image

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/defaults"
	"github.com/troupe/troupe/internal/netguard"
	"github.com/troupe/troupe/internal/openaienv"
	"github.com/troupe/troupe/internal/secret"
	"github.com/troupe/troupe/tool/internal/attached"
	"github.com/troupe/troupe/tool/internal/fetch"
)

const (
	openAIHost     = "api.openai.com"
	defaultTimeout = 5 * time.Minute
	maxReplyBytes  = 28 << 20 // the largest image, in base64
)

// An imagesAPI is a client of POST /images/generations.
type imagesAPI struct {
	client  *http.Client
	address *url.URL
	key     string
	account http.Header
	timeout time.Duration
	order   imageOrder
	access  []string
	// isDefault says that troupe chose the model.
	isDefault bool
}

// An imageOrder has no response_format, which the GPT image models refuse.
type imageOrder struct {
	Model   string `json:"model"`
	Prompt  string `json:"prompt"`
	N       int    `json:"n"`
	Size    string `json:"size,omitempty"`
	Quality string `json:"quality,omitempty"`
}

func newImagesAPI(config GeneratorConfig) (*imagesAPI, error) {
	usual := cmp.Or(strings.TrimSpace(os.Getenv("OPENAI_BASE_URL")), "https://"+openAIHost+"/v1")
	base, err := url.Parse(cmp.Or(strings.TrimSpace(config.BaseAddress), usual))
	if err != nil || !fetch.IsWeb(base) || strings.Contains(base.Host, "*") {
		return nil, errors.New("baseAddress: write it, or else OPENAI_BASE_URL, as a full address like https://api.openai.com/v1")
	}
	for _, chat := range []string{"/responses", "/chat/completions"} { // the chat model's address may name its API
		base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), chat)
	}
	api := &imagesAPI{
		address:   fetch.Below(base, "images/generations"),
		key:       strings.TrimSpace(config.APIKey),
		timeout:   cmp.Or(config.Timeout, defaultTimeout),
		order:     imageOrder{Model: cmp.Or(config.Model, defaults.Image), N: 1, Size: config.Size, Quality: config.Quality},
		isDefault: config.Model == "",
	}
	// The environment's key belongs to the environment's server.
	if api.key == "" && netguard.SameService(base.String(), usual) {
		api.key = strings.TrimSpace(os.Getenv("OPENAI_API_KEY"))
	}
	api.account = openaienv.Account(base, api.key)
	secret.Add(api.key)
	switch {
	case strings.ContainsFunc(api.key, unicode.IsControl):
		return nil, errors.New("apiKey: remove the line break or control character from it, or from OPENAI_API_KEY")
	case api.timeout < 0:
		return nil, errors.New("timeout: it cannot be negative")
	}
	api.client, err = netguard.NewClient(netguard.Config{AllowHosts: append([]string{fetch.Public(base).String()}, config.AllowHosts...)})
	if err != nil {
		return nil, fmt.Errorf("allowHosts or baseAddress: %w", err)
	}
	api.access = append([]string{"connects to " + fetch.Public(api.address).String()}, netguard.Access("downloads its images from", config.AllowHosts)...)
	return api, nil
}

// generate returns an image, and the prompt if the server rewrote it.
func (a *imagesAPI) generate(ctx context.Context, prompt string) (data []byte, revised string, err error) {
	if a.key == "" && a.address.Host == openAIHost {
		return nil, "", errors.New("there is no API key; set OPENAI_API_KEY, or apiKey in the settings of image-generator")
	}
	ctx, cancel := fetch.Within(ctx, a.timeout)
	defer cancel()
	request, err := a.request(ctx, prompt)
	if err != nil {
		return nil, "", err
	}
	var reply struct {
		Data [1]struct {
			Base64  string `json:"b64_json"`
			URL     string `json:"url"`
			Revised string `json:"revised_prompt"`
		} `json:"data"`
	}
	if err := fetch.JSON(a.client, request, a.key, maxReplyBytes, &reply); err != nil {
		if refusal, ok := errors.AsType[*fetch.StatusError](err); ok && a.isDefault && refusal.Status < 500 && strings.Contains(refusal.Said, a.order.Model) {
			err = fmt.Errorf("%w; troupe chose %s as the default, so set model in the settings of image-generator for another", err, a.order.Model)
		}
		return nil, "", err
	}
	made := reply.Data[0]
	file := troupe.Part{MediaType: "image/*"}
	switch {
	case strings.HasPrefix(made.Base64, "data:"):
		file.URL = made.Base64
	case made.Base64 != "":
		if file.Data, err = base64.StdEncoding.DecodeString(made.Base64); err != nil {
			return nil, "", errors.New("the reply's b64_json is not base64")
		}
	case made.URL != "":
		address, err := a.address.Parse(made.URL)
		if err != nil {
			return nil, "", errors.New("the reply's url is not a URL")
		}
		file.URL = address.String()
	default:
		return nil, "", errors.New("the reply holds none")
	}
	data, err = attached.Load(ctx, troupe.InvocationFrom(ctx).Turn, a.client, file, maxImageBytes)
	return data, made.Revised, err
}

func (a *imagesAPI) request(ctx context.Context, prompt string) (*http.Request, error) {
	order := a.order
	order.Prompt = prompt
	body, err := json.Marshal(order)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, a.account)
	if a.key != "" {
		request.Header.Set("Authorization", "Bearer "+a.key)
	}
	// In lower case, or net/http would take it as leave to send the order again.
	request.Header["idempotency-key"] = []string{troupe.InvocationFrom(ctx).Key}
	return request, nil
}
