package netguard

import (
	"net/url"
	"regexp"
)

// apiPath matches the end of an address that a model's client adds if it is left out.
var apiPath = regexp.MustCompile(`(/v\d+((alpha|beta)\d*)?)?(/chat/completions|/responses|/messages)?/*$`)

// SameService reports whether an API key for one base URL may be sent to the other.
// The path counts, because a gateway may give each of its customers a path.
func SameService(a, b string) bool {
	first, firstErr := url.Parse(a)
	second, secondErr := url.Parse(b)
	return firstErr == nil && secondErr == nil && SameOrigin(first, second) &&
		apiPath.ReplaceAllString(first.Path, "") == apiPath.ReplaceAllString(second.Path, "")
}
