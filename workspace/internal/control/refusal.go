package control

import (
	"context"
	"fmt"
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/suggest"
)

// OutOfOrder is a refusal. It tells the model no more than what has to happen first.
func OutOfOrder(utility, until string) error {
	return fmt.Errorf("%s is out of order until %s; nothing was run", utility, until)
}

// Withhold makes each call fail, without first asking a person to approve it.
func Withhold(utility *troupe.Utility, refusal error) {
	if utility.Discover != nil {
		utility.Discover = func(context.Context) ([]*troupe.Tool, error) { return nil, refusal }
	}
	utility.Tools = slices.Clone(utility.Tools)
	for i, tool := range utility.Tools {
		utility.Tools[i] = &troupe.Tool{
			Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters, Unchecked: true,
			ReadOnly: tool.ReadOnly, Contained: true, When: tool.When, Hidden: tool.Hidden,
			Run: func(context.Context, *troupe.Invocation) (troupe.Result, error) { return troupe.Result{}, refusal },
		}
	}
}

// UnsetRefusal is the refusal of a utility whose settings need environment variables that are not set.
func UnsetRefusal(utility string, variables []string) error {
	return OutOfOrder(utility, "the environment has a value for "+suggest.SomeOf(slices.Compact(slices.Sorted(slices.Values(variables)))))
}
