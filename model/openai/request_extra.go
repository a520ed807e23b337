package openai

import (
	"bytes"
	"slices"

	"github.com/troupe/troupe/model/internal/rawjson"
)

// member starts a member, unless Extra has one of that name.
func (e *encoder) member(name string) bool {
	_, replaced := e.extra(name)
	if !replaced {
		e.Key(name)
	}
	return !replaced
}

func (e *encoder) extra(name string) (value []byte, found bool) {
	e.scanner.Reset(e.overrides)
	for members := e.scanner.Object(); e.scanner.Next(&members); {
		if value := e.scanner.Raw(); string(members.Key) == name {
			return value, true
		}
	}
	return nil, false
}

// extraMembers copies the members of Extra, but for those that are merged, and a null that switches the cache key off.
func (e *encoder) extraMembers(merged ...string) {
	e.scanner.Reset(e.overrides)
	for members := e.scanner.Object(); e.scanner.Next(&members); {
		if e.scanner.Peek() == '{' && slices.Contains(merged, rawjson.View(members.Key)) ||
			e.scanner.Peek() == 'n' && string(members.Key) == "prompt_cache_key" {
			e.scanner.Skip()
			continue
		}
		if e.Key(rawjson.View(members.Key)); e.scanner.Peek() == 'n' {
			e.Raw("null")
		}
		e.Out = append(e.Out, e.scanner.Raw()...)
	}
}

// merged writes an object of own members and those of Extra's object of that
// name, so that a verbosity in Extra does not cost the output's schema.
func (e *encoder) merged(name string, own func()) {
	inner, found := e.extra(name)
	if found && !bytes.HasPrefix(inner, []byte("{")) {
		return
	}
	start, outer := e.Open(name), e.overrides
	e.overrides = inner
	own()
	e.extraMembers()
	e.overrides = outer
	e.Close(start)
}
