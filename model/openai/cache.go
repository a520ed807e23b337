package openai

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"path"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/modelfacts"
	"github.com/troupe/troupe/model/internal/wire"
)

// cacheDialect returns what a model needs in order to cache. No refusal tells of a missing
// mark, so a model that is newer than the table gets those of its family until it refuses them.
func cacheDialect(model string, service modelfacts.Service, facts *modelfacts.Facts) dialect {
	name := path.Base(strings.ToLower(model))
	unlisted := !facts.Known() && service != modelfacts.Ollama
	hosted := func(s modelfacts.Service) bool { return s == modelfacts.OpenAI || s == modelfacts.Azure }
	switch {
	case facts.Has(modelfacts.CacheControl), unlisted && strings.HasPrefix(name, "claude"):
		return cacheControl
	case facts.Has(modelfacts.Breakpoints), unlisted && (hosted(service) || isNumbered(name, "gpt-", '6')):
		return keyedCache | breakpoints
	case hosted(facts.Service):
		return keyedCache
	}
	return 0
}

// suspects blames the cache's fields for a failure in any words, until it is known whether the server takes them.
func (d dialect) suspects(err error) dialect {
	if d.has(cacheSettled) || !wire.IsUnexplained(err) {
		return 0
	}
	return noCacheFields
}

// cacheKey sends requests that start alike to the same cache. It is a digest of the instruction
// and the tools' names, so conversations share those, and it says nothing that the request does not.
func (e *encoder) cacheKey() {
	if !e.has(keyedCache) || e.has(noCacheKey|noCacheFields) || !e.member("prompt_cache_key") {
		return
	}
	start := len(e.Out)
	for _, section := range e.request.Instruction {
		e.Raw(section.Text)
	}
	for _, tool := range e.request.Tools {
		e.Raw(tool.Name)
	}
	sum := sha256.Sum256(e.Out[start:])
	e.Out = append(hex.AppendEncode(append(e.Out[:start], '"'), sum[:16]), '"')
}

// marks returns breakpoints, cacheControl, or 0 if there are to be none or the user has taken over.
func (e *encoder) marks() dialect {
	if !e.has(breakpoints|cacheControl) || e.has(noCacheMarks|noCacheFields) || e.request.Summary {
		return 0
	}
	options, _ := e.extra("prompt_cache_options")
	if _, own := e.extra("cache_control"); own || bytes.Contains(options, []byte(`"explicit"`)) {
		return 0
	}
	return e.dialect & (breakpoints | cacheControl)
}

// markedTail counts the last messages, among which each point where a request has ended gets a mark.
// OpenAI reads only at a breakpoint and takes any number, so all stay. Claude takes four.
func (e *encoder) markedTail() int {
	messages := e.request.Messages
	switch e.marks() {
	case breakpoints:
		return len(messages)
	case cacheControl:
		from := len(messages)
		for _, byAssistant := range [...]bool{false, true, false} {
			for from > 0 && (messages[from-1].Role == troupe.RoleAssistant) == byAssistant {
				from--
			}
		}
		return len(messages) - from
	}
	return 0
}

// lasts reports whether a message is one that the model is told, and that later requests repeat.
func lasts(m troupe.Message) bool { return m.Role != troupe.RoleAssistant && !m.Ephemeral }

// breakpointIf ends the last part of a list with the mark for the end of a prefix to cache.
func (c *content) breakpointIf(marked bool) {
	switch {
	case !marked || !c.begun:
		return
	case c.inText:
		c.Raw(`"`)
	default:
		c.Out = c.Out[:len(c.Out)-len("}")]
	}
	if c.inText = false; c.has(cacheControl) && !c.has(responsesAPI) {
		c.Raw(`,"cache_control":{"type":"ephemeral"}}`)
	} else {
		c.Raw(`,"prompt_cache_breakpoint":{"mode":"explicit"}}`)
	}
}
