package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/troupe/troupe"
)

const (
	story       = "Tell me a long story about a lighthouse keeper."
	storyTokens = 64
)

// printPace divides troupe's tokens by the time of its whole turn, with the
// prompt cached. llama-server's own figure counts only its time for generating.
func printPace(ctx context.Context, model troupe.Model, plain *plainServer, rounds int) error {
	fmt.Println("| Tokens a second | troupe | `llama-server` | Ratio |\n|---|---|---|---|")
	for i, label := range []string{"No tools", "With a tool's grammar"} {
		writer := assistant(model, storyTokens, i == 1)
		writer.Settings.Extra = json.RawMessage(`{"ignore_eos":true}`)
		runner := troupe.NewRunner(writer)
		var ours, theirs, ratios []float64
		for round := range rounds + 1 {
			began := time.Now()
			replies, err := send(ctx, runner, strconv.Itoa(round), story)
			if err != nil {
				return err
			}
			pace := float64(replies[0].Output) / time.Since(began).Seconds()
			own, err := ownPace(ctx, plain, replies[0])
			if err != nil {
				return err
			}
			if round > 0 { // the first fills the cache
				ours, theirs, ratios = append(ours, pace), append(theirs, own), append(ratios, pace/own)
			}
		}
		fmt.Printf("| %s | %.1f | %.1f | %.2f (%.2f–%.2f) |\n", label, median(ours), median(theirs), median(ratios), slices.Min(ratios), slices.Max(ratios))
	}
	return nil
}

// ownPace asks for as many tokens, after a prompt as long, without streaming.
func ownPace(ctx context.Context, server *plainServer, like troupe.Usage) (float64, error) {
	const anyToken = 1000
	body, err := json.Marshal(map[string]any{
		"prompt": slices.Repeat([]int{anyToken}, like.Input), "n_predict": like.Output, "temperature": 0, "ignore_eos": true,
	})
	if err != nil {
		return 0, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://localhost/completion", bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	response, err := server.client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("llama-server answered %s", response.Status)
	}
	var reply struct {
		Timings struct {
			Pace float64 `json:"predicted_per_second"`
		}
	}
	err = json.NewDecoder(response.Body).Decode(&reply)
	return reply.Timings.Pace, err
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
