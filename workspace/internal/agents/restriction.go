package agents

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace/internal/source"
)

// HidesRestriction reports whether a broken file seems to have a restriction that would be
// lost if its good text stood in. The keys access and disabled are not lost if they
// could be read, because [Loader.KeepRestrictions] carries them over.
func (l *Loader) HidesRestriction(f *source.File, good string) bool {
	path := f.Entry.Path
	if extension := strings.ToLower(filepath.Ext(path)); extension != ".md" && extension != ".json" {
		return false
	}
	broken := specOf(l.Specs, path)
	added := conf.Added(source.RestrictionsOf(path, good), source.RestrictionsOf(path, source.RoughText(path)))
	return slices.ContainsFunc(added, func(r conf.Restriction) bool {
		wasRead := broken != nil && (conf.SameKey(r.Key, "access") && broken.Info.Access != "" || conf.SameKey(r.Key, "disabled") && len(broken.Disabled) > 0)
		return !wasRead || slices.ContainsFunc(f.Problems, func(p catalog.Problem) bool { return r.Line <= p.Line && p.Line <= r.LastLine })
	})
}

func specOf(specs []*Spec, path string) *Spec {
	if i := slices.IndexFunc(specs, func(spec *Spec) bool { return spec.Info.File == path }); i >= 0 {
		return specs[i]
	}
	return nil
}

// KeepRestrictions gives an agent the access, the disabled utilities and the limits of its other
// versions: the broken one that it stands in for, and those of earlier folders.
func (l *Loader) KeepRestrictions(spec *Spec, keys *conf.Section) {
	var access, disabled *conf.Value
	versions := l.Tree.OtherVersions(spec.File.Entry)
	for _, old := range versions {
		if access == nil {
			access = old.Find("access")
		}
		if disabled == nil && !source.IsJSON(spec.Info.File) { // In agent.json, "disabled" is about the agent itself.
			disabled = unlessTruth(old.Find("disabled"))
		}
	}
	if !source.IsJSON(spec.Info.File) {
		keepLimits(spec, keys, versions)
	}
	if stated := keys.Get("access"); stated == nil && ReadAccess(access) == accessAdmins {
		spec.Info.Access = accessAdmins
	} else if stated != nil && access != nil && narrowerAccess(spec.Info.Access, ReadAccess(access)) != spec.Info.Access {
		source.ReportLift(access, stated, "the limit on who may start "+spec.Info.Name)
	}
	for _, name := range source.Items(disabled) {
		for _, utility := range l.Utilities.ReadList(&source.File{Entry: spec.File.Entry}, name, l.Protected) {
			if stated := keys.Get("disabled"); !stated.IsSet() {
				spec.Disabled = append(spec.Disabled, utility.Name)
			} else if !slices.Contains(spec.Disabled, utility.Name) {
				source.ReportLift(disabled, stated, "the ban on "+utility.Name)
			}
		}
	}

	if broken := specOf(l.BrokenSpecs, spec.Info.File); broken != nil && spec.File.StandsIn {
		spec.Info.Access = narrowerAccess(spec.Info.Access, broken.Info.Access)
		spec.Disabled = append(spec.Disabled, broken.Disabled...)
		spec.limits.add(broken.limits)
	}
}

// keepLimits gives an agent each limit that it does not state anew, from the latest version that has it.
func keepLimits(spec *Spec, keys *conf.Section, versions []*conf.Value) {
	all := slices.Clone(limitKeys)
	for _, old := range slices.DeleteFunc(slices.Clone(versions), func(old *conf.Value) bool { return !old.IsMapping() }) {
		for _, pair := range old.Pairs() {
			if !isKnownKey(pair.Key()) && len(guessToolRules(pair)) > 0 && !isOneOf(pair.Key(), all...) {
				all = append(all, pair.Key())
			}
		}
	}
	for _, key := range all {
		i := slices.IndexFunc(versions, func(old *conf.Value) bool { return old.Find(key) != nil })
		if i < 0 {
			continue
		}
		if old, now := versions[i].Find(key), keys.Peek(key); now == nil {
			spec.limits.read(old)
		} else if new(limits).read(old) && !bytes.Equal(old.JSON(), now.JSON()) {
			source.ReportLift(old, now, "the earlier value of "+old.Key())
		}
	}
}
