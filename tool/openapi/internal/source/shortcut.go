package source

import (
	"errors"
	"net/url"
	"strings"
	"unicode"

	"github.com/troupe/troupe/tool/internal/fetch"
)

// readShortcut returns the address in a .url file, and its line or that of the fault.
// The file is a bare address, or has sections as Windows and Linux desktops write them.
func readShortcut(text string) (address *url.URL, line int, err error) {
	section, number := "", 0
	for row := range strings.Lines(text) {
		number++
		row = strings.TrimFunc(row, isPadding)
		if row == "" || row[0] == '#' || row[0] == ';' || strings.HasPrefix(row, "//") {
			continue
		}
		if row[0] == '[' && strings.HasSuffix(row, "]") {
			section = strings.ToLower(strings.ReplaceAll(row, " ", ""))
			continue
		}
		if section != "" && section != "[internetshortcut]" && section != "[desktopentry]" {
			continue
		}
		found := addressIn(row)
		switch {
		case found == nil:
		case address == nil:
			address, line = found, number
		case found.String() != address.String():
			return nil, number, errors.New("this is a second address; keep one, and give the other a file of its own")
		}
	}
	if address == nil {
		return nil, 0, errors.New("the file holds no address; write one like https://example.com/openapi.json")
	}
	return address, line, nil
}

// addressIn returns nil for a row such as a title or IconFile=https://example.com/icon.
func addressIn(row string) *url.URL {
	if i := strings.IndexAny(row, "=:"); i > 0 {
		if key := strings.ToLower(strings.TrimFunc(row[:i], isPadding)); key == "url" || key == "url[$e]" {
			row = strings.TrimFunc(row[i+1:], isPadding)
		} else if row[i] == '=' && !strings.ContainsAny(key, "/?") {
			return nil
		}
	}
	for _, comment := range []string{" #", "\t#", " ;", "\t;", " //", "\t//"} {
		row, _, _ = strings.Cut(row, comment)
	}
	row = strings.TrimFunc(row, func(r rune) bool { return isPadding(r) || strings.ContainsRune("\"'<>“”‘’`,", r) })
	address, err := url.Parse(WithScheme(row))
	if err != nil || !fetch.IsWeb(address) && address.Scheme != "file" {
		return nil
	}
	return address
}

func isPadding(r rune) bool { return unicode.IsSpace(r) || unicode.In(r, unicode.Cf, unicode.Cc) }
