package troupe

import (
	"context"
	"slices"
	"unicode/utf8"

	"github.com/troupe/troupe/internal/secret"
)

// masked takes configured secrets and the caller's credential out of what a tool
// returns, before middleware, the log or a model sees it.
func masked(run ToolFunc) ToolFunc {
	return func(ctx context.Context, call *Invocation) (Result, error) {
		result, err := run(ctx, call)
		credential := Credential(ctx)
		result.Text, result.Parts = secret.Mask(result.Text, credential), slices.Clone(result.Parts)
		result.Notices = slices.Clone(result.Notices)
		for i, text := range result.Notices {
			result.Notices[i] = secret.Mask(text, credential)
		}
		for i := range result.Parts {
			part := &result.Parts[i]
			if part.Menu != nil {
				*part = part.Menu.partWith(func(text string) string { return secret.Mask(text, credential) })
			}
			part.Name, part.Text = secret.Mask(part.Name, credential), secret.Mask(part.Text, credential)
			if len(part.Data) > 0 && utf8.Valid(part.Data) {
				part.Data = []byte(secret.Mask(string(part.Data), credential))
			}
		}
		return result, secret.MaskError(err, credential)
	}
}
