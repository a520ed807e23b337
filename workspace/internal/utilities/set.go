package utilities

import (
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/suggest"
	"github.com/troupe/troupe/workspace/internal/botsharp/convention"
	"github.com/troupe/troupe/workspace/internal/prompt"
	"github.com/troupe/troupe/workspace/internal/source"
)

// A Set is the utilities of one load, with their settings applied. It never changes,
// and its zero value is empty.
type Set struct {
	// All holds them in the order of their names.
	All []*troupe.Utility
	// Files holds, by name, the file of each utility that has one.
	Files map[string]string
	// Refusals says, by utility, why its tools refuse every call. Others have no entry.
	Refusals map[string]error
	// SettingsRefusals are those of the refusals that hold even while another troupe.yaml stands in.
	SettingsRefusals map[string]error

	// Builds holds what each utility was made from, by name. A broken edit falls back on it.
	Builds map[string]*Build
	// servers holds, by path, what a broken edit of an mcp.json falls back on.
	servers map[string]serverFile
	// siblings holds, by lower-case name, the utilities that were there beside each.
	// It shows what a utility may have been renamed to.
	siblings map[string][]string
}

// Find returns the utility of a name in any letter case, or of BotSharp's name for it.
// Its error suggests other names.
func (s *Set) Find(name string) (*troupe.Utility, error) {
	var names []string
	for _, u := range s.All {
		if strings.EqualFold(u.Name, name) {
			return u, nil
		}
		names = append(names, u.Name)
	}
	if builtIn := convention.UtilityName(name); builtIn != name {
		return s.Find(builtIn)
	}
	return nil, fmt.Errorf("unknown utility %.80q%s", name, suggest.Advice(name, names))
}

// Confinement says what keeps a utility's commands from files, or "" if it runs none.
func (s *Set) Confinement(name string) string {
	if b := s.Builds[name]; b != nil {
		return b.confinement
	}
	return ""
}

// ListsServers reports whether the file at path is an mcp.json that was read.
func (s *Set) ListsServers(path string) bool {
	_, found := s.servers[path]
	return found
}

// ReadList returns each utility of a list once. An item is a name, "*" for all,
// or {name, when} for one that is on only while a condition holds.
func (s *Set) ReadList(f *source.File, list *conf.Value, protected prompt.Protected) []*troupe.Utility {
	var listed []*troupe.Utility
	for _, name := range source.Items(list) {
		var when func(troupe.State) bool
		if item := name; item.IsMapping() {
			keys := item.Section()
			name, when = source.Required(item, keys, "name"), protected.CompileCondition(f, keys.Get("when"))
			if keys.Unknown((*conf.Value).Errorf); name == nil {
				continue
			}
		}
		meant := s.All
		if name.Word() != "*" {
			utility, err := s.Find(name.Word())
			if err != nil {
				name.Errorf("%v", err)
				continue
			}
			meant = []*troupe.Utility{utility}
		}
		for _, utility := range meant {
			i := slices.IndexFunc(listed, func(u *troupe.Utility) bool { return u.Name == utility.Name })
			if i < 0 {
				i, listed = len(listed), append(listed, utility)
			}
			if when != nil {
				conditional := *utility
				conditional.When, listed[i] = when, &conditional
			}
		}
	}
	return listed
}
