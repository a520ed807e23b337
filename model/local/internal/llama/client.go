package llama

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"math"
	"net/http"
	"net/url"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/model/internal/rawjson"
	"github.com/troupe/troupe/model/internal/wire"
)

// A Client has a [Server] write plain text. Unlike the server's Chat Completions
// API, this shows the prompt, keeps the tokens that are asked for, and parses nothing.
type Client struct {
	server               *Server
	model                string
	template, completion *wire.Client
	tokenize, embeddings *wire.Client
}

// Connect returns a client that names model in its errors and usage.
func (s *Server) Connect(model string, idleTimeout time.Duration) *Client {
	at := func(path string) *wire.Client {
		address, _ := url.Parse(s.URL + path) // a constant
		return wire.NewClient(wire.Config{
			Model: model, URL: address, HTTP: s.Client, IdleTimeout: idleTimeout,
			Header:     http.Header{"Authorization": {"Bearer " + s.Key}, "Content-Type": {"application/json"}},
			KeySetting: "the llama-server program", URLSetting: "the llama-server program",
		})
	}
	return &Client{server: s, model: model, template: at("/apply-template"), completion: at("/completion"), tokenize: at("/tokenize"), embeddings: at("/v1/embeddings")}
}

func post(ctx context.Context, client *wire.Client, request jsonx.Value) (*wire.Stream, error) {
	body := wire.NewBody()
	body.Bytes = request.Append(body.Bytes)
	return client.Post(ctx, body)
}

// Prompt returns what the model's chat template makes of a Chat Completions request.
func (c *Client) Prompt(ctx context.Context, chat jsonx.Value) (string, error) {
	stream, err := post(ctx, c.template, chat)
	if err != nil {
		return "", err
	}
	defer stream.Close()
	document, err := stream.Document()
	if err != nil {
		return "", err
	}
	var rendered struct{ Prompt string }
	if json.Unmarshal(document, &rendered) != nil || rendered.Prompt == "" {
		return "", c.template.NotAReply(document)
	}
	return rendered.Prompt, nil
}

// Sampling returns the start of a request for [Client.Complete]: the settings, and the
// control tokens to keep in the text. The settings' Extra replaces any of them.
func (c *Client) Sampling(s *troupe.Settings, preserved []string) (jsonx.Value, error) {
	if err := c.completion.CheckSettings(s); err != nil {
		return jsonx.Value{}, err
	}
	w := rawjson.Writer{Out: []byte("{")}
	w.Float("temperature", s.Temperature)
	w.Float("top_p", s.TopP)
	if s.MaxTokens > 0 {
		w.Int("max_tokens", s.MaxTokens)
	}
	w.Texts("stop", s.Stop)
	w.Texts("preserved_tokens", preserved)
	w.Raw("}")
	w.Override(wire.Extra(s))
	return jsonx.Parse(w.Out)
}

// Complete streams the text for a request to /completion, which must ask for a stream.
func (c *Client) Complete(ctx context.Context, request jsonx.Value) iter.Seq2[troupe.Chunk, error] {
	return func(yield func(troupe.Chunk, error) bool) {
		if err := c.stream(ctx, request, func(p piece) bool { return yield(c.chunk(p), nil) }); err != nil {
			yield(troupe.Chunk{}, err)
		}
	}
}

// Tokens are those that a model might write next, the likeliest first.
type Tokens []struct {
	Text    string `json:"token"`
	Logprob float64
}

// Probability adds up the tokens whose text passes a test.
func (t Tokens) Probability(test func(text string) bool) (sum float64) {
	for _, token := range t {
		if test(token.Text) {
			sum += math.Exp(token.Logprob)
		}
	}
	return sum
}

// FirstTokens returns how the reply to a request for [Client.Complete] might start. The
// server keeps the prompt, so the reply itself then costs no more than it would have.
func (c *Client) FirstTokens(ctx context.Context, request jsonx.Value) (tokens Tokens, err error) {
	const likeliest = 12
	request.Delete("grammar")
	request.Set("n_predict", jsonx.NewInt(1))
	request.Set("n_probs", jsonx.NewInt(likeliest))
	err = c.stream(ctx, request, func(p piece) bool {
		if len(p.Probabilities) > 0 {
			tokens = p.Probabilities[0].Top
		}
		return true
	})
	return tokens, err
}

// A piece is one event of a reply.
type piece struct {
	Content  string
	Stop     bool
	StopType string `json:"stop_type"`
	Input    int    `json:"tokens_evaluated"`
	Output   int    `json:"tokens_predicted"`
	Timings  struct {
		Cached int `json:"cache_n"`
	}
	Probabilities []struct {
		Top Tokens `json:"top_logprobs"`
	} `json:"completion_probabilities"`
	Reading reading `json:"prompt_progress"`
	Error   json.RawMessage
}

func (c *Client) stream(ctx context.Context, request jsonx.Value, take func(piece) bool) error {
	c.server.prefixes.busy.RLock()
	defer c.server.prefixes.busy.RUnlock()
	status := c.server.status
	if status != nil {
		request.Set("return_progress", jsonx.NewBool(true))
		defer status.replied.Store(true)
		defer status.show("")
	}
	stream, err := post(ctx, c.completion, request)
	if err != nil {
		return err
	}
	defer stream.Close()
	for {
		p, err := c.next(stream)
		if status.show(p.Reading.String()); p.Reading.Total > 0 && p.Content == "" && !p.Stop {
			continue
		}
		if err != nil || !take(p) || p.Stop {
			return err
		}
	}
}

func (c *Client) next(stream *wire.Stream) (p piece, err error) {
	event, err := stream.Next()
	if errors.Is(err, io.EOF) {
		err = c.completion.Temporary(io.ErrUnexpectedEOF, "the reply broke off", "try again")
	}
	if err != nil {
		return piece{}, err
	}
	if err := json.Unmarshal(event.Data, &p); err != nil {
		return piece{}, c.completion.Temporary(err, "the reply broke off", "try again")
	}
	if p.Error != nil {
		return piece{}, c.completion.StreamError(event.Data)
	}
	return p, nil
}

func (c *Client) chunk(p piece) troupe.Chunk {
	chunk := troupe.Chunk{Text: p.Content}
	if p.Stop {
		chunk.Usage = &troupe.Usage{Model: c.model, Input: p.Input, Output: p.Output, CacheRead: p.Timings.Cached}
		if chunk.Finish = troupe.FinishStop; p.StopType == "limit" {
			chunk.Finish = troupe.FinishLength
		}
	}
	return chunk
}
