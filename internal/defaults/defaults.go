// Package defaults names the hosted models that troupe uses when its user names none.
// Its tests fail once the table of models has a shutdown date for one of them, or for a model in the manual.
package defaults

// Each is a model's name at its provider.
const (
	OpenAI     = "gpt-6-luna"
	Anthropic  = "claude-sonnet-5-5"
	Gemini     = "gemini-3.8-flash"
	OpenRouter = "openai/" + OpenAI
	DeepSeek   = "deepseek-flash"
	Groq       = "openai/gpt-oss-120b"
	// Azure names a deployment after its model, unless its owner chooses otherwise.
	Azure = OpenAI
	// Image is OpenAI's model for the image generator.
	Image = "gpt-image-2.6-sunburst"
)

// Example shows how to write PROVIDER/MODEL.
const Example = "openai/" + OpenAI
