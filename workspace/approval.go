package workspace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
)

// approvals are what the folders' files say of one utility, the earliest first.
type approvals []approvalRule

type approvalRule struct {
	// tool is empty for a rule about every tool.
	tool string
	need troupe.Need
	// listed marks a name in a list, which asks for an approval and so lowers none.
	listed bool
	value  *conf.Value
}

func readApprovals(value *conf.Value) (rules approvals) {
	_, isTruth := value.Truth()
	switch {
	case value == nil:
	case value.IsMapping():
		for _, pair := range value.Pairs() {
			rules = append(rules, approvalRule{tool: cmp.Or(pair.Key(), " "), need: readNeed(pair), value: pair})
		}
	case value.IsList():
		for _, name := range value.Names() {
			rules = append(rules, approvalRule{name.Word(), troupe.NeedApproval, true, name})
		}
	case isTruth || !value.IsSet() || strings.EqualFold(value.Word(), string(troupe.NeedStaff)):
		rules = approvals{{need: readNeed(value), value: value}}
	default:
		value.Want("one of true, false, staff, or a list of tools in [brackets]")
	}
	return rules
}

func readNeed(value *conf.Value) troupe.Need {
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

func stricterNeed(a, b troupe.Need) troupe.Need {
	if a == troupe.NeedStaff || b == "" {
		return a
	}
	return b
}

// decide returns the rule that holds for a tool, after those that apply to it. lifted,
// which may be nil, is told of each that lowers the one before.
func (rules approvals) decide(applies func(approvalRule) bool, lifted func(earlier, later approvalRule)) approvalRule {
	var current approvalRule
	for _, rule := range rules {
		if !applies(rule) {
			continue
		}
		if stricterNeed(current.need, rule.need) != rule.need {
			// Neither a list nor a rule for every tool says that this one needs less.
			if rule.listed || rule.tool == "" && rule.need != "" && current.tool != "" {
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
func (rules approvals) reportLifts(utility string) {
	var names []string
	for _, rule := range rules {
		if !slices.ContainsFunc(names, func(name string) bool { return sameTool(utility, name, rule.tool) }) {
			names = append(names, rule.tool)
		}
	}
	for _, name := range names {
		rules.decide(func(rule approvalRule) bool { return rule.tool == "" || sameTool(utility, name, rule.tool) }, func(earlier, later approvalRule) {
			reportLift(earlier.value, later.value, "the approval of "+cmp.Or(later.tool, earlier.tool, utility))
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
