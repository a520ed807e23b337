package mcp

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/troupe/troupe/internal/jsonx"
)

// A reading is a server's message, less its slips. A response may lack its id.
type reading struct {
	jsonrpc.Message
	// doubtful says that this may be only a line of the server's log.
	doubtful bool
}

// A badAnswer stands in for the answer to a request that may well have had its effect.
type badAnswer struct{ why, text string }

func (u badAnswer) Error() string { return u.why }

func notJSONRPC(text []byte) badAnswer {
	return badAnswer{"the server's answer is not valid JSON-RPC", string(text[:min(len(text), 2*maxQuotedBytes)])}
}

func lazily(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var stringOrNaN = lazily(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)

// membersOf reads an object, with Python's NaN and Infinity as strings.
func membersOf(object []byte) (members map[string]json.RawMessage, ok bool) {
	if json.Unmarshal(object, &members) == nil {
		return members, true
	}
	text := stringOrNaN().ReplaceAllStringFunc(string(object), func(word string) string {
		if word[0] == '"' {
			return word
		}
		return `"` + word + `"`
	})
	if json.Unmarshal([]byte(text), &members) == nil {
		return members, true
	}
	mended, err := jsonx.Mend(text)
	return members, err == nil && json.Unmarshal(mended, &members) == nil
}

// readMessage reports false for JSON that a server has only logged. amid says that
// other output came first on the line.
func readMessage(members map[string]json.RawMessage, object []byte, amid bool) (reading, bool) {
	value := func(name string) jsonx.Value {
		v, _ := jsonx.Parse(members[name]) // absent if it is not there
		return v
	}
	labelled := members["jsonrpc"] != nil
	if !labelled && (amid || !isBareMessage(members)) {
		return reading{}, false
	}
	id := value("id")
	if method := value("method").Text; method != "" && members["result"] == nil && members["error"] == nil {
		// To answer the echo of our own request would start a loop.
		echo := method == "initialize" || method == "server/discover" || strings.HasPrefix(method, "tools/")
		request := &jsonrpc.Request{Method: method, Params: members["params"]}
		if id.Kind == jsonx.String {
			request.ID, _ = jsonrpc.MakeID(id.Text)
		} else {
			request.ID = numericID(id.Text)
		}
		return reading{Message: request}, !echo
	}

	response := &jsonrpc.Response{ID: numericID(id.Text), Result: members["result"]}
	switch failure := value("error"); {
	case !slices.Contains([]string{"null", "false", `""`, "{}"}, failure.String()):
		response.Result, response.Error = nil, errorOf(failure)
	case response.Result == nil:
		response.Error = notJSONRPC(object)
	}
	if !amid {
		return reading{Message: response}, true
	}
	// A tool may print the answer of another service that speaks JSON-RPC.
	ours := slices.ContainsFunc([]string{"content", "structuredContent", "toolResult", "tools", "protocolVersion"}, value("result").Has)
	if !ours && response.Error == nil {
		response.Result, response.Error = nil, notJSONRPC(object)
	}
	return reading{response, !ours}, response.ID.IsValid()
}

// isBareMessage reports whether an object lacks only "jsonrpc" to be a message.
func isBareMessage(members map[string]json.RawMessage) bool {
	for name := range members {
		if !slices.Contains([]string{"id", "result", "error", "method", "params"}, name) {
			return false
		}
	}
	return members["id"] != nil && (members["result"] != nil || members["error"] != nil) ||
		strings.HasPrefix(string(members["method"]), `"notifications/`)
}

// numericID reads an id as this client writes them, or returns the zero ID.
func numericID(text string) (id jsonrpc.ID) {
	if number, err := strconv.ParseFloat(text, 64); err == nil && jsonx.IsNumber(text) {
		id, _ = jsonrpc.MakeID(number)
	}
	return id
}

// errorOf keeps all of an error that does not have the usual members.
func errorOf(failure jsonx.Value) *jsonrpc.Error {
	code, _ := strconv.ParseInt(failure.Get("code").Text, 10, 64)
	message := failure.Get("message").Text
	if message == "" || slices.ContainsFunc(failure.Members, func(m jsonx.Member) bool {
		return m.Name != "message" && m.Name != "data" && (m.Name != "code" || code == 0)
	}) {
		return &jsonrpc.Error{Code: code, Message: cmp.Or(failure.Text, failure.String())}
	}
	e := &jsonrpc.Error{Code: code, Message: message}
	if data := failure.Get("data"); data.Kind > jsonx.Null {
		e.Data = data.Append(nil)
	}
	return e
}

var (
	opensReply = lazily(`^\s*\{\s*(?:["']jsonrpc["']|"result"\s*:\s*\{\s*"(?:content|structuredContent|tools)"|"id"\s*:\s*"?\d+"?\s*,\s*"(?:result|error|jsonrpc)")`)
	kindKey    = lazily(`["'](method|params|result|error)["']\s*:`)
	idMember   = lazily(`["']id["']\s*:\s*["']?(\d+)`)
)

// readBroken reports whether text that is not JSON was meant as a response.
func readBroken(text []byte) (reading, bool) {
	// The id stands before the result or after it, and never inside.
	head, tail := string(text[:min(len(text), 500)]), string(text[max(len(text)-50, 0):])
	opens, kind := opensReply().MatchString(head), kindKey().FindStringSubmatchIndex(head)
	if kind != nil {
		if key := head[kind[2]:kind[3]]; key == "method" || key == "params" {
			return reading{}, false
		}
		head = head[:kind[0]]
	}
	labelled := strings.Contains(head, "jsonrpc")
	if strings.Contains(tail, "jsonrpc") && !labelled {
		head, labelled = head+tail, true
	}
	response := &jsonrpc.Response{Error: notJSONRPC(text)}
	if id := idMember().FindStringSubmatch(head); id != nil {
		response.ID = numericID(id[1])
	}
	return reading{response, true}, opens || labelled && kind != nil && response.ID.IsValid()
}
