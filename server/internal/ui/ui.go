// Package ui holds the server's web page: plain ES modules and CSS, which need no build.
package ui

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"path"
	"sync"
	"time"
)

const (
	// sealed is what both pages forbid. With no Trusted Types policy, no script can turn text into markup.
	sealed = "default-src 'none'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'; "
	// Images in data: addresses are previews of files that are not stored.
	pagePolicy = sealed + "script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; form-action 'none'"
)

var (
	//go:embed assets
	assets embed.FS
	//go:embed index.html
	page []byte
	//go:embed signin.html
	signInSource string
	//go:embed signin.css
	signInStyle string

	signInPage = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Parse(signInSource)) })

	// mediaTypes does not ask the system, which on Windows may call a script text/plain.
	mediaTypes = map[string]string{
		".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml", ".txt": "text/plain; charset=utf-8",
	}
)

// Page serves the page.
func Page(w http.ResponseWriter, _ *http.Request) {
	setPageHeaders(w, pagePolicy)
	_, _ = w.Write(page)
}

// SignIn serves, with status 401, a page that asks for the token and says why the last
// was refused. It needs no other file, since those are only for who is signed in.
func SignIn(w http.ResponseWriter, _ *http.Request, refusal string) {
	setPageHeaders(w, sealed+"style-src 'sha256-"+digest([]byte(signInStyle))+"'; img-src data:; form-action 'self'")
	w.WriteHeader(http.StatusUnauthorized)
	_ = signInPage().Execute(w, struct {
		Style   template.CSS
		Refusal string
	}{template.CSS(signInStyle), refusal})
}

// Asset serves the file /ui/{file...}.
func Asset(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("file")
	mediaType := mediaTypes[path.Ext(name)]
	data, err := assets.ReadFile("assets/" + name)
	if err != nil || mediaType == "" {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Cache-Control", "private, no-cache")
	w.Header().Set("ETag", `"`+digest(data)+`"`)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
}

func setPageHeaders(w http.ResponseWriter, policy string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
	// Otherwise a browser may look up the host of a link that nobody has clicked.
	w.Header().Set("X-DNS-Prefetch-Control", "off")
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return base64.StdEncoding.EncodeToString(sum[:])
}
