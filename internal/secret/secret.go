// Package secret knows the credentials that this process was configured with, and masks
// them in what tools print.
//
//	secret.Setting("X-Api-Key", key)
//	...
//	text = secret.Mask(text)
//
// The list belongs to the process, as its environment does, so that a key given to one
// tool is also masked when another prints it.
package secret

import (
	"encoding/base64"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	// Shorter values would match ordinary text.
	minLength = 6
	// minUnnamed is the least length of a value that nothing but its source marks as a secret.
	minUnnamed = 12
)

var (
	mu    sync.RWMutex
	known = map[string][]form{}
)

// Add notes values that are credentials. It passes over placeholders, such as "none".
func Add(values ...string) {
	mu.Lock()
	defer mu.Unlock()
	for _, value := range values {
		if known[value] == nil {
			known[value] = formsOf(value)
		}
	}
}

// Forget drops a credential that no longer works, so that short-lived ones do not pile up.
func Forget(value string) {
	mu.Lock()
	defer mu.Unlock()
	delete(known, value)
}

// Setting notes the value of a header, a variable or a parameter if its name marks it as a
// credential, and the credentials inside it if it is an address.
func Setting(name, value string) {
	if !Address(value) && (isSecretName(name) || issuedKey.MatchString(value)) && !isPath(value) {
		Add(value)
	}
	for _, pair := range settingPairs.FindAllStringSubmatch(value, -1) { // as in a cookie or a connection string
		if isSecretName(pair[1]) || strings.EqualFold(name, "cookie") && len(pair[2]) >= minUnnamed {
			Add(strings.Trim(pair[2], `'"`))
		}
	}
}

// issuedKey matches the prefixes by which common services mark their secret keys.
var issuedKey = regexp.MustCompile(`^([sr]k[_-]|gh[pousr]_|github_pat_|glpat-|xox[abp]-|hf_|whsec_|shpat_|AIza)[\w-]{16,}$`)

var settingPairs = regexp.MustCompile(`([\w.-]+)=('[^']*'|"[^"]*"|[^\s;&]+)`)

// Variable is [Setting] for a value that was kept out of the settings, in the environment
// or a file. That marks it as a credential too, unless its name or its look says otherwise.
func Variable(name, value string) {
	Setting(name, value)
	if words := wordsOf(name); len(words) > 0 && !listed(publicWords, words[len(words)-1]) && looksSecret(value) {
		Add(value)
	}
}

// Environment notes this process's variables whose names mark them as credentials.
func Environment() {
	for _, pair := range os.Environ() {
		// Most belong to other programs, where a short SORT_KEY is likelier than a short key.
		if name, value, _ := strings.Cut(pair, "="); len(value) >= minUnnamed || strings.Contains(name, "PASS") {
			Setting(name, value)
		}
	}
}

// Address notes the credentials in a URL, and reports whether text is one.
func Address(text string) bool {
	address, err := url.Parse(strings.TrimSpace(text))
	if err != nil || !strings.Contains(text, "://") || address.Scheme == "" {
		return false
	}
	if password, ok := address.User.Password(); ok && password != "" {
		Add(password)
	} else if looksSecret(address.User.Username()) {
		Add(address.User.Username())
	}
	for name, values := range address.Query() {
		for _, value := range values {
			Setting(name, value)
		}
	}
	for part := range strings.SplitSeq(address.Path, "/") { // as in a webhook's address
		if len(part) >= 20 && strings.ContainsFunc(part, unicode.IsDigit) && strings.ContainsFunc(part, unicode.IsUpper) && strings.ContainsFunc(part, unicode.IsLower) {
			Add(part)
		}
	}
	return true
}

const (
	secretWords = "key token secret password passwd passphrase credential credentials authorization cookie signature"
	// Short words count only as a whole.
	shortSecretWords = "auth pass pat sig pw pwd jwt bearer keys secrets"
	// publicWords, at the end of a name, say that the value is about something and is no credential.
	publicWords = `url uri address endpoint host hostname domain server port path dir directory folder file home sock region zone tz
		locale lang language env environment stage mode type method level format version model provider agent name basename user username
		email id project bucket database db schema table branch repo channel currency header length ttl timeout limit count size
		max min budget expiry label title city`
	placeholders = "password postgres secret ollama example default unused not-needed changeme api-key apikey testing enabled disabled required optional"
)

func listed(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

var camelHump = regexp.MustCompile(`([a-z])([A-Z])`)

func wordsOf(name string) []string {
	return strings.FieldsFunc(strings.ToLower(camelHump.ReplaceAllString(name, "$1 $2")), func(r rune) bool { return !unicode.IsLetter(r) })
}

func isSecretName(name string) bool {
	words := wordsOf(name)
	if len(words) == 0 || listed(publicWords, words[len(words)-1]) || slices.Contains(words, "public") {
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return listed(shortSecretWords, word) || slices.ContainsFunc(strings.Fields(secretWords), func(end string) bool { return strings.HasSuffix(word, end) })
	})
}

// plainValue matches a number, a date, a version, a host or an email address.
var plainValue = regexp.MustCompile(`^(v?[\d.:,TZ+-]+|([\w.+-]+@)?([a-z\d-]+\.)+[a-z]{2,12}(:\d+)?)$`)

func looksSecret(value string) bool {
	if strings.Contains(value, " ") || strings.Contains(value, "://") || isPath(value) || plainValue.MatchString(value) {
		return false
	}
	mixed := strings.ContainsFunc(value, unicode.IsDigit) && !strings.ContainsAny(value, "-_./")
	return len(value) >= minUnnamed || len(value) >= 8 && mixed
}

func isPath(value string) bool {
	first, _, _ := strings.Cut(value, string(filepath.ListSeparator))
	if strings.HasPrefix(first, "./") || strings.HasPrefix(first, "~/") {
		return true
	}
	if !filepath.IsAbs(first) {
		return false
	}
	_, err := os.Stat(first)
	folder := filepath.Dir(first)
	_, folderErr := os.Stat(folder)
	return err == nil || folderErr == nil && folder != filepath.Dir(folder) // Base64 may start with a slash.
}

// credentialsIn returns the secret parts of a value, which may be an Authorization header.
func credentialsIn(value string) []string {
	value = strings.TrimSpace(value)
	scheme, rest, _ := strings.Cut(value, " ")
	if rest = strings.TrimSpace(rest); rest == "" || !listed("bearer basic token apikey key bot", strings.ToLower(scheme)) {
		return []string{value}
	}
	pair, err := base64.StdEncoding.DecodeString(rest)
	if user, password, ok := strings.Cut(string(pair), ":"); err == nil && ok && password == "" {
		return []string{rest, user}
	} else if err == nil && ok {
		return []string{rest, password}
	}
	return []string{rest}
}
