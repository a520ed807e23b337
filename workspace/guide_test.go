package workspace_test

import (
	"strings"
	"testing"

	"github.com/troupe/troupe/guide"
)

const form = "artifact: {properties: {zip: {type: string, pattern: '^\\d+$'}, age: {type: integer}}}"

func TestAGuideInAFile(t *testing.T) {
	requests := serveModel(t, call("take_turn", `{"artifact":{"age":"7","zip":"01"},"message":"Hi"}`))
	ws := load(t, files{"agents/a.md": front("Type: Guide\n"+form+"\nBudget: {Minutes: 7.5, Mode: Exact,}\nrules:\n- Say this: hello\n- Be brief.", "A clinic.")})
	wantProblems(t, ws)
	c := talkTo(t, ws, "")
	equal(t, c.Say("Aged 7, from 01."), "a: Hi")
	p, _ := guide.ProgressOf(c.Log()[len(c.Log())-3])
	equal(t, []any{string(p.Artifact), *p.Remaining}, []any{`{"zip":"01","age":7}`, 2})
	system := requests()[0].Messages[0].Content
	equal(t, strings.HasPrefix(system, "A clinic.") && strings.HasSuffix(system, "- Say this: hello\n- Be brief."), true)
}

func TestFaultsInGuides(t *testing.T) {
	field := func(schema string) string { return "artifact:\n  properties:\n    a: " + schema }
	for want, yaml := range map[string]string{
		"2: a guide needs a form":                             "rules: [x]",
		"4: turns must be a whole number":                     form + "\nbudget: {turns: 0}",
		"4: seconds must be a number above 0":                 form + "\nbudget: {seconds: 0}",
		"4: minutes must be a number":                         form + "\nbudget: {minutes: -1}",
		"4: a budget is above zero, and at most":              form + "\nbudget: {turns: 1000001}",
		"4: mode must be one of exact, maximum":               form + "\nbudget: {turns: 2, mode: about}",
		"6: a budget has only one of":                         form + "\nbudget:\n  turns: 2\n  minutes: 2",
		"4: the budget needs turns":                           form + "\nbudget: {mode: exact}",
		"4: budget must be like":                              form + "\nbudget: 5",
		"3: artifact must be a JSON Schema":                   "artifact: form.json",
		`3: artifact: the artifact must be a schema`:          "artifact: {type: array}",
		`3: "name" is no keyword of JSON Schema`:              "artifact: {name: {type: string}}",
		"5: a must be a JSON Schema":                          field("string"),
		"5: type must be one of":                              field("{type: text}"),
		"5: the pattern cannot be used":                       field("{pattern: '(?=x)'}"),
		`5: "patern" is no keyword`:                           field("{patern: x}"),
		"5: enum must be a list":                              field("{items: {enum: x}}"),
		"5: an empty enum":                                    field("{enum: []}"),
		"5: date is a format, not a type":                     field("{type: date}"),
		`5: "in full" is no keyword of JSON Schema; put text`: field("{description: Name, in full}"),
		`6: the required field "b" is not among`:              field("{}\n  required: [b]"),
	} {
		t.Run(want, func(t *testing.T) {
			wantProblems(t, load(t, files{"agents/a.md": front("type: guide\n" + yaml)}), "error agents/a.md:"+want)
		})
	}
}

func TestAFormatThatIsNotCheckedIsReported(t *testing.T) {
	ws := load(t, files{"agents/a.md": front("type: guide\nartifact:\n  properties:\n    a: {format: Date}\n    b: {format: phone}\n    c: {format: email}")})
	wantProblems(t, ws, `warning agents/a.md:5: the format "Date" is not checked (did you mean "date"?)`, `warning agents/a.md:6: the format "phone" is not checked; use a pattern`)
}

func TestAFieldThatMayBeTheGuidesOwnWorkIsReported(t *testing.T) {
	ws := load(t, files{"agents/a.md": front("type: guide\nartifact:\n  properties:\n    feedback: {}\n    summary: {generated: true}\n    verdict: {generated: false}")})
	wantProblems(t, ws, "warning agents/a.md:5: feedback is kept only if the user says it; add generated: true")
}
