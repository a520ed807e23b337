package guide

import (
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
)

func TestMissingFollowsRulesThatJoinFields(t *testing.T) {
	const (
		ifMail = `"if":{"properties":{"by":{"const":"mail"}},"required":["by"]},"then":{"required":["mail"]},"else":{"required":["phone"]}`
		either = `"anyOf":[{"required":["phone"]},{"required":["mail"]}]`
	)
	for _, c := range [][3]string{
		{`"required":["phone","by","gone"]`, `{}`, "by phone"},
		{`"allOf":[{"required":["by"]},{"$ref":"#/$defs/a"}],"$defs":{"a":{"required":["by","mail"],"$ref":"#/$defs/a"}}`, `{}`, "by mail"},
		{`"dependentRequired":{"by":["mail"]}`, `{}`, ""},
		{`"dependentRequired":{"by":["mail"]}`, `{"by":"x"}`, "mail"},
		{ifMail, `{"by":"mail"}`, "mail"},
		{ifMail, `{"by":"call"}`, "phone"},
		{either, `{}`, "mail phone"},
		{either, `{"mail":"x"}`, ""},
	} {
		artifact, err := troupe.ParseSchema([]byte(`{"properties":{"by":{},"mail":{},"phone":{}},` + c[0] + `}`))
		if err != nil {
			t.Fatal(err)
		}
		f, err := newForm(artifact, false)
		if err != nil {
			t.Fatal(err)
		}
		answers, _ := jsonx.Parse([]byte(c[1]))
		if got := strings.Join(f.missing(answers), " "); got != c[2] {
			t.Errorf("%s with %s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
