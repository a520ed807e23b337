package server_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"github.com/troupe/troupe"
)

func withUserState(keys ...string) func(*rig) {
	return func(r *rig) { r.options.Settings.UserState = keys }
}

// boundTool takes its account from the state variable "ledger".
func (r *rig) boundTool(name string, approval troupe.Need) *troupe.Tool {
	tool := r.tool(name, approval)
	tool.Parameters, _ = troupe.ParseSchema([]byte(`{"type":"object","properties":{"account":{"type":"string"},"user":{"type":"string"}}}`))
	return tool.Bind(map[string]string{"account": "ledger", "user": "user_id"})
}

// everythingIn returns what a caller can read of a conversation, by any route.
func everythingIn(c talk) string {
	var seen strings.Builder
	for _, path := range []string{"", "/events", "/export", "/export?format=markdown"} {
		seen.Write(c.at("GET", path, "").want(200).body)
	}
	seen.Write(c.do("GET /api/waiting", "").want(200).body)
	return seen.String()
}

func TestUserSetsOnlyTheListedState(t *testing.T) {
	r := newRig(t, withUserState("colour", "user_id", "ledger"), func(r *rig) { r.helper.Tools = append(r.helper.Tools, r.boundTool("wire", "")) })
	c := r.ann.open(`{"state":{"colour":"red"}}`)
	call := c.say("call locate").Waiting[0].ID
	for _, key := range []string{"tier", "Colour", "colour ", "user_id", "user_email", "ledger"} {
		for _, value := range []string{`"x"`, `""`, "null"} {
			state := `"state":{"` + key + `":` + value + `}`
			c.at("PATCH", "", "{"+state+"}").want(403, key)
			c.at("POST", "/calls/"+call, `{"result":"here",`+state+"}").want(403, key)
			r.ann.do("POST /api/conversations", "{"+state+"}").want(403, key)
		}
	}
	equal(t, c.settled().State, troupe.State{"colour": "red", "user_id": "ann", "user_name": "Ann", "user_email": "ann@example.com"})
	c.by(r.admin).at("PATCH", "", `{"state":{"tier":"gold"}}`).want(200, `"tier":"gold"`)
}

func TestAToolDeepInAnAgentRefusesStateThatAUserHasSet(t *testing.T) {
	r := newRig(t, withUserState("ledger"), func(r *rig) {
		inner := &troupe.Assistant{Name: "inner", Model: r.helper.Model, Tools: []*troupe.Tool{r.boundTool("wire", "")}}
		r.helper.Tools = []*troupe.Tool{troupe.AgentTool(inner)}
	})
	c := r.ann.open(`{"state":{"ledger":"bob's"}}`)
	c.say(`call inner {"request":"call wire"}`)
	equal(t, len(r.runs()), 0)
	c.by(r.admin).at("PATCH", "", `{"state":{"ledger":"ann's"}}`).want(200)
	c.say(`call inner {"request":"call wire"}`)
	equal(t, len(r.runs()), 1)
}

func TestUserReadsOnlyTheListedState(t *testing.T) {
	r := newRig(t, withUserState("colour"), func(r *rig) {
		r.options.Settings.ShowResults = true
		r.helper.Tools = append(r.helper.Tools, r.boundTool("wire", troupe.NeedApproval))
	})
	c := r.ann.open("")
	stream := c.listen()
	c.by(r.admin).at("PATCH", "", `{"state":{"fraud_score":"secret-1","ledger":"secret-2","colour":"red"}}`).want(200)
	call := c.say("call locate").Waiting[0].ID
	c.by(r.admin).at("POST", "/calls/"+call, `{"result":"here","state":{"note":"secret-3"}}`).want(202)
	c.settled()
	waiting := c.say("call wire").Waiting[0]
	equal(t, string(waiting.Arguments), `{"user":"ann","account":"(hidden)"}`)
	equal(t, string(c.by(r.admin).settled().Waiting[0].Arguments), `{"user":"ann","account":"secret-2"}`)
	seen := everythingIn(c)
	c.at("POST", "/calls/"+waiting.ID, `{"approve":true}`).want(202)
	c.settled()
	for range 4 {
		streamed, _ := json.Marshal(stream.until(troupe.EventTurnEnd))
		seen += string(streamed)
	}
	seen = strings.NewReplacer("secret-result", "").Replace(seen + everythingIn(c))
	contains(t, seen, `"colour":"red"`)
	if strings.Contains(seen, "secret-") || strings.Contains(seen, "fraud_score") {
		t.Errorf("the user reads an admin's state: %s", seen)
	}
}

func TestEmailCountsOnlyIfVerified(t *testing.T) {
	r := newRig(t)
	for verified, want := range map[any]string{nil: "", false: "", "false": "", "": "", 0: "", true: "a@example.com", "true": "a@example.com"} {
		claims := jwt.MapClaims{"email": "a@example.com"}
		if verified != nil {
			claims["email_verified"] = verified
		}
		equal(t, caller{r, tokenFor("cat", claims)}.open("").settled().State["user_email"], want)
	}
}

func TestEachInputNamesItsSender(t *testing.T) {
	r := newRig(t)
	c := r.ann.open("")
	c.by(r.eve).at("POST", "/calls/"+c.say("call refund").Waiting[0].ID, `{"approve":true}`).want(202)
	c.settled()
	c.by(r.admin).at("PATCH", "", `{"state":{"tier":"gold"}}`).want(200)
	c.say("call pay")
	c.at("POST", "/cancel", "").want(202)
	c.settled()
	senders := func(c talk) (all []string) {
		for _, event := range c.events() {
			if event.By != "" {
				all = append(all, string(event.Type)+" "+event.By)
			}
		}
		return all
	}
	equal(t, senders(c.by(r.admin)), []string{"state ann", "message ann", "decision eve", "state (server token)", "message ann", "cancel ann"})
	equal(t, senders(c), []string{"state ann", "message ann", "decision staff", "state staff", "message ann", "cancel ann"})
}

func TestUserCannotSwitchRulesOff(t *testing.T) {
	r := newRig(t, func(r *rig) {
		r.helper.Utilities = append(r.helper.Utilities, &troupe.Utility{Name: "policy", Prompt: troupe.Text("No discounts.")}, &troupe.Utility{
			Name: "limits", Tools: []*troupe.Tool{r.tool("limit", "")}, ToolMiddleware: []troupe.ToolMiddleware{func(next troupe.ToolFunc) troupe.ToolFunc { return next }},
		})
	})
	c := r.ann.open(`{"switches":{"orders":false}}`)
	for _, name := range []string{"policy", "limits"} {
		c.at("PATCH", "", `{"switches":{"`+name+`":false}}`).want(403, name)
		c.by(r.admin).at("PATCH", "", `{"switches":{"`+name+`":false}}`).want(200)
	}
}

func TestAUserAlwaysSetsTheirTimeZone(t *testing.T) {
	r := newRig(t, withUserState())
	c := r.ann.open(`{"state":{"user_time_zone":"Asia/Tokyo"}}`)
	for _, caller := range []caller{r.ann, r.admin} {
		c.by(caller).at("PATCH", "", `{"state":{"user_time_zone":"Tokyo"}}`).want(400, "is unknown")
	}
	equal(t, c.settled().State["user_time_zone"], "Asia/Tokyo")
	c.at("PATCH", "", `{"state":{"user_time_zone":""}}`).want(200)
	equal(t, c.settled().State["user_time_zone"], "")
}
