package control

import (
	"cmp"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/workspace/internal/source"
)

// Approvals are what the folders' files say of one utility, the earliest first.
type Approvals []Rule

// A Rule says who must approve the calls of a tool.
type Rule struct {
	// Tool is empty for a rule about every tool.
	Tool string
	Need troupe.Need
	// listed marks a name in a list, which asks for an approval and so lowers none.
	listed bool
	value  *conf.Value
}

func readApprovals(value *conf.Value) (rules Approvals) {
	_, isTruth := value.Truth()
	switch {
	case value == nil:
	case value.IsMapping():
		for _, pair := range value.Pairs() {
			rules = append(rules, Rule{Tool: cmp.Or(pair.Key(), " "), Need: ReadNeed(pair), value: pair})
		}
	case value.IsList():
		for _, name := range value.Names() {
			rules = append(rules, Rule{name.Word(), troupe.NeedApproval, true, name})
		}
	case isTruth || !value.IsSet() || strings.EqualFold(value.Word(), string(troupe.NeedStaff)):
		rules = Approvals{{Need: ReadNeed(value), value: value}}
	default:
		value.Want("one of true, false, staff, or a list of tools in [brackets]")
	}
	return rules
}

// ReadNeed reads true, false or staff.
func ReadNeed(value *conf.Value) troupe.Need {
	switch on, isTruth := value.Truth(); {
	case !value.IsSet():
		value.Want("true, false or staff")
	case on:
		return troupe.NeedApproval
	case !isTruth:
		return troupe.Need(value.OneOf("true", "false", string(troupe.NeedStaff)))
	}
	return ""
}

// StricterNeed returns the stricter of two approvals.
func StricterNeed(a, b troupe.Need) troupe.Need {
	if a == troupe.NeedStaff || b == "" {
		return a
	}
	return b
}

// decide returns the rule that holds for a tool, after those that apply to it. lifted,
// which may be nil, is told of each that lowers the one before.
func (rules Approvals) decide(applies func(Rule) bool, lifted func(earlier, later Rule)) Rule {
	var current Rule
	for _, rule := range rules {
		if !applies(rule) {
			continue
		}
		if StricterNeed(current.Need, rule.Need) != rule.Need {
			// Neither a list nor a rule for every tool says that this one needs less.
			if rule.listed || rule.Tool == "" && rule.Need != "" && current.Tool != "" {
				continue
			}
			if lifted != nil {
				lifted(current, rule)
			}
		}
		current = rule
	}
	return current
}

// reportLifts goes by the names in the rules, since a server's tools are not known yet.
func (rules Approvals) reportLifts(utility string) {
	var names []string
	for _, rule := range rules {
		if !slices.ContainsFunc(names, func(name string) bool { return sameTool(utility, name, rule.Tool) }) {
			names = append(names, rule.Tool)
		}
	}
	for _, name := range names {
		rules.decide(func(rule Rule) bool { return rule.Tool == "" || sameTool(utility, name, rule.Tool) }, func(earlier, later Rule) {
			source.ReportLift(earlier.value, later.value, "the approval of "+cmp.Or(later.Tool, earlier.Tool, utility))
		})
	}
}

var plainName = strings.NewReplacer("-", "_", ".", "_", " ", "_")

// namesTool reports whether name means the tool, with or without the utility's prefix.
func namesTool(utility, name, tool string) bool {
	name, tool = plainName.Replace(name), plainName.Replace(tool)
	return strings.EqualFold(name, tool) || strings.EqualFold(plainName.Replace(utility)+"_"+name, tool)
}

func sameTool(utility, a, b string) bool { return namesTool(utility, a, b) || namesTool(utility, b, a) }
