package htmltext

import "regexp"

var (
	spreadingStyle = regexp.MustCompile(`(?i)(^|[;\s])display\s*:\s*(inline-)?(flex|grid)`)
	apartStyle     = regexp.MustCompile(`(?i)(^|[;\s])(display\s*:\s*(block|flex|grid|table|list-item|inline-)|float\s*:\s*[lr]|` +
		`position\s*:\s*(absolute|fixed)|(margin|padding)-(left|right|inline[a-z-]*)\s*:\s*[0.]*[1-9])`)
	raisingStyle  = regexp.MustCompile(`(?i)vertical-align\s*:\s*super`)
	loweringStyle = regexp.MustCompile(`(?i)vertical-align\s*:\s*sub`)
	strikingStyle = regexp.MustCompile(`(?i)text-decoration[^;]*line-through`)
)

// applyStyle follows the parts of an element's own style that change how its text reads.
func (r *reader) applyStyle(t tag, e, parent *element) {
	e.isApart, e.hasClass = parent.spreads, t.has("class")
	if style := t.attrs["style"]; style != "" {
		e.isApart, e.spreads = e.isApart || apartStyle.MatchString(style), spreadingStyle.MatchString(style)
		e.struck = e.struck || strikingStyle.MatchString(style)
		if raisingStyle.MatchString(style) {
			e.offset = 1
		} else if loweringStyle.MatchString(style) {
			e.offset = -1
		}
	}
	r.space, r.seam = r.space || e.isApart, r.seam || r.closed && (e.hasClass || parent.hasClass)
}
