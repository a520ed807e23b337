package gemini

import (
	"github.com/troupe/troupe/internal/modelfacts"
	"github.com/troupe/troupe/model/internal/wire"
)

// A dialect is the set of ways in which a request departs from that for Gemini 3 Flash.
type dialect uint32

const (
	budgets      dialect = 1 << iota // a thinking budget in place of a level
	alwaysThinks                     // the least that a Pro model takes, in place of none
	noMedium
	noThinking
	noPlaceholders
	noIDs
	noSystem          // the instruction opens the first message
	filesAfterResults // in a user's message
	noJSONBesideTools

	noSignatures // none that were given so far
	looseSchema  // JSON, with the schema in the note
	noJSON
	noForcedCall

	// These may be due to one request's content, so they are not remembered.
	forOneRequest = noSignatures | looseSchema | noJSON | noForcedCall
)

func (d dialect) has(quirks dialect) bool { return d&quirks != 0 }

func knownDialect(facts *modelfacts.Facts) dialect {
	if facts.Has(modelfacts.ThinkingBudget) {
		return budgets | noPlaceholders | filesAfterResults | noJSONBesideTools
	}
	return 0
}

func suggestedBy(f *wire.Fault) (d dialect) {
	suggest := func(quirks dialect, phrases ...string) {
		if f.Says(phrases...) {
			d |= quirks
		}
	}
	suggest(budgets, "thinking level is not supported", "thinking_level is not supported")
	suggest(alwaysThinks, "minimal", "only works in thinking mode", "thinking_budget to 0")
	suggest(noMedium, "level medium", "level_medium")
	suggest(noThinking, "thinking is not supported", "thinking is not enabled", "budget is not supported", "does not support thinking")
	suggest(noIDs, `unknown name "id"`)
	suggest(noSystem, "developer instruction is not enabled")
	suggest(filesAfterResults, "multimodal function response", "function_response.parts")
	suggest(noJSONBesideTools, "function calling with a response mime type")
	suggest(noSignatures, "signature")
	suggest(looseSchema, "response_json_schema", "response schema", "too many states", "too much branching")
	suggest(noJSON, "json mode is not enabled")
	suggest(noForcedCall, "too many states", "too much branching")
	return d
}
