// Package recorded lets an eval's recording keep what an agent finds out by other means
// than a model or a tool, so that a replay does not depend on its machine.
package recorded

import (
	"context"
	"encoding/json"
)

// A Keeper returns the value under a key: that of find while it records, and else the
// recorded one. If it has none, it returns nil, and fails the replay itself.
type Keeper func(key string, find func() json.RawMessage) json.RawMessage

type keeperKey struct{}

// With returns a context whose values go to keeper, which may be nil.
func With(ctx context.Context, keeper Keeper) context.Context {
	return context.WithValue(ctx, keeperKey{}, keeper)
}

// Value returns what find does, or did when it was recorded. The key says what the value
// is, in words for an error, and must differ wherever the value may.
func Value[T any](ctx context.Context, key string, find func() T) (value T) {
	keep, _ := ctx.Value(keeperKey{}).(Keeper)
	if keep == nil {
		return find()
	}
	_ = json.Unmarshal(keep(key, func() json.RawMessage {
		data, _ := json.Marshal(find())
		return data
	}), &value)
	return value
}
