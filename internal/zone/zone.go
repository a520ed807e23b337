// Package zone finds time zones by name, and the one that a conversation is in.
package zone

import (
	_ "embed" // for the names that Windows uses
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // many containers have no database of zones

	"github.com/troupe/troupe"
)

// Key is the state variable that names a conversation's zone.
const Key = "user_time_zone"

//go:embed windows.tsv
var windowsNames string

// ianaName also keeps out the other files of a machine's database, such as "localtime".
var ianaName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[A-Z][\w+-]{1,20}(/[\w+-]{1,30}){0,2}$`)
})

// loaded saves reading a zone's file for each prompt.
var loaded sync.Map

// Load takes an IANA name, such as "Asia/Tokyo", or Windows's "Tokyo Standard Time".
func Load(name string) (*time.Location, error) {
	name = strings.TrimSpace(name)
	if found, ok := loaded.Load(name); ok {
		return found.(*time.Location), nil
	}
	iana := name
	for line := range strings.Lines(windowsNames) {
		if windows, other, ok := strings.Cut(line, "\t"); ok && strings.EqualFold(windows, name) {
			iana = strings.TrimSpace(other)
		}
	}
	if ianaName().MatchString(iana) && iana != "Local" {
		if found, err := time.LoadLocation(iana); err == nil {
			loaded.Store(iana, found)
			return found, nil
		}
	}
	return nil, fmt.Errorf(`the time zone %.60q is unknown; write a name such as "Asia/Tokyo" or "UTC"`, name)
}

// Of returns the zone that the state names, or else the machine's.
func Of(state troupe.State) *time.Location {
	if name := state[Key]; name != "" {
		if found, err := Load(name); err == nil {
			return found
		}
	}
	return time.Local
}
