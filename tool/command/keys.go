package command

import (
	"context"
	"fmt"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
)

// section opens an object, and counts its repeated keys.
func (m *manifest) section(object *conf.Value) *conf.Section {
	before := len(m.faults)
	keys := object.Section()
	m.keyFaults += len(m.faults) - before
	return keys
}

// unknown reports the keys that nothing has asked for.
func (m *manifest) unknown(keys *conf.Section) {
	keys.Unknown(func(value *conf.Value, format string, args ...any) {
		m.keyFaults++
		if place := placeOf(value.Key()); place != "" {
			format, args = "unknown key %q; %s", []any{value.Key(), place}
		}
		value.Errorf(format, args...)
	})
}

// placeOf says where a key belongs that troupe knows elsewhere.
func placeOf(key string) string {
	switch strings.ToLower(key) {
	case "approval", "readonly", "idempotent", "timeout", "privileged", "workingdirectory":
		return "move it into each function that needs it, beside its command"
	case "bind", "env", "readpaths", "maxoutputbytes":
		return "set it under the utility's name in troupe.yaml"
	}
	return ""
}

func (m *manifest) otherFaults() int { return len(m.faults) - m.keyFaults }

// withhold makes every call fail, without first asking a person to approve it.
func withhold(utility *troupe.Utility) {
	err := fmt.Errorf("%s is out of order until the keys of its manifest are fixed; nothing was run", utility.Name)
	for _, tool := range utility.Tools {
		tool.Approval = ""
		tool.Run = func(context.Context, *troupe.Invocation) (troupe.Result, error) { return troupe.Result{}, err }
	}
}
