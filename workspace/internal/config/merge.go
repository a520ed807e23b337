package config

import (
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/workspace/internal/source"
)

// A limit is a setting, besides approval and bind, that restricts what tools or users may do.
type limit struct {
	key string
	// lifts reports whether later allows something that earlier does not. Either may be nil.
	lifts func(earlier, later *conf.Value) bool
}

var (
	topLimits     = []limit{{"sandbox", SwitchesOff}}
	utilityLimits = []limit{
		{"sandbox", SwitchesOff}, {"forwardAuthorization", switchesOn}, {"allowHosts", addsNames}, {"readPaths", addsNames},
		{"exclude", func(earlier, later *conf.Value) bool { return addsNames(later, earlier) }},
		{"include", func(earlier, later *conf.Value) bool {
			return len(namesOf(earlier)) > 0 && (len(namesOf(later)) == 0 || addsNames(earlier, later))
		}},
	}
	serverLimits = []limit{
		{"readOnly", SwitchesOff}, {"logText", switchesOn},
		{"userState", addsNames}, {"usersSee", addsNames}, {"hosts", addsNames}, {"origins", addsNames},
		{"userTurns", becomesNone}, {"userStreams", becomesNone}, {"userRequestsPerMinute", becomesNone}, {"userTokensPerDay", becomesNone},
		{"userStorageMB", becomesNone}, {"userLogMB", becomesNone},
	}
)

// SwitchesOff reports whether later turns off a switch that earlier turns on. Either may be nil.
func SwitchesOff(earlier, later *conf.Value) bool {
	return earlier.IsSet() && !conf.IsFalse(earlier) && (!later.IsSet() || conf.IsFalse(later))
}

func switchesOn(earlier, later *conf.Value) bool { return SwitchesOff(later, earlier) }

func addsNames(earlier, later *conf.Value) bool {
	known := namesOf(earlier)
	return slices.ContainsFunc(namesOf(later), func(name string) bool { return !slices.Contains(known, name) })
}

func becomesNone(earlier, later *conf.Value) bool {
	return slices.Contains(namesOf(later), "none") && !slices.Contains(namesOf(earlier), "none")
}

func namesOf(value *conf.Value) []string {
	var names []string
	for _, name := range conf.Words(value) {
		names = append(names, strings.ToLower(name))
	}
	return names
}

// merge lays a later folder's troupe.yaml over an earlier one's, key by key.
// Approval and bind are read from each file in turn: see [control.Read].
func merge(earlier, later *conf.Value) *conf.Value {
	return mergeSection(earlier, later, topLimits, func(earlier, later *conf.Value) *conf.Value {
		switch key := later.Key(); {
		case conf.SameKey(key, "utilities"):
			return conf.Merge(earlier, later, strings.EqualFold, func(earlier, later *conf.Value) *conf.Value {
				return mergeSection(earlier, later, utilityLimits, mergeSetting)
			})
		case conf.SameKey(key, "providers"):
			return conf.Merge(earlier, later, strings.EqualFold, func(earlier, later *conf.Value) *conf.Value {
				return mergeSection(earlier, later, nil, mergeSetting)
			})
		case conf.SameKey(key, "server"):
			return mergeSection(earlier, later, serverLimits, mergeSetting)
		}
		return mergeSetting(earlier, later)
	})
}

func mergeSection(earlier, later *conf.Value, limits []limit, merge func(earlier, later *conf.Value) *conf.Value) *conf.Value {
	return conf.Merge(earlier, later, conf.SameKey, func(earlier, later *conf.Value) *conf.Value {
		merged := merge(earlier, later)
		for _, limit := range limits {
			if conf.SameKey(limit.key, later.Key()) && limit.lifts(earlier, merged) {
				source.ReportLift(earlier, later, "the limit of "+limit.key)
			}
		}
		return merged
	})
}

func mergeSetting(earlier, later *conf.Value) *conf.Value {
	switch key := later.Key(); {
	case conf.SameKey(key, "exclude") && len(conf.Words(later)) > 0:
		return conf.Join(earlier, later)
	case conf.SameKey(key, "headers"):
		return conf.Merge(earlier, later, strings.EqualFold, mergeData)
	case conf.SameKey(key, "oidc"):
		return mergeSection(earlier, later, nil, mergeSetting)
	case isAddress(key): // left blank, it is an error rather than the earlier folder's server
		return later
	}
	return mergeData(earlier, later)
}

// mergeData merges mappings whose keys are the user's own.
func mergeData(earlier, later *conf.Value) *conf.Value {
	return conf.Merge(earlier, later, func(a, b string) bool { return a == b }, mergeData)
}

func isAddress(key string) bool {
	return slices.ContainsFunc([]string{"baseAddress", "tokenAddress", "searchAddress", "baseUrl"}, func(known string) bool { return conf.SameKey(known, key) })
}

// stricterSettings returns own with each limit that is tighter in other. It is not
// exact if a limit of each allows something that the other's does not.
func stricterSettings(own, other *conf.Value, limits []limit) (settings *conf.Value, exact bool) {
	settings, exact = own, true
	for _, limit := range limits {
		mine, theirs := own.Find(limit.key), other.Find(limit.key)
		switch {
		case !limit.lifts(theirs, mine):
		case theirs == nil:
			settings = settings.Without(limit.key)
		case !limit.lifts(mine, theirs):
			settings = settings.With(theirs)
		case limit.key == "exclude":
			settings = settings.With(conf.Join(mine, theirs))
		default:
			exact = false
		}
	}
	return settings, exact
}
