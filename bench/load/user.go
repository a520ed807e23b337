package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const conversations = "/api/conversations"

var client = &http.Client{Timeout: 5 * time.Minute}

// A user is no admin. It keeps its first error, and counts the statuses of its load.
type user struct {
	*site
	token string

	mu       sync.Mutex
	err      error
	statuses map[int]int
}

func (s *site) user(name string) *user {
	token, err := s.issuer.Keypair.SignJWT(jwt.MapClaims{"iss": s.issuer.Issuer(), "aud": "troupe", "sub": name, "exp": time.Now().Add(time.Hour).Unix()})
	return &user{site: s, token: token, err: err, statuses: map[int]int{}}
}

func (u *user) check(err error) (ok bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.err = cmp.Or(u.err, err)
	return u.err == nil
}

func (u *user) send(ctx context.Context, method, path, accept string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, u.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + u.token}, "Content-Type": {"application/json"}, "Accept": {accept}}
	return client.Do(request)
}

// do makes a request that is part of the load. The server may refuse it, but must not fail.
func (u *user) do(method, path string, body []byte) {
	accept := "application/json"
	if path == "/mcp" {
		accept += ", text/event-stream"
	}
	response, err := u.send(u.ctx, method, path, accept, body)
	if !u.check(err) {
		return
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	u.check(err)
	u.count(response)
}

func (u *user) count(response *http.Response) {
	status := response.StatusCode
	if status >= 300 && status != http.StatusRequestEntityTooLarge && status != http.StatusTooManyRequests {
		u.check(fmt.Errorf("%s gave %s", response.Request.URL.Path, response.Status))
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.statuses[status]++
}

func (u *user) responses() string {
	var counts []string
	for _, status := range slices.Sorted(maps.Keys(u.statuses)) {
		counts = append(counts, fmt.Sprintf("%d × %d", u.statuses[status], status))
	}
	return strings.Join(counts, ", ")
}

// must makes a request that has to succeed, and returns its body.
func (u *user) must(method, path string, body []byte) []byte {
	response, err := u.send(u.ctx, method, path, "application/json", body)
	if !u.check(err) {
		return nil
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if u.check(err); response.StatusCode >= 300 {
		u.check(fmt.Errorf("%s %s gave %s: %.300s", method, path, response.Status, text))
	}
	return text
}

// create returns the path of a new conversation.
func (u *user) create() string {
	var c struct{ ID string }
	u.check(json.Unmarshal(u.must("POST", conversations, nil), &c))
	return conversations + "/" + c.ID
}

func (u *user) awaitIdle() {
	for {
		var running struct{ Conversations []struct{} }
		if !u.check(json.Unmarshal(u.must("GET", conversations+"?status=running", nil), &running)) || len(running.Conversations) == 0 {
			return
		}
		time.Sleep(150 * time.Millisecond) // within the rate limit
	}
}

// chat has one turn, and checks its answer.
func (u *user) chat() {
	reply := u.must("POST", "/v1/chat/completions", []byte(`{"model":"helper","messages":[{"role":"user","content":"Hi"}]}`))
	path := u.create()
	u.must("POST", path+"/messages", message("Hi"))
	u.awaitIdle()
	if events := u.must("GET", path+"/events", nil); !bytes.Contains(events, []byte(answer)) || !bytes.Contains(reply, []byte(answer)) {
		u.check(fmt.Errorf("the other user was not answered: %.500s %.500s", reply, events))
	}
}
