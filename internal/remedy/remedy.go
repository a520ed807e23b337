// Package remedy holds the advice in a model's errors that a workspace rewords,
// because its users set a model up in files and not in Go.
package remedy

// Each is the end of an error message.
const (
	CheckModelName  = "check its name, and that the server offers it"
	ChooseResponses = "choose it with openai.WithAPI"
)
