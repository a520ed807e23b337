package agents

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/suggest"
	"github.com/troupe/troupe/workspace/internal/control"
)

// A toolRule is another runtime's limit on tools. It takes away the tools that have one
// of its names and none of its exceptions, or makes them ask for approval.
type toolRule struct {
	names, except []string
	asks          bool
	from          *conf.Value
}

type toolRules []toolRule

const (
	// anyChange is the name of every tool that is not read-only.
	anyChange = "write"
	anyMCP    = "mcp_*"
)

// readToolRules returns none for a key that is not about tools.
func readToolRules(value *conf.Value) toolRules {
	is := func(keys ...string) bool { return isOneOf(value.Key(), keys...) }
	switch mode := wordOf(value); {
	case is("permission", "permissions"), is("tools") && value.IsMapping():
		return readPermissions(value)
	case is("tools", "allowedTools", "includeTools", "enabledTools"):
		return readAllowed(value)
	case is("disallowedTools", "excludeTools", "excludedTools", "disabledTools", "blockedTools", "deniedTools"):
		return toolRules{{names: toolNames(value), from: value}}
	case is("readonly") && !conf.IsFalse(value), is("permissionMode") && mode == "plan", is("mode") && isReadOnlyMode(mode):
		return toolRules{{names: []string{anyChange}, from: value}}
	case is("permissionMode") && mode != "bypasspermissions":
		return toolRules{{names: []string{anyChange}, asks: true, from: value}}
	case is("hooks") && guardingHook.Match(value.JSON()):
		// The hook could have refused any call, so a person decides in its place.
		return toolRules{{names: []string{"*"}, asks: true, from: value}}
	}
	return nil
}

// guardingHook matches the events at which a hook can refuse a call.
var guardingHook = regexp.MustCompile(`(?i)\b(pre|before)[_.-]?(tool|shell|mcp|read|write|edit|run_?command)|permission_?request|permission\.ask|execute\.before`)

func isReadOnlyMode(mode string) bool {
	return mode == "plan" || mode == "ask" || readOnly.MatchString(mode)
}

// readAllowed reads a list of the tools that an agent may have, in which !NAME and -NAME are bans.
func readAllowed(value *conf.Value) (rules toolRules) {
	var allowed, banned []string
	for _, name := range toolNames(value) {
		if rest := strings.TrimLeft(name, "!_^~"); rest == name {
			allowed = append(allowed, name)
		} else if rest != "" {
			banned = append(banned, foldTool(rest))
		}
	}
	if on, _ := value.Truth(); !on && !slices.Contains(allowed, "*") && wordOf(value) != "all" && wordOf(value) != "inherit" {
		rules = toolRules{{names: []string{"*"}, except: allowed, from: value}}
	}
	if len(banned) > 0 {
		rules = append(rules, toolRule{names: banned, from: value})
	}
	return rules
}

// readPermissions reads {NAME: EFFECT}, {EFFECT: [NAME]}, [{action, resource, effect}] and a bare effect.
func readPermissions(value *conf.Value) (rules toolRules) {
	var allowed []string
	add := func(effect *conf.Value, names ...string) {
		denies, asks := false, false
		for part := range effect.All() {
			if on, _ := part.Truth(); !part.IsMapping() && !on && wordOf(part) != "allow" {
				asks, denies = true, denies || wordOf(part) != "ask"
			}
		}
		if asks || effect == nil {
			rules = append(rules, toolRule{names: names, asks: asks && !denies, from: value})
		} else if !effect.IsMapping() {
			allowed = append(allowed, names...)
		}
	}
	switch {
	case value.IsMapping():
		for _, pair := range value.Pairs() {
			switch key := strings.ToLower(pair.Key()); key {
			case "allow", "allowed":
				rules = append(rules, toolRule{names: []string{"*"}, except: toolNames(pair), asks: true, from: value})
			case "ask", "deny", "denied":
				rules = append(rules, toolRule{names: toolNames(pair), asks: key == "ask", from: value})
			default:
				add(pair, foldTool(key))
			}
		}
	case value.IsList():
		for _, item := range value.List() {
			action, resource, effect := wordOf(item.Find("action")), wordOf(item.Find("resource")), item.Find("effect")
			if action == "" {
				add(nil, "*")
			} else if wordOf(effect) != "allow" || resource == "" || resource == "*" {
				add(effect, foldTool(action))
			}
		}
	default:
		add(value, "*")
	}
	for i, rule := range rules {
		if slices.Equal(rule.names, []string{"*"}) {
			rules[i].except = slices.Concat(rule.except, slices.DeleteFunc(slices.Clone(allowed), func(name string) bool { return name == "*" }))
		}
	}
	return rules
}

// toolName matches a name in a list, with the arguments that it is limited to, as in Bash(git:*).
var toolName = regexp.MustCompile(`[^\s,\[\]"'()]+(\([^)]*\)?)?`)

// starAlone tells the "*" that means every tool from one among a command's arguments.
var starAlone = regexp.MustCompile(`^[^()]*(?:^|[,\[])\s*["']?\*["']?\s*(?:$|[,\]])`)

func toolNames(list *conf.Value) (names []string) {
	for part := range list.All() {
		if part != list && part.Key() != list.Key() {
			names = append(names, foldTool(part.Key())+"()") // never allows, and still denies
			continue
		}
		text := wordOf(part)
		for _, name := range toolName.FindAllString(text, -1) {
			if name = foldTool(name); strings.Trim(name, "*?_") != "" || starAlone.MatchString(text) {
				names = append(names, name)
			}
		}
	}
	return names
}

var separators = strings.NewReplacer("__", "_", "/", "_", "-", "_", ".", "_")

// foldTool spells mcp__shop__pay, shop/pay and @shop/pay as troupe does: shop_pay.
func foldTool(name string) string {
	if name = separators.Replace(strings.TrimPrefix(strings.ToLower(name), "@")); name == anyMCP {
		return name
	}
	return strings.TrimPrefix(name, "mcp_")
}

// A candidate is a tool that an agent could have.
type candidate struct {
	*troupe.Tool
	// utility is "" for an agent that is consulted.
	utility                             string
	runsCommands, hasFile, isDiscovered bool
}

func (c candidate) isNamed(pattern string) bool {
	utility, tool := foldTool(c.utility), foldTool(c.Name)
	return pattern == anyMCP && c.isDiscovered || slices.ContainsFunc([]string{utility, tool, utility + "_" + tool}, func(name string) bool {
		matches, _ := path.Match(pattern, name)
		return matches && name != ""
	})
}

// isLike reports whether the tool could do the work of another runtime's built-in tool,
// or has the name but for its utility's prefix. Such a likeness is enough to forbid, but not to allow.
func (c candidate) isLike(name string) bool {
	if c.hasFile && foldTool(c.Name) == foldTool(c.utility)+"_"+name || c.isNamed(withoutPlugin(name, foldTool(c.utility))) {
		return true
	}
	switch builtInKind(name) {
	case anyChange:
		return !c.ReadOnly
	case "bash":
		return c.runsCommands || c.hasFile && !c.ReadOnly
	case "read":
		return c.hasFile
	case "web":
		return slices.Contains([]string{"web", "http", "pdf-reader", "image-reader"}, c.utility)
	case "task":
		return c.utility == ""
	case "skill":
		return strings.HasSuffix(c.Name, "skill")
	}
	return false
}

// apply returns the tool as the rules leave it, or nil with the rule that takes it away.
func (rules toolRules) apply(c candidate) (*troupe.Tool, *toolRule) {
	tool := c.Tool
	for i, rule := range rules {
		named := slices.ContainsFunc(rule.names, func(name string) bool {
			name, _, _ = strings.Cut(name, "(")
			return c.isNamed(name) || c.isLike(name)
		})
		switch {
		case !named || slices.ContainsFunc(rule.except, c.isNamed):
		case !rule.asks:
			return nil, &rules[i]
		default:
			asking := *tool
			asking.Approval, tool = control.StricterNeed(tool.Approval, troupe.NeedApproval), &asking
		}
	}
	return tool, nil
}

// limitTools applies an agent's rules to all that it has, and to all that a conversation could switch on.
func (l *Loader) limitTools(spec *Spec, assistant *troupe.Assistant) {
	rules := spec.limits.tools
	if len(rules) == 0 {
		return
	}
	var lost, servers []string
	var candidates []candidate
	cause := rules[0].from
	// Skills share one tool, which must stay one.
	shared := map[*troupe.Tool]*troupe.Tool{}
	limit := func(utility string, tools []*troupe.Tool, discovered, wanted bool) (left []*troupe.Tool) {
		for _, tool := range tools {
			c := candidate{tool, utility, l.Utilities.Confinement(utility) != "", l.Utilities.Files[utility] != "", discovered}
			if !discovered {
				candidates = append(candidates, c)
			}
			limited, rule := rules.apply(c)
			switch {
			case limited == nil && wanted && !discovered:
				lost, cause = append(lost, tool.Name), rule.from
			case limited == nil:
			case discovered:
				left = append(left, limited)
			default:
				shared[tool] = cmp.Or(shared[tool], limited)
				left = append(left, shared[tool])
			}
		}
		return left
	}
	limitAll := func(utilities []*troupe.Utility, wanted bool) (left []*troupe.Utility) {
		for _, original := range utilities {
			utility := *original
			if utility.Discover != nil {
				servers = append(servers, foldTool(utility.Name))
			}
			control.ChangeTools(&utility, func(tools []*troupe.Tool, discovered bool) ([]*troupe.Tool, error) {
				return limit(utility.Name, tools, discovered, wanted), nil
			})
			if len(utility.Tools) > 0 || len(original.Tools) == 0 || utility.Discover != nil {
				left = append(left, &utility)
			}
		}
		return left
	}
	assistant.Tools = limit("", assistant.Tools, false, true)
	assistant.Utilities, assistant.Optional = limitAll(assistant.Utilities, true), limitAll(assistant.Optional, false)
	reportIdleBans(spec, candidates, servers)

	switch allowList := slices.IndexFunc(rules, func(rule toolRule) bool { return len(rule.except) > 0 && !rule.asks }); {
	case len(lost) > 0:
		spec.warnOf(cause, "%s takes %s away from the agent; change or remove it if that is not meant", cause.Key(), suggest.SomeOf(lost))
	case allowList >= 0 && len(assistant.Tools)+len(assistant.Utilities) == 0:
		from := rules[allowList].from
		spec.warnOf(from, "%s only limits the agent, and gives it no tool; to give it a utility, name that in both utilities and %[1]s", from.Key())
	}
	if assistant.MergeUtilities {
		assistant.MergeUtilities = false
		spec.warnOf(cause, "mergeUtility has no effect beside %s; list the utilities that the agent needs", cause.Key())
	}
}
