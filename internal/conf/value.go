package conf

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

type kind int

const (
	null kind = iota
	scalar
	list
	mapping
)

// A Value is a text, a list or a mapping, with the key and line it stands at.
type Value struct {
	source *Source
	key    string
	line   int
	kind   kind
	text   string
	// written is the text before ${VAR} was expanded. Messages quote it, since a
	// variable may hold a secret.
	written string
	quoted  bool
	items   []*Value
	// unset names the variables of the text that had no value.
	unset []string
	// unknownKey is set once the key is known to be unknown.
	unknownKey string
}

// Key is the value's key as it was written. A list's items share their list's.
func (v *Value) Key() string { return v.key }

// Line is the value's line in its file, or 0.
func (v *Value) Line() int {
	if v == nil {
		return 0
	}
	return v.line
}

// File is that of the value's [Source].
func (v *Value) File() string { return v.source.File }

// IsSet reports whether a value was given. A key with nothing after it has none.
func (v *Value) IsSet() bool { return v != nil && v.kind != null }

// Errorf reports an error at the value's line.
func (v *Value) Errorf(format string, args ...any) {
	v.source.Report(Fault{Line: v.line, Message: fmt.Sprintf(format, args...), UnknownKey: v.unknownKey})
}

// Warnf reports a warning at the value's line.
func (v *Value) Warnf(format string, args ...any) {
	v.source.Report(Fault{Line: v.line, Warning: true, Message: fmt.Sprintf(format, args...)})
}

// Want reports that the value is not what it must be.
func (v *Value) Want(what string) {
	got := [...]string{null: "nothing", scalar: fmt.Sprintf("%.60q", v.written), list: "a list", mapping: "a mapping"}[v.kind]
	subject := v.key
	if subject == "" {
		subject = "the settings"
	}
	v.Errorf("%s must be %s, not %s", subject, what, got)
}

func (v *Value) duplicate(firstLine int) {
	v.Errorf("%s is already set on line %d; remove one of them", v.key, firstLine)
}

// Text returns a text, or a number or boolean as it was written.
func (v *Value) Text() string {
	if !v.IsSet() {
		return ""
	}
	if v.kind != scalar {
		v.Want("a text (in quotes, if it has brackets or a colon)")
	}
	return v.text
}

// Word returns a text without the space around it.
func (v *Value) Word() string { return strings.TrimSpace(v.Text()) }

// Truth reads true, yes, on and their opposites, and reports no fault.
func (v *Value) Truth() (truth, ok bool) {
	if v == nil {
		return false, false
	}
	switch strings.ToLower(strings.TrimSpace(v.text)) {
	case "true", "yes", "on", "1":
		return true, true
	case "false", "no", "off", "0":
		return false, true
	}
	return false, false
}

// Bool returns true or false.
func (v *Value) Bool() bool {
	truth, ok := v.Truth()
	if v.IsSet() && !ok {
		v.Want("true or false")
	}
	return truth
}

// Count returns a whole number of at least least.
func (v *Value) Count(least int) int {
	if !v.IsSet() {
		return 0
	}
	n, err := strconv.ParseInt(strings.ReplaceAll(strings.TrimSpace(v.text), "_", ""), 10, 32)
	if err != nil || int(n) < least {
		v.Want(fmt.Sprintf("a whole number from %d up, in digits only", least))
		return 0
	}
	return int(n)
}

// Number returns a number from low to high, or nil.
func (v *Value) Number(low, high float64) *float64 {
	if !v.IsSet() {
		return nil
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(v.text), 64)
	if err != nil || math.IsNaN(n) || n < low || n > high {
		v.Want(fmt.Sprintf("a number from %v to %v, such as 0.5", low, high))
		return nil
	}
	return &n
}

// Duration returns a time such as 30s or 2m. A bare number counts seconds.
func (v *Value) Duration() time.Duration {
	if !v.IsSet() {
		return 0
	}
	text := strings.ToLower(strings.ReplaceAll(v.text, " ", ""))
	if strings.Trim(text, "0123456789.") == "" {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		v.Want("a time such as 30s or 2m")
		return 0
	}
	return d
}

// OneOf returns the choice that the value names, in any letter case.
func (v *Value) OneOf(choices ...string) string {
	if !v.IsSet() {
		return ""
	}
	for _, choice := range choices {
		if strings.EqualFold(strings.TrimSpace(v.text), choice) {
			return choice
		}
	}
	v.Want("one of " + strings.Join(choices, ", "))
	return ""
}

// List returns a list's items. A single value is a list of one.
func (v *Value) List() []*Value {
	switch {
	case !v.IsSet():
		return nil
	case v.kind == list:
		return v.items
	}
	return []*Value{v}
}

// Names is like List for names, which may also be written "a, b".
func (v *Value) Names() []*Value {
	var names []*Value
	for _, item := range v.List() {
		if item.kind > scalar {
			item.Want("a list of names, such as [a, b]")
			continue
		}
		for word := range strings.SplitSeq(item.text, ",") {
			name := *item
			if name.text = strings.TrimSpace(word); name.text != "" {
				names = append(names, &name)
			}
		}
	}
	return names
}

// Pairs returns the values of a mapping whose keys are the user's own, in order.
func (v *Value) Pairs() []*Value {
	if !v.IsSet() {
		return nil
	}
	if v.kind != mapping {
		v.Want(`"key: value" pairs, with a space after each colon`)
		return nil
	}
	return v.items
}

// IsList reports whether the value was written as a list.
func (v *Value) IsList() bool { return v != nil && v.kind == list }

// IsMapping reports whether the value was written as a mapping.
func (v *Value) IsMapping() bool { return v != nil && v.kind == mapping }
