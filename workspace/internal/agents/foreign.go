package agents

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/suggest"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace/internal/liquid"
	"github.com/troupe/troupe/workspace/internal/provider"
	"github.com/troupe/troupe/workspace/internal/source"
)

// authorOf judges by a file's keys and name which runtime it was written for.
func authorOf(path string, settings *conf.Value) liquid.Author {
	author := liquid.Unknown
	if name := filepath.Base(path); nameOf(name) != strings.TrimSpace(strings.TrimSuffix(name, filepath.Ext(name))) {
		author = liquid.Other
	}
	if !settings.IsMapping() {
		return author
	}
	kind, hasOwnKeys := wordOf(settings.Find("type")), false
	for _, value := range settings.Pairs() {
		is := func(keys ...string) bool { return isOneOf(value.Key(), keys...) }
		_, isTruth := value.Truth()
		switch {
		case is("utilities", "access", "consults", "toolFormat", "mergeUtility"), is("disabled", "inherit") && !isTruth,
			is("agents", "members", "artifact") && suggest.Mistypes(kind, RouterType, groupType, guideType):
			hasOwnKeys = true
		case is("model") && (value.IsList() || value.IsMapping() || value.IsSet() && !strings.Contains(wordOf(value), "/") && wordOf(value) != "local"),
			is("mode") && slices.Contains(othersModes, wordOf(value)), is("type") && slices.Contains(othersModes, kind),
			is("name", "steps", "agent"), !is("description", "examples") && !suggest.Mistypes(value.Key(), source.AgentKeys...) && !suggest.Mistypes(value.Key(), "description"):
			author = liquid.Other
		}
	}
	if hasOwnKeys && author == liquid.Other {
		return liquid.Unknown
	} else if hasOwnKeys {
		return liquid.Troupe
	}
	return author
}

// othersModes are the values that other runtimes give to mode.
var othersModes = []string{"primary", "subagent", "all", "agent"}

func isOneOf(key string, keys ...string) bool {
	return slices.ContainsFunc(keys, func(other string) bool { return conf.SameKey(key, other) })
}

// wordOf returns a text in lower case, and "" for a value of any other shape.
func wordOf(value *conf.Value) string {
	if value.IsList() || value.IsMapping() {
		return ""
	}
	return strings.ToLower(value.Word())
}

// readDescription also turns the \n that Claude Code writes between examples into line breaks.
func readDescription(value *conf.Value) string {
	text := value.Word()
	if strings.Contains(text, "<example>") || strings.Contains(text, `\n\n`) {
		return strings.NewReplacer(`\\n`, "\n", `\n`, "\n").Replace(text)
	}
	return text
}

// othersProviders are hosted providers that other runtimes have and troupe lacks.
var othersProviders = strings.Fields(`github-copilot github-models copilot opencode opencode-go google google-vertex google-vertex-anthropic
	vertex amazon-bedrock bedrock xai x-ai zai zai-coding-plan zhipuai mistral moonshotai minimax alibaba qwen cerebras together togetherai
	fireworks fireworks-ai huggingface vercel cohere perplexity deepinfra nvidia synthetic`)

// looksLocal matches the names of models that run on their user's own machine.
var looksLocal = regexp.MustCompile(`\.gguf$|:(latest|[\d.]+b)\b|^(lmstudio|llama\.?cpp|vllm)/`)

// readModel gives the default model to an agent that names another runtime's. A name
// that may be a slip stays an error, since its author may have meant to keep a
// conversation away from the default model's provider.
func (l *Loader) readModel(spec *Spec, keys *conf.Section) provider.Name {
	models, value := &l.Config.Models, keys.Get("model")
	isOpencode := spec.author == liquid.Other && (keys.Peek("mode") != nil || keys.Peek("permission") != nil || keys.Peek("tools").IsMapping())
	isOthers := func(choice *conf.Value) bool {
		prefix, _, hasProvider := strings.Cut(wordOf(choice), "/")
		switch {
		case choice.IsMapping():
			return spec.author == liquid.Other
		case choice.IsList(), looksLocal.MatchString(wordOf(choice)), suggest.Mistypes(prefix, "local", "ollama"):
			return false
		case !hasProvider:
			return spec.author == liquid.Other || models.Providers.Find(prefix) == nil
		}
		return models.Providers.Find(prefix) == nil && (slices.Contains(othersProviders, prefix) || strings.HasPrefix(prefix, "arn:aws:") ||
			isOpencode && !suggest.Mistypes(prefix, models.Providers.Names()...))
	}
	for _, choice := range value.List() {
		if !isOthers(choice) {
			return models.ReadModel(spec.File.Dir, choice, !models.Override.IsZero())
		}
	}
	if choices := value.List(); len(choices) > 0 && !slices.Contains([]string{"inherit", "default", "auto"}, wordOf(choices[0])) {
		value.Warnf("troupe does not know the model %.80s, so the default model answers; to choose one, write PROVIDER/MODEL", choices[0].JSON())
	}
	return provider.Name{}
}

// forgive runs read. In another runtime's file, a key that has one of troupe's names may
// mean something else, so there its errors are only warnings. No such key may restrict.
func (s *Spec) forgive(read func()) {
	before := len(s.File.Problems)
	read()
	for i := before; i < len(s.File.Problems) && s.author == liquid.Other; i++ {
		s.File.Problems[i].Severity = catalog.SeverityWarning
	}
}

// reportIgnored gives one warning for all the keys that have no effect.
func reportIgnored(spec *Spec, keys *conf.Section) {
	guarded := slices.Concat([]string{"model", "utilities"}, source.OthersLimits)
	guarded = slices.DeleteFunc(guarded, func(key string) bool { return isOneOf(key, "hooks", "steps", "infer") }) // near too many words
	if spec.author != liquid.Other {
		guarded = slices.Concat(guarded, source.AgentKeys, []string{"description"})
	}
	keys.Unknown(func(value *conf.Value, format string, args ...any) {
		if value.RefuseUnknown(guarded, format, args...) {
			return
		}
		if spec.limits.read(value) {
			value.Warnf("troupe does not know %.60q, and takes it as a limit on the agent's tools; remove it if it is none", value.Key())
		} else {
			spec.ignored = append(spec.ignored, value)
		}
	})
	slices.SortStableFunc(spec.ignored, func(a, b *conf.Value) int { return cmp.Compare(a.Line(), b.Line()) })
	var names []string
	for _, value := range spec.ignored {
		name := strings.Join(strings.Fields(value.Key()), " ")
		if known := slices.Concat(source.AgentKeys, []string{"examples"}); !isOneOf(name, known...) && suggest.Mistypes(name, known...) && len(name) > len("agents") {
			name += suggest.Hint(name, known)
		}
		names = append(names, name)
	}
	if len(names) > 0 {
		spec.ignored[0].Warnf("ignored, as troupe has no such setting for this agent: %.600s", suggest.SomeOf(names))
	}
}
