package ui_test

import (
	"testing"

	"github.com/troupe/troupe"
)

func TestTheInspectorShowsFilesAndRepliesWithoutTokens(t *testing.T) {
	s := start(t)
	s.visit("#/new/helper")
	s.model.says("Read.")
	s.attach("drop", "page.html", "<h1>Prices</h1>")
	s.see(".composer .file", "page.html")
	s.send("Read this")
	s.answered("Read.")
	s.see(".message", "page.html", "Read.")
	s.click("Inspector")
	s.see(".span", "read page.html", "model helper")

	id := s.conversation()
	asked := int64(len(s.log(id)) + 1)
	s.storeEvents(id,
		troupe.Event{Type: troupe.EventMessage, Message: troupe.User("Again")},
		troupe.Event{Type: troupe.EventTurnStart, Takes: []int64{asked}},
		troupe.Event{Type: troupe.EventMessage, Message: troupe.Message{Role: troupe.RoleAssistant, Agent: "helper", Text: "Uncounted."}},
		troupe.Event{Type: troupe.EventTurnEnd, Status: troupe.StatusDone})
	s.see(".span", "reply helper", "read page.html", "model helper")
}
