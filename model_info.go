package troupe

import (
	"cmp"
	"context"
	"time"
)

// ModelInfo is what a model says about itself. A zero field is not known.
// Use [DescribeModel] to find it.
type ModelInfo struct {
	// Provider and Name identify the model, such as "openai" and "gpt-6-luna".
	Provider, Name string
	// ContextWindow is how many tokens the model can hold.
	ContextWindow int
	// MaxOutput is how many tokens one reply can have.
	MaxOutput int
	// Images and PDFs say whether the model reads such files itself, Tools whether it has
	// native tool calls, and Sampling whether it takes a temperature and a top-p.
	Images, PDFs, Tools, Sampling Support
	// Reasoning lists the values of [Settings.Reasoning] that the model is known to take, from the lowest.
	Reasoning []string
	// Price is the provider's list price.
	Price Price
	// Shutdown is the day on which the provider stops serving the model.
	Shutdown time.Time
	// Small says that the model does better with one simple question at a time. Guides and routers then ask it so.
	Small bool
	// Grammar says that the model can hold its reply to a grammar. Its requests then
	// have [Request.TextCalls] whenever it is to write tool calls as text.
	Grammar bool
	// Preview, if set, returns a request as the model would rewrite it, for [Runner.Preview].
	Preview func(context.Context, *Request) *Request
}

// Support says whether a model has an ability. Its zero value means that this is not known.
type Support uint8

// The known values of [Support].
const (
	Supported Support = iota + 1
	Unsupported
)

// A Price is in US dollars for a million tokens. Where CacheRead or CacheWrite is
// zero, such tokens cost as much as other input.
type Price struct {
	Input, Output, CacheRead, CacheWrite float64
	// LongPrompt, if set, is the number of input tokens above which a request costs more.
	LongPrompt int
}

// DescribeModel returns what a model says about itself. A model does that with the method
//
//	Describe() troupe.ModelInfo
//
// A model that wraps another keeps that one's description if it was made by [Wrap],
// or if it has the method
//
//	Unwrap() troupe.Model
//
// Any model can also set just one field, with one of these methods:
//
//	ContextWindow() int
//	Preview(context.Context, *troupe.Request) *troupe.Request
func DescribeModel(model Model) ModelInfo {
	var info ModelInfo
	switch m := model.(type) {
	case describedModel:
		info = m.Describe()
	case unwrappingModel:
		info = DescribeModel(m.Unwrap())
	}
	return info.withMethodsOf(model)
}

type (
	describedModel  interface{ Describe() ModelInfo }
	unwrappingModel interface{ Unwrap() Model }
)

func (info ModelInfo) withMethodsOf(model Model) ModelInfo {
	if m, ok := model.(interface{ ContextWindow() int }); ok {
		info.ContextWindow = cmp.Or(m.ContextWindow(), info.ContextWindow)
	}
	if m, ok := model.(interface {
		Preview(context.Context, *Request) *Request
	}); ok {
		info.Preview = m.Preview
	}
	return info
}

// A wrappedModel is the model that a middleware made, with the description of the model that it was given.
type wrappedModel struct {
	Model
	inner Model
}

func (m *wrappedModel) Describe() ModelInfo { return DescribeModel(m.inner).withMethodsOf(m.Model) }

// keepModelInfo returns outer with the description of inner, unless it has one already.
func keepModelInfo(outer, inner Model) Model {
	switch outer.(type) {
	case describedModel, unwrappingModel:
		return outer
	}
	return &wrappedModel{outer, inner}
}
