package workspace

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/workspace/internal/overlay"
)

// agentText reads a Markdown agent. If it had restrictions and is now empty, it keeps its text.
func (l *loader) agentText(f *file) string {
	text, path := f.read(), f.entry.Path
	if last := l.previous.lastTexts[path]; strings.Trim(text, "- \t\r\n") == "" && !f.isDraft && !f.broken() && len(conf.Restrictions(settingsIn(path, last))) > 0 {
		f.report(SeverityWarning, 1, "the file is empty, so its last text stays in use")
		f.text = last
	}
	if l.lastTexts == nil {
		l.lastTexts = map[string]string{}
	}
	l.lastTexts[path] = f.text
	return f.text
}

// settingsIn returns the part of a file that holds settings, at its own lines.
func settingsIn(path, text string) string {
	if !strings.EqualFold(filepath.Ext(path), ".md") {
		return text
	}
	f := &file{entry: &overlay.Entry{}}
	front, _ := splitFrontMatter(f, text)
	if f.broken() { // they may be anywhere
		return text
	}
	return strings.Repeat("\n", max(front.line-1, 0)) + front.text
}

// hidesRestriction reports whether a broken file seems to have a restriction that would be
// lost if its good text stood in. A sound access or disabled is not: see keepRestrictions.
func (l *loader) hidesRestriction(f *file, good string) bool {
	path := f.entry.Path
	if extension := strings.ToLower(filepath.Ext(path)); extension != ".md" && extension != ".json" {
		return false
	}
	broken := specOf(l.specs, path)
	text := roughText(path)
	settings := settingsIn(path, text)
	if settings != text {
		good = settingsIn(path, good)
	}
	added := conf.Added(conf.Restrictions(good), conf.Restrictions(settings))
	return slices.ContainsFunc(added, func(r conf.Restriction) bool {
		wasRead := broken != nil && (conf.SameKey(r.Key, "access") && broken.info.Access != "" || conf.SameKey(r.Key, "disabled") && len(broken.disabled) > 0)
		return !wasRead || slices.ContainsFunc(f.problems, func(p Problem) bool { return r.Line <= p.Line && p.Line <= r.LastLine })
	})
}

func specOf(specs []*agentSpec, path string) *agentSpec {
	if i := slices.IndexFunc(specs, func(spec *agentSpec) bool { return spec.info.File == path }); i >= 0 {
		return specs[i]
	}
	return nil
}

// keepRestrictions gives an agent the access and the disabled utilities of its other
// versions: the broken one that it stands in for, and those of earlier folders.
func (l *loader) keepRestrictions(spec *agentSpec, keys *conf.Section) {
	var access, disabled *conf.Value
	for _, old := range l.otherVersions(spec.file.entry) {
		if access == nil {
			access = old.Find("access")
		}
		if disabled == nil && !isManifest(spec.info.File) { // there it is about the agent
			disabled = old.Find("disabled")
		}
	}
	if stated := keys.Get("access"); stated == nil && readAccess(access) == accessAdmins {
		spec.info.Access = accessAdmins
	} else if stated != nil && access != nil && narrowerAccess(spec.info.Access, readAccess(access)) != spec.info.Access {
		reportLift(access, stated, "the limit on who may start "+spec.info.Name)
	}
	for _, name := range itemsOf(disabled) {
		for _, utility := range l.readUtilities(&file{entry: spec.file.entry}, name) {
			if stated := keys.Get("disabled"); !stated.IsSet() {
				spec.disabled = append(spec.disabled, utility.Name)
			} else if !slices.Contains(spec.disabled, utility.Name) {
				reportLift(disabled, stated, "the ban on "+utility.Name)
			}
		}
	}

	if broken := specOf(l.brokenSpecs, spec.info.File); broken != nil && spec.file.standsIn {
		spec.info.Access = narrowerAccess(spec.info.Access, broken.info.Access)
		spec.disabled = append(spec.disabled, broken.disabled...)
	}
}

// narrowerAccess takes b only if it is certain to be narrower. "" is users or admins.
func narrowerAccess(a, b string) string {
	if b == accessAdmins || b == accessUsers && a == accessPublic {
		return b
	}
	return a
}
