package anthropic

import (
	"github.com/troupe/troupe/internal/modelfacts"
	"github.com/troupe/troupe/model/internal/wire"
)

// A dialect is the set of ways in which a request departs from the plain form.
type dialect uint32

const (
	adaptive     dialect = 1 << iota // an effort in place of a thinking budget
	alwaysThinks                     // low effort in place of none
	oneSampler                       // no top_p beside temperature
	noSampling
	noForcedCall
	noBreakpoints
	shortReplies     // a small default for max_tokens
	noNotedReasoning // reasoning is bound to a note, which is not sent twice

	noReasoning // none that was signed so far
	schemaInPrompt

	// These may be due to one request's content, so they are not remembered.
	forOneRequest = noReasoning | schemaInPrompt
)

func (d dialect) has(quirks dialect) bool { return d&quirks != 0 }

func knownDialect(facts *modelfacts.Facts) (d dialect) {
	if facts.Has(modelfacts.AdaptiveThinking) {
		d |= adaptive
	}
	if facts.Has(modelfacts.NoForcedCalls) {
		d |= noForcedCall
	}
	return d
}

func suggestedBy(f *wire.Fault) (d dialect) {
	suggest := func(quirks dialect, phrases ...string) {
		if f.Says(phrases...) {
			d |= quirks
		}
	}
	suggest(adaptive, "thinking.type.enabled")
	suggest(alwaysThinks, "thinking.type.disabled", "between_tools")
	if f.Says("temperature", "top_p") {
		suggest(oneSampler, "cannot both")
		suggest(noSampling, "deprecated", "not supported", "may only be set", "when thinking")
	}
	if f.Says("not supported", "not support", "forces tool use", "not compatible") {
		suggest(noForcedCall, "tool_choice")
	}
	suggest(noBreakpoints, "cache_control")
	if f.Says("max_tokens") {
		suggest(shortReplies, "maximum allowed", "range", "less than or equal")
	}
	suggest(noReasoning, "tool_use.id", "tool_use_id", "ids must be unique") // long ids, which another server made
	suggest(noNotedReasoning, "different conversation")
	if f.Says("thinking") {
		suggest(noReasoning, "signature", "cannot be modified", "invalid `data`", "cannot contain", "must contain", "final block")
	}
	suggest(schemaInPrompt, "output_config.format", "output_config: extra", "output_format", "output format", "too complex", "grammar", "schemas contains")
	return d
}
