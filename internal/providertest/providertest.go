// Package providertest keeps tests from the providers of whoever runs them.
//
//	func TestMain(m *testing.M) {
//		providertest.ClearEnvironment()
//		m.Run()
//	}
package providertest

import (
	"os"
	"regexp"
	"strings"
)

// ClearEnvironment unsets the variables that choose a model, or hold a provider's key or address.
func ClearEnvironment() {
	chooses := regexp.MustCompile(`^(TROUPE_MODEL|OLLAMA_HOST|AZURE_OPENAI_ENDPOINT|.*_(API_KEY|AUTH_TOKEN|BASE_URL))$`)
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); chooses.MatchString(name) {
			_ = os.Unsetenv(name)
		}
	}
}
