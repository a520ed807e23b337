package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"image/jpeg"
	"math/rand/v2"
	"strings"
	"sync"
	"time"
)

// A load gets the path of a conversation. setup, if there is one, is not measured.
type load struct {
	name, about string
	setup, run  func(u *user, path string)
}

var loads = []load{
	{"queue", "Sends 40 messages of 4 MB while a turn runs", nil, queue},
	{"uploads", "Uploads 30 archives of 11 MB at once", nil, uploads(30, archive)},
	{"tables", "Uploads 30 CSV files of 11 MB at once, which the model gets", nil, uploads(30, table)},
	{"workbooks", "Uploads 12 workbooks at once, each with 32 MB of text", nil, uploads(12, workbook)},
	{"photos", "Sends twelve 12-megapixel photos, one in each turn", nil, photos},
	{"album", "Sends those photos at once", nil, album},
	{"v1-huge", "Sends 300,000 messages to `/v1`, 8 times at once", nil, completions(300_000)},
	{"v1-long", "Sends 20,000 messages to `/v1`, 8 times at once", nil, completions(20_000)},
	{"mcp", "Makes 30 MCP calls of 4 MB at once", nil, mcpCalls},
	{"patches", "Sets 1 MB of state 200 times, 8 at once", nil, patches},
	{"long-log", "Builds a 65 MB log, a turn at a time", nil, longLog},
	{"listeners", "Stalls 32 listeners on that log", longLog, stalled(32, "/events", "text/event-stream")},
	{"pages", "Stalls 100 requests for a page of that log", longLog, stalled(100, "/events", "application/json")},
	{"polls", "Asks where that conversation stands, 30 times at once", longLog, polls},
	{"export", "Exports a conversation with 200 MB of files, 4 times at once", manyFiles, export},
	{"hi", `Says "hi" in that conversation`, manyFiles, func(u *user, path string) { turn(u, path, message("hi")) }},
}

type file struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

func message(text string, files ...file) []byte {
	body, _ := json.Marshal(map[string]any{"text": text, "files": files})
	return body
}

func words(size int) string { return strings.Repeat("some words", size/10) }

func noise(seed, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(data)
	return data
}

func archive(n int) file {
	return file{"data.zip", append([]byte("PK\x03\x04"), noise(n, 11*megabyte)...)}
}

func table(n int) file {
	return file{"data.csv", bytes.Repeat(fmt.Appendf(nil, "%04d,abcd\n", n), 11*megabyte/10)}
}

// photo is grainy enough to take about 4 MB, as a phone's does.
func photo(n int) file {
	picture := image.NewYCbCr(image.Rect(0, 0, 4000, 3000), image.YCbCrSubsampleRatio420)
	for i, grain := range noise(n, len(picture.Y)) {
		picture.Y[i] = byte(i%4000/20) + grain%28
	}
	var data bytes.Buffer
	_ = jpeg.Encode(&data, picture, &jpeg.Options{Quality: 88})
	return file{"photo.jpg", data.Bytes()}
}

func atOnce(n int, do func(i int)) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { do(i) })
	}
	all.Wait()
}

func turn(u *user, path string, body []byte) {
	u.do("POST", path+"/messages", body)
	u.awaitIdle()
}

func queue(u *user, path string) {
	u.must("POST", path+"/messages", message(hold))
	select {
	case <-u.held:
	case <-time.After(time.Minute):
		u.check(context.DeadlineExceeded)
	}
	body := message(words(4 * megabyte))
	for range 40 {
		u.do("POST", path+"/messages", body)
	}
	u.openGate()
}

func uploads(n int, content func(int) file) func(*user, string) {
	return func(u *user, _ string) {
		var bodies [][]byte
		for i := range n {
			bodies = append(bodies, message("Look", content(i)))
		}
		atOnce(len(bodies), func(i int) { u.do("POST", u.create()+"/messages", bodies[i]) })
	}
}

func photos(u *user, path string) {
	for i := range 12 {
		turn(u, path, message("Look", photo(i)))
	}
}

func album(u *user, path string) {
	var bodies [][]byte
	for i := range 12 {
		bodies = append(bodies, message("Look", photo(i)))
	}
	atOnce(len(bodies), func(i int) { u.do("POST", path+"/messages", bodies[i]) })
}

func completions(messages int) func(*user, string) {
	return func(u *user, _ string) {
		pairs := strings.Repeat(`,{"role":"assistant","content":"a"},{"role":"user","content":"b"}`, messages/2)
		body := []byte(`{"model":"helper","messages":[` + pairs[1:] + `]}`)
		atOnce(8, func(int) { u.do("POST", "/v1/chat/completions", body) })
	}
}

func mcpCalls(u *user, _ string) {
	body := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"helper","arguments":{"message":%q}}}`, words(4*megabyte))
	atOnce(30, func(int) { u.do("POST", "/mcp", body) })
}

func patches(u *user, path string) {
	body := fmt.Appendf(nil, `{"state":{"notes":%q}}`, words(megabyte))
	atOnce(8, func(int) {
		for range 25 {
			u.do("PATCH", path, body)
		}
	})
}

func longLog(u *user, path string) {
	for range 16 {
		turn(u, path, message(words(65*megabyte/16)))
	}
}

// stalled makes requests, reads nothing for ten seconds, and hangs up.
func stalled(n int, route, accept string) func(*user, string) {
	return func(u *user, path string) {
		ctx, hangUp := context.WithTimeout(u.ctx, 10*time.Second)
		defer hangUp()
		atOnce(n, func(int) {
			response, err := u.send(ctx, "GET", path+route, accept, nil)
			if ctx.Err() == nil && u.check(err) {
				defer response.Body.Close()
				u.count(response)
				<-ctx.Done()
			}
		})
	}
}

func polls(u *user, path string) { atOnce(30, func(int) { u.do("GET", path, nil) }) }

func manyFiles(u *user, path string) {
	for i := range 19 {
		turn(u, path, message("Keep this", archive(i)))
	}
}

func export(u *user, path string) { atOnce(4, func(int) { u.do("GET", path+"/export", nil) }) }
