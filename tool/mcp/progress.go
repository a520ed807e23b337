package mcp

import (
	"cmp"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
)

// followProgress returns the token by which the server can report on a call, until stop.
func (s *session) followProgress(call *troupe.Invocation) (token int64, stop func()) {
	token = s.tokens.Add(1)
	key := strconv.FormatInt(token, 10)
	s.following.Store(key, call)
	return token, func() { s.following.Delete(key) }
}

// tookProgress passes on a message that reports progress. The SDK would do so in
// the background, where the result could overtake it.
func (s *session) tookProgress(message jsonrpc.Message) bool {
	request, ok := message.(*jsonrpc.Request)
	if !ok || request.Method != "notifications/progress" {
		return false
	}
	params, _ := jsonx.Parse(request.Params) // none are as good as an unknown token
	found, _ := s.following.Load(params.Get("progressToken").Text)
	if call, ok := found.(*troupe.Invocation); ok {
		call.Progress(describeProgress(params))
	}
	return true
}

func describeProgress(params jsonx.Value) string {
	short := func(name string) string {
		number, err := strconv.ParseFloat(params.Get(name).Text, 64)
		if err != nil {
			return ""
		}
		return strconv.FormatFloat(float64(int64(number*100+0.5))/100, 'f', -1, 64)
	}
	text, done, total := params.Get("message").Text, short("progress"), short("total")
	switch {
	case total == "" || total == "0":
		return cmp.Or(text, done)
	case text == "":
		return done + " of " + total
	}
	return text + " (" + done + " of " + total + ")"
}
