// Package convention holds the conventions of BotSharp's agents that need no workspace:
// their names, their samples, and how a router's model writes a decision.
//
//	convention.Bare("util-http-handle_http_request") // handle_http_request
//	convention.UtilityName("HTTP_Handler")           // http
package convention

import (
	"slices"
	"strings"
)

// The ids that BotSharp gives a meaning to.
const (
	UtilityAssistant    = "6745151e-6d46-4a02-8de4-1c4f21c7da95"
	OldUtilityAssistant = "00000000-0000-0000-0000-000000000000"
	FallbackAgent       = "01fcc3e5-0af7-49e6-ad7a-a760bd12dc4d"
)

// RespondTool is the function with which a router answers by itself.
const RespondTool = "response_to_user"

// Bare removes "util-GROUP-" from the name of a function or a template.
func Bare(name string) string {
	if parts := strings.SplitN(name, "-", 3); len(parts) == 3 && strings.EqualFold(parts[0], "util") {
		return parts[2]
	}
	return name
}

// ToolNames lists the names that a function's implementation may have, the best first.
func ToolNames(function string) []string {
	names := []string{function, Bare(function)}
	if strings.EqualFold(Bare(function), "intelligent_search") {
		names = append(names, "web_search")
	}
	return names
}

// Match returns the index of the name that is wanted, in any letter case, or else
// those of the names that are the same when bare.
func Match(wanted string, names []string) (found []int) {
	if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, wanted) }); i >= 0 {
		return []int{i}
	}
	for i, name := range names {
		if strings.EqualFold(Bare(name), Bare(wanted)) {
			found = append(found, i)
		}
	}
	return found
}

// UtilityName returns troupe's name for one of BotSharp's utilities, and any other
// name as it is.
func UtilityName(name string) string {
	switch folded := fold(name); folded {
	case "http-handler":
		return "http"
	case "intelligent.search":
		return "web"
	case "image-reader", "image-generator", "pdf-reader":
		return folded
	}
	return name
}

// UtilityFunction returns the bare name of the function that one of BotSharp's own
// utilities offers, or "". Its template has that name and ".fn".
func UtilityFunction(utility string) string {
	return map[string]string{
		"http-handler":       "handle_http_request",
		"image-reader":       "read_image",
		"image-generator":    "generate_image",
		"image-editor":       "edit_image",
		"image-composer":     "compose_images",
		"pdf-reader":         "read_pdf",
		"template":           "execute_template",
		"routing.tools":      "fallback_to_router",
		"intelligent.search": "intelligent_search",
	}[fold(utility)]
}

func fold(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") }

// ProviderName returns troupe's prefix for one of BotSharp's providers.
func ProviderName(name string) string {
	switch strings.ToLower(name) {
	case "azure-openai":
		return "azure"
	case "google-ai", "google-gemini":
		return "gemini"
	case "deepseek-ai":
		return "deepseek"
	}
	return name
}

// The templates of the reasoners.
const (
	NaiveReasoner   = "reasoner.naive"
	ForwardReasoner = "reasoner.one-step-forward"
)

// Reasoner returns the template of the reasoner that a rule names, now or in the
// days when reasoners were called planners, or "".
func Reasoner(name string) string {
	switch strings.NewReplacer("-", "", " ", "").Replace(fold(name)) {
	case "naivereasoner", "naiveplanner", "navieplanner":
		return NaiveReasoner
	case "onestepforwardreasoner":
		return ForwardReasoner
	case "humanfeedbackreasoner", "hfreasoner", "hfplanner":
		return "reasoner.hf"
	}
	return ""
}
