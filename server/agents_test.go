package server_test

import (
	"os"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/model/modeltest"
	"github.com/troupe/troupe/workspace"
)

func TestEditingAgents(t *testing.T) {
	r := newRig(t, withFiles(map[string]string{"agents/sums.md": "---\n# mine\nutilities: [calculator]\naccess: users\n---\nAdd up.\n", "agents/broken.md": "{% if %}"}))
	r.ann.do("GET /api/agents", "").want(200, `{"id":"sums","name":"sums","type":"task","access":"users","functions":[],"utilities":["calculator"]`, `"default":"helper"`)
	r.admin.do("GET /api/problems", "").want(200, "broken.md")
	r.admin.do("POST /api/conversations", `{"agent":"broken"}`).want(409, "broken.md")
	r.ann.do("POST /api/conversations", `{"agent":"broken"}`).want(400, "unknown agent")
	r.admin.do("GET /api/agents/helper", "").want(200, `"editable":false`)

	sums := as[workspace.Definition](r.admin.do("GET /api/agents/sums", "").want(200))
	edit := `{"version":"` + sums.Version + `","instruction":"Subtract.","utilities":{"calculator":"off"}}`
	r.admin.do("PATCH /api/agents/sums", `{"version":"`+sums.Version+`","instruction":"{% if %}"}`).want(400)
	r.admin.do("PATCH /api/agents/sums", edit).want(200)
	r.admin.do("PATCH /api/agents/sums", edit).want(409)
	r.admin.do("PATCH /api/agents/helper", edit).want(400, "written in Go")
	text, _ := os.ReadFile(sums.File)
	contains(t, string(text), "# mine")
	r.admin.do("GET /api/agents/sums/prompt", "").want(200, `"system":"Subtract."`, `"tools":[]`)

	r.admin.do("POST /api/agents", `{"name":"poet","instruction":"Rhyme."}`).want(201)
	for name, status := range map[string]int{"POET": 409, "helper": 409, "../up": 400, "": 400} {
		r.admin.do("POST /api/agents", `{"name":"`+name+`"}`).want(status)
	}
	r.stop()
	r.options.Settings.ReadOnly = true
	r.start()
	r.admin.do("POST /api/agents", `{"name":"other"}`).want(403, "readOnly")
}

func TestTryingATool(t *testing.T) {
	r := newRig(t, withFiles(nil))
	r.admin.do("GET /api/utilities", "").want(200, `"name":"calculator"`, `"name":"danger"`)
	r.admin.do("GET /api/utilities/Calculator", "").want(200, `"expressions"`)
	r.admin.do("POST /api/utilities/calculator/tools/calculator", `{"arguments":{"expressions":["6*7"]}}`).want(200, `"text":"42","error":false`)
	r.admin.do("POST /api/utilities/calculator/tools/calculator", "").want(200, `"error":true`)
	r.admin.do("POST /api/utilities/calculator/tools/other", "").want(404)
	r.admin.do("GET /api/utilities/calculater", "").want(404, "did you mean")
}

func newGuide(r *rig) {
	model := modeltest.Func(func(request *troupe.Request) modeltest.Reply {
		return modeltest.Call(guide.TurnTool, `{"artifact":{"name":"=`+request.Turn.State()["user_id"]+`"},"message":"Your name?"}`)
	})
	intake, err := guide.For[struct {
		Name string `json:"name"`
	}](&troupe.Assistant{Name: "intake", Model: model})
	r.check(err)
	r.offer(intake)
}

func TestArtifactsAreTheirOwners(t *testing.T) {
	r := newRig(t, newGuide)
	for _, user := range []caller{r.ann, r.bob} {
		c := user.open(`{"agent":"intake","begin":true}`)
		c.settled()
		c.at("GET", "/events", "").want(200, `"artifact":{"name":"=`)
	}
	count := func(who caller) int {
		return len(as[struct{ Artifacts []any }](who.do("GET /api/agents/intake/artifacts", "").want(200, `"fields":["name"]`)).Artifacts)
	}
	equal(t, []int{count(r.ann), count(r.admin)}, []int{1, 2})
	r.bob.do("GET /api/agents/intake/artifacts?format=csv", "").want(200, ",'=bob,\n")
}
