// Package modelname lets a model say who it is to middleware, which sees only
// the wrappers around it.
//
//	ctx = modelname.Listen(ctx, func(provider, model string) { ... }) // in middleware
//	ctx = modelname.Tell(ctx, "openai", "gpt-6-luna")                 // in a model
package modelname

import "context"

type key struct{}

// Listen returns a context in which each model that is asked calls hear.
func Listen(ctx context.Context, hear func(provider, model string)) context.Context {
	return context.WithValue(ctx, key{}, hear)
}

// Tell names a model to the listener, if there is one. The result has no listener,
// so that a client that the model is built on cannot name itself instead.
func Tell(ctx context.Context, provider, model string) context.Context {
	hear, _ := ctx.Value(key{}).(func(provider, model string))
	if hear == nil {
		return ctx
	}
	hear(provider, model)
	return Listen(ctx, nil)
}
