package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/troupe/troupe"
)

// EventOffer comes just before a message, with what its client adds to that turn. It is
// in the log so that any node can run the turn, at any time.
const EventOffer troupe.EventType = "offer"

const maxTools = 128

var legalName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w-]{1,64}$`) })

type offer struct {
	Instruction string     `json:"instruction,omitempty"`
	Trusted     bool       `json:"trusted,omitempty"`
	Tools       []function `json:"tools,omitempty"`
	// Forced is a tool's name, or "*" for any.
	Forced      string   `json:"forced,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
	TopP        *float64 `json:"top_p,omitempty"`
	MaxTokens   int      `json:"max_tokens,omitempty"`
	Stop        []string `json:"stop,omitempty"`
	Reasoning   string   `json:"reasoning_effort,omitempty"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
}

func (f *function) tool() (tool *troupe.Tool, err error) {
	tool = &troupe.Tool{Name: f.Name, Description: f.Description}
	if len(f.Parameters) > 0 && string(f.Parameters) != "null" {
		tool.Parameters, err = troupe.ParseSchema(f.Parameters)
		tool.Parameters = tool.Parameters.Foreign()
	}
	return tool, err
}

// offer returns the event, or nothing if the request adds nothing.
func (r *Request) offer(system string) ([]troupe.Input, error) {
	o := offer{
		Instruction: system, Trusted: r.Trusted && system != "",
		Temperature: r.Temperature, TopP: r.TopP, MaxTokens: max(cmp.Or(r.MaxCompletionTokens, r.MaxTokens), 0), Stop: r.Stop,
		Reasoning: r.ReasoningEffort,
	}
	if len(r.Tools) > maxTools {
		return nil, invalid("tools has %d items; the limit is %d", len(r.Tools), maxTools)
	}
	for i, tool := range r.Tools {
		if !legalName().MatchString(tool.Function.Name) {
			return nil, invalid("tools[%d] must be a function whose name is 1 to 64 letters, digits, _ or -", i)
		}
		if _, err := tool.Function.tool(); err != nil {
			return nil, invalid("tools[%d].function.parameters: %v", i, err)
		}
		o.Tools = append(o.Tools, tool.Function)
	}
	switch r.ToolChoice.Mode {
	case "", "auto":
	case "none":
		o.Tools = nil
	case "required", "any":
		o.Forced = "*"
	case "function":
		if o.Forced = r.ToolChoice.Function.Name; !r.Offers(o.Forced) {
			return nil, invalid("tool_choice names %.80q, which is not among tools", o.Forced)
		}
	default:
		return nil, invalid("tool_choice must be auto, none, required or a function, not %.40q; send only the tools that may be called", r.ToolChoice.Mode)
	}
	data, err := json.Marshal(o)
	if err != nil || string(data) == "{}" {
		return nil, err
	}
	return []troupe.Input{troupe.Event{Type: EventOffer, Data: data}}, nil
}

// Offers reports whether a tool is the client's own.
func (r *Request) Offers(name string) bool {
	for _, tool := range r.Tools {
		if tool.Function.Name == name {
			return true
		}
	}
	return false
}

// LendTo returns the entry agent's turn with what a client has offered for it.
func LendTo(turn *troupe.Turn) *troupe.Turn {
	for _, seq := range slices.Backward(Taken(turn)) {
		var o offer
		// Even if a checkpoint begins with the message, it keeps the last offer before that.
		if e := eventAt(turn.Recent(), seq-1); e != nil && e.Type == EventOffer && json.Unmarshal(e.Data, &o) == nil {
			return turn.Lend(o.utility())
		}
	}
	return turn
}

// Taken returns the seqs of the messages that the entry agent's turn answers.
func Taken(turn *troupe.Turn) []int64 { return eventAt(turn.Recent(), turn.Since()).Takes }

func eventAt(log []troupe.Event, seq int64) *troupe.Event {
	if i := sort.Search(len(log), func(i int) bool { return log[i].Seq >= seq }); i < len(log) && log[i].Seq == seq {
		return &log[i]
	}
	return nil
}

func (o *offer) utility() *troupe.Utility {
	utility := &troupe.Utility{Name: "(client)", ModelMiddleware: []troupe.ModelMiddleware{func(next troupe.Model) troupe.Model {
		return troupe.ModelFunc(func(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
			return next.Generate(ctx, o.apply(*request))
		})
	}}}
	for i := range o.Tools {
		if tool, err := o.Tools[i].tool(); err == nil {
			utility.Tools = append(utility.Tools, tool)
		}
	}
	return utility
}

// apply sets only what the agent's author has left open.
func (o *offer) apply(request troupe.Request) *troupe.Request {
	if request.Summary || request.Turn != nil && inBranch(request.Turn.Path()) {
		return &request
	}
	request.Temperature, request.TopP = cmp.Or(request.Temperature, o.Temperature), cmp.Or(request.TopP, o.TopP)
	request.Reasoning = cmp.Or(request.Reasoning, o.Reasoning)
	if o.MaxTokens > 0 {
		request.MaxTokens = min(cmp.Or(request.MaxTokens, o.MaxTokens), o.MaxTokens)
	}
	if len(request.Stop) == 0 {
		request.Stop = o.Stop
	}
	switch {
	case o.Instruction == "":
	case o.Trusted:
		request.Instruction = append(slices.Clip(request.Instruction), troupe.Section{Source: "client", Text: o.Instruction})
	default: // a user's words get no more weight for being called a system message
		request.Messages = slices.Clone(request.Messages)
		request.Messages[0].Text = o.Instruction + "\n\n" + request.Messages[0].Text
	}
	if o.Forced != "" && len(request.Tools) > 0 && request.ToolChoice == (troupe.ToolChoice{}) && !hasSpoken(request.Turn) {
		request.ToolChoice = troupe.ToolChoice{Required: true, Name: strings.TrimPrefix(o.Forced, "*")}
	}
	return &request
}

func hasSpoken(turn *troupe.Turn) bool {
	if turn != nil {
		for event := range turn.Own() {
			if event.Type == troupe.EventMessage {
				return true
			}
		}
	}
	return false
}

func inBranch(path string) bool { return strings.Contains(path, "#") }
