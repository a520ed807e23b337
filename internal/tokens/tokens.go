// Package tokens estimates the size of text in a model's tokens, wherever no model has
// reported it. Tokenizers differ, so the estimate errs on the large side.
package tokens

const bytesPerToken = 3

// In returns about how many tokens so many bytes of text are.
func In(bytes int) int { return bytes / bytesPerToken }

// Bytes returns about how much text fits in so many tokens.
func Bytes(tokens int) int { return tokens * bytesPerToken }
