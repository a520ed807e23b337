package server_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"mime/multipart"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe"
)

func TestAMessageIsAnswered(t *testing.T) {
	r := newRig(t)
	c := r.admin.open("\uFEFF" + `{"agent":"HELPER","state":{"plan":"gold","seats":3}}`)
	got := c.say("call lookup")
	equal(t, []any{got.Agent, got.Status, got.State, got.Title}, []any{"helper", troupe.StatusIdle, troupe.State{"plan": "gold", "seats": "3"}, "call lookup"})
	equal(t, outline(c.events()), "state|message:call lookup|turn_start|message|tool_start|tool_result:secret-result|message:lookup worked|turn_end:done")
	c.at("GET", "/events?after=6&limit=1", "").want(200, `"seq":7`, `"more":true`)
	c.at("GET", "/events?after=99", "").want(200, `{"events":[],"more":false}`)
}

func TestIdempotencyKeys(t *testing.T) {
	r := newRig(t)
	create := func(who caller) string {
		return as[standing](who.do("POST /api/conversations", `{"state":{"a":"1"}}`, "Idempotency-Key", "k").want(201)).ID
	}
	c := talk{r.ann, create(r.ann)}
	equal(t, []bool{create(r.ann) == c.id, create(r.bob) == c.id}, []bool{true, false})
	first := c.post("Hi", "Idempotency-Key", "k").want(202)
	c.settled()
	c.post("Hi", "Idempotency-Key", "k").want(202, string(first.body))
	c.post("Other", "Idempotency-Key", "k").want(422)
	c.settled()
	equal(t, outline(c.events()), "state|state|message:Hi|turn_start|message:you said Hi|turn_end:done")

	for _, file := range []struct {
		data   string
		status int
	}{{"YQ==", 202}, {"YQ==", 202}, {"Yg==", 422}} {
		c.at("POST", "/messages", `{"files":[{"name":"a","data":"`+file.data+`"}]}`, "Idempotency-Key", "file").want(file.status)
	}
}

func TestBadRequestsSayWhatToDo(t *testing.T) {
	r := newRig(t)
	c := r.admin.open("")
	one := "/api/conversations/" + c.id
	for _, test := range []struct {
		line, body string
		status     int
		want       string
	}{
		{"POST /api/conversations", `{"agent":"helpr"}`, 400, `did you mean \"helper\"`},
		{"POST /api/conversations", `{"state":[1]}`, 400, `\"state\" must be an object`},
		{"POST /api/conversations", `{"state":{"":"x"}}`, 400, "needs a name"},
		{"POST " + one + "/messages", `{"txt":"Hi"}`, 400, `did you mean \"text\"`},
		{"POST " + one + "/messages", `{"text":5}`, 400, "must be a string"},
		{"POST " + one + "/messages", `{"text":" "}`, 400, "empty"},
		{"POST " + one + "/messages", `{"text":"Hi"`, 400, "cannot be read"},
		{"POST " + one + "/messages", `{"text":"Hi"}{}`, 400, "one object"},
		{"POST " + one + "/messages", `Hi`, 400, "at byte 1"},
		{"POST " + one + "/messages", `["Hi"]`, 400, "must be a JSON object"},
		{"POST " + one + "/messages", `{"text":"` + strings.Repeat("a", 5<<20) + `"}`, 413, "4 MiB"},
		{"POST " + one + "/messages", `{"files":[{"name":"a","data":""}]}`, 400, "empty"},
		{"POST " + one + "/calls/c1", `{}`, 400, "either"},
		{"POST " + one + "/calls/c1", `{"approve":true}`, 404, "no call"},
		{"PATCH " + one, `{"title":"` + strings.Repeat("é", 201) + `"}`, 400, "200 characters"},
		{"PATCH " + one, `{"title":"New","switches":{"order":false}}`, 400, `did you mean \"orders\"`},
		{"GET " + one + "/events?after=-1", "", 400, "whole number"},
		{"GET " + one + "/export?format=pdf", "", 400, "json or markdown"},
		{"GET /api/conversations?after=x", "", 400, "next"},
		{"GET /api/conversations?status=done", "", 400, "idle, running or waiting"},
		{"GET /api/conversations/%00", "", 404, "no conversation"},
		{"GET /api/nothing", "", 404, "openapi.json"},
		{"PUT /api/conversations", "", 405, "GET or POST"},
	} {
		got := r.admin.do(test.line, test.body).want(test.status, test.want, fmt.Sprintf(`"status":%d`, test.status))
		equal(t, got.header.Get("Content-Type"), "application/problem+json")
	}
	got := c.settled()
	equal(t, []any{got.Seq, got.Title}, []any{int64(0), ""})
	equal(t, len(r.admin.list("")), 1)
}

func (c caller) list(query string) (titles []string) {
	c.Helper()
	for after := ""; ; {
		page := as[struct {
			Conversations []troupe.Conversation
			Next          string
		}](c.do("GET /api/conversations?limit=2&after="+after+"&"+query, "").want(200))
		for _, conversation := range page.Conversations {
			titles = append(titles, conversation.Title)
		}
		if after = page.Next; after == "" {
			return titles
		}
	}
}

func TestListRenameAndDelete(t *testing.T) {
	r := newRig(t)
	var last talk
	for _, title := range []string{"Rome", "Oslo", "Romeo", "Bern", "Lima"} {
		last = r.ann.open(`{"title":"` + title + `"}`)
	}
	r.bob.open(`{"title":"Bob's Rome"}`).say("call pay")
	last.at("PATCH", "", `{"title":" from ROME "}`).want(200, `"title":"from ROME"`)
	equal(t, r.ann.list(""), []string{"from ROME", "Bern", "Romeo", "Oslo", "Rome"})
	equal(t, r.ann.list("q=rome"), []string{"from ROME", "Romeo", "Rome"})
	equal(t, r.admin.list("status=waiting"), []string{"Bob's Rome"})
	equal(t, r.admin.list("owner=bob"), []string{"Bob's Rome"})

	stream := last.listen()
	last.at("DELETE", "", "").want(204)
	equal(t, outline(stream.until("")), "state")
	last.post("Hi").want(404)
	r.ann.do("DELETE /api/users/ann/conversations", "").want(200, `{"deleted":4}`)
	equal(t, r.admin.list(""), []string{"Bob's Rome"})
}

func TestListTakesAnAgentInAnyLetterCase(t *testing.T) {
	r := newRig(t, func(r *rig) { r.offer(&troupe.Assistant{Name: "other"}) })
	r.ann.open(`{"title":"A"}`)
	r.ann.open(`{"title":"B","agent":"other"}`)
	equal(t, r.ann.list("agent=OTHER"), []string{"B"})
	equal(t, len(r.ann.list("agent=")), 2)
	equal(t, len(r.ann.list("agent=gone")), 0)
}

func TestDeletingStopsATurn(t *testing.T) {
	r := newRig(t)
	c := r.admin.open("")
	stream := c.listen()
	c.post("hang").want(202)
	stream.until(troupe.EventDelta)
	c.at("DELETE", "", "").want(204)
	r.eventually("the run ends", func() bool { return !r.server.Busy() })
	equal(t, len(r.admin.list("")), 0)
}

func TestRetention(t *testing.T) {
	r := newRig(t)
	r.admin.open(`{"title":"idle"}`).say("Hi")
	r.admin.open(`{"title":"waiting"}`).say("call pay")
	r.admin.open(`{"title":"running"}`).post("hang").want(202)
	for _, test := range []struct {
		retention time.Duration
		left      int
	}{{time.Hour, 3}, {time.Nanosecond, 1}} {
		r.stop()
		r.options.Settings.Retention = test.retention
		r.start()
		r.eventually("the old ones are gone", func() bool { return len(r.admin.list("")) == test.left })
	}
	equal(t, r.admin.list(""), []string{"running"})
}

func TestSwitches(t *testing.T) {
	r := newRig(t)
	c := r.ann.open("")
	offered := func() (names []string) {
		c.say("Hi")
		for _, tool := range r.lastRequest().Tools[3:] {
			names = append(names, tool.Name)
		}
		return names
	}
	c.at("GET", "", "").want(200, `"utilities":[{"name":"orders","on":true}]`)
	c.at("PATCH", "", `{"switches":{"danger":true}}`).want(403)
	r.ann.do("POST /api/conversations", `{"switches":{"danger":true}}`).want(403)
	equal(t, offered(), []string{"lookup"})
	c.at("PATCH", "", `{"switches":{"ORDERS":false}}`).want(200, `{"name":"orders","on":false}`)
	c.by(r.admin).at("PATCH", "", `{"switches":{"danger":true}}`).want(200)
	equal(t, offered(), []string{"wipe"})
}

func TestAttachments(t *testing.T) {
	r := newRig(t)
	c := r.ann.open("")
	png, page := []byte("\x89PNG\r\n\x1a\n1234"), []byte("<html><script>alert(1)</script>")
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	r.check(form.WriteField("text", "Look"))
	file, _ := form.CreateFormFile("files", "a.png")
	_, _ = file.Write(png)
	r.check(form.Close())
	c.at("POST", "/messages", body.String()[:body.Len()-20], "Content-Type", form.FormDataContentType()).want(400)
	c.at("POST", "/messages", body.String(), "Content-Type", form.FormDataContentType()).want(202)
	c.settled()
	equal(t, r.lastRequest().Messages[0].Parts[0].Data, png)
	encoded := base64.StdEncoding.EncodeToString(page)
	c.at("POST", "/messages", `{"files":[{"name":"../b.png","data":"`+encoded+`"}]}`).want(202)
	c.settled()

	equal(t, c.at("GET", "/files/"+troupe.BlobHash(png), "").want(200, string(png)).header.Get("Content-Type"), "image/png")
	got := c.at("GET", "/files/"+troupe.BlobHash(page)+"?name=a%0D%0AX:%22b", "").want(200).header
	equal(t, []string{got.Get("Content-Type"), got.Get("Content-Disposition")}, []string{"application/octet-stream", "attachment; filename*=utf-8''a%0D%0AX%3A%22b"})
	r.bob.open("").at("GET", "/files/"+troupe.BlobHash(png), "").want(404)

	c.at("GET", "/export", "").want(200, encoded, `"name":"b.png"`, "you said Look")
	c.at("GET", "/export?format=Markdown", "").want(200, "# Look\n\n## User\n\nLook\n\n(Attached: a.png)\n\n## helper\n\nyou said Look\n")
}

func TestAgentSpeaksFirstWhenAsked(t *testing.T) {
	r := newRig(t)
	c := r.ann.open(`{"begin":true}`)
	c.settled()
	equal(t, len(c.answers()), 1)
}
