// Package conformance is the one suite that every model behind an HTTP API passes.
//
//	conformance.Run(t, conformance.Provider{Wire: conformance.Gemini{}, New: newModel})
//
// A provider joins with a [Wire], which plays the service's side of its format,
// and a line in this package's test, which also moves a conversation between
// every two providers. A provider's own tests script the same strict server:
//
//	server := conformance.Serve(t, conformance.Anthropic{}, conformance.Reply{Text: "Hi."})
//
// The servers are built from the makers' documents and SDKs, not from recordings.
package conformance

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/troupe/troupe"
)

// Key is the only API key that a [Server] accepts.
const Key = "sk-conformance-0123456789"

// A Provider is a model and the format that it speaks.
type Provider struct {
	Wire Wire
	// New returns a new model that posts to the server at url, with key.
	New func(url, key string, idleTimeout time.Duration) troupe.Model
}

// A Wire is a service's side of its format.
type Wire interface {
	Traits() Traits
	// Read decodes a request, and rejects what is wrong in this format. The
	// [Server] applies the rules that all services share.
	Read(r *http.Request, body []byte) (*Request, error)
	// Events returns a reply as server-sent events, with text and arguments in pieces.
	Events(reply Reply) []string
	// Refuse words a refusal. It may set headers.
	Refuse(refusal Refusal, header http.Header) (status int, body string)
	// Failure returns the event that reports an overload inside a stream.
	Failure() string
}

// Traits say what a service has, so that the suite asks for no more.
type Traits struct {
	// Signs is set if reasoning is signed or encrypted, and must come back.
	Signs bool
	// BindsPrefix is set if a signature holds only while all before it is unchanged.
	BindsPrefix bool
	// Placeholder is a signature that is always accepted.
	Placeholder string
	// CacheWrites is set if usage counts the tokens written to the cache.
	CacheWrites bool
	// WholeCalls is set if a call is never streamed in part.
	WholeCalls bool
	// NoStop is set if the API has no stop sequences.
	NoStop bool
}

// A Request is what a service understood.
type Request struct {
	Header http.Header
	Body   []byte

	Key, Model, System string
	// Messages has an entry for each result, and one for each other message.
	Messages []Message
	Tools    []Tool
	Choice   troupe.ToolChoice
	Output   json.RawMessage
	// Settings has Temperature, TopP, MaxTokens and Stop.
	Settings troupe.Settings
}

// A Message has its texts joined in Text, and only files in Parts.
type Message struct {
	troupe.Message
	// Signature is that of Reasoning, which is empty if the format sends none back.
	Signature string
}

// A Tool is a tool as it was declared.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage
}

// A Reply is a step of a [Server]'s script.
type Reply struct {
	Reasoning, Text string
	// Calls without an ID get one.
	Calls  []troupe.Call
	Finish troupe.Finish
	Usage  troupe.Usage
	// Signature is set by the server, for a reply with reasoning.
	Signature string

	// Cut, if set, makes the pieces in which a text or arguments are streamed, each a JSON string.
	Cut func(text string) []json.RawMessage

	// Refusal, if set, is sent in place of the reply.
	Refusal *Refusal
	// Events, if set, are sent in place of the reply's.
	Events []string
	// Then is what follows the events.
	Then Ending
}

// An Ending is what a server does after a reply's events.
type Ending int

// The endings.
const (
	Close Ending = iota
	// Abort drops the connection.
	Abort
	// Stall sends nothing until the client leaves.
	Stall
)

// A Refusal is a request that is not served.
type Refusal struct {
	Kind RefusalKind
	// Detail is the message of an Invalid request.
	Detail     string
	RetryAfter time.Duration
}

func (r *Refusal) Error() string { return string(r.Kind) + ": " + r.Detail }

// A RefusalKind is a reason that every service has words for.
type RefusalKind string

// The kinds.
const (
	Invalid      RefusalKind = "invalid request"
	BadKey       RefusalKind = "bad key"
	BadSignature RefusalKind = "bad signature"
	UnknownModel RefusalKind = "unknown model"
	TooLong      RefusalKind = "too long"
	RateLimited  RefusalKind = "rate limited"
	Overloaded   RefusalKind = "overloaded"
)

// Run tests a provider.
func Run(t *testing.T, p Provider) {
	for _, test := range []struct {
		name string
		run  func(*testing.T, Provider)
	}{
		{"streams text and reasoning", streams},
		{"yields text before the reply ends", yieldsEarly},
		{"sends the instruction and settings", sendsSettings},
		{"counts cached tokens", countsUsage},
		{"says why a reply ended", finishes},
		{"asks again after an empty reply", asksAgain},
		{"is safe for concurrent use", concurrent},
		{"runs parallel calls", parallelCalls},
		{"does not run a call that was cut off", cutOffCall},
		{"forbids and forces calls", toolChoice},
		{"declares any schema", declaresSchemas},
		{"answers to a schema", structuredOutput},
		{"sends images and PDFs", sendsFiles},
		{"mends a history", mendsHistory},
		{"only adds to the last request", keepsPrefix},
		{"returns signed reasoning after a restart", signedReasoning},
		{"drops reasoning that is refused", staleReasoning},
		{"words refusals", refusals},
		{"is retried after an overload", retried},
		{"notices a cut at any point", cutStreams},
		{"notices a stall", stalls},
		{"stops when the caller does", stopsEarly},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, p) })
	}
}
