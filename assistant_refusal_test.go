package troupe_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

// Nothing in this refusal says what is wrong.
var badRequest = modeltest.Reply{Err: &troupe.ModelError{Message: "400: error 1210", Status: 400}}

// contentOf returns all that a provider would read in a request.
func contentOf(request *troupe.Request) string {
	var all strings.Builder
	all.WriteString(request.System())
	for _, tool := range request.Tools {
		all.WriteString(tool.Name + tool.Description)
	}
	for _, m := range request.Messages {
		all.WriteString(m.Text + "\n")
		for _, part := range m.Parts {
			all.WriteString(part.Text + string(part.Data) + "\n")
		}
		for _, call := range m.Calls {
			all.Write(call.Arguments)
		}
	}
	return all.String()
}

func picturesIn(request *troupe.Request) (names []string) {
	for _, m := range request.Messages {
		for _, part := range m.Parts {
			if part.IsImage() {
				names = append(names, part.Name)
			}
		}
	}
	return names
}

func picture(name string) troupe.Part {
	return troupe.Part{Name: name, MediaType: "image/png", Data: []byte("picture " + name)}
}

// refusing scripts a model that calls f when it is asked to, and otherwise answers.
func (r *rig) refusing(refusal modeltest.Reply, refuses func(*troupe.Request) bool) {
	r.script(func(request *troupe.Request) modeltest.Reply {
		switch {
		case refuses(request):
			return refusal
		case lastText(request) == "Call f.":
			return call("f", "{}")
		}
		return say("Fine.")
	})
}

func having(word string) func(*troupe.Request) bool {
	return func(request *troupe.Request) bool { return strings.Contains(contentOf(request), word) }
}

func (r *rig) notices() string {
	var texts []string
	for _, e := range ofType(r.log(), troupe.EventNotice) {
		texts = append(texts, e.Text)
	}
	return strings.Join(texts, "\n")
}

// wantOneRequestFor checks that nothing has to be found out again.
func (r *rig) wantOneRequestFor(t *testing.T, message troupe.Message) {
	t.Helper()
	before := len(r.model.Requests())
	r.send(message)
	equal(t, len(r.model.Requests())-before, 1)
}

func TestARefusedMessageIsLeftOutFromThenOn(t *testing.T) {
	for name, refusal := range map[string]modeltest.Reply{
		"unexplained": badRequest,
		"filter":      {Err: &troupe.ModelError{Message: "flagged; reword it", Status: 403, Err: troupe.ErrFiltered}},
		"empty reply": {Chunks: []troupe.Chunk{{Finish: troupe.FinishFiltered}}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.refusing(refusal, having("zork"))
			r.ask("My name is Ada.")
			_, err := r.try(troupe.User("Say zork."))
			equal(t, err != nil, true)
			equal(t, strings.Count(err.Error(), "reword"), 1)
			contains(t, r.notices(), "refused the last message")
			r.wantOneRequestFor(t, troupe.User("What is two and two?"))
			contains(t, contentOf(r.lastRequest()), "My name is Ada.")
			contains(t, contentOf(r.lastRequest()), "A message is left out here")
			contains(t, fmt.Sprint(r.log()), "Say zork.")
		})
	}
}

func TestARefusedResultOrFileIsLeftOutAndTheTurnGoesOn(t *testing.T) {
	long := strings.Repeat("A harmless line.\n", 5000)
	for name, result := range map[string]troupe.Result{
		"text":      {Text: "zork"},
		"long text": {Text: long + "zork" + long[:9000]},
		"all over":  {Text: strings.Repeat("A line with zork.\n", 5000)},
		"part":      {Text: "See:", Parts: []troupe.Part{{Text: "zork"}}},
		"file":      {Text: "See:", Parts: []troupe.Part{troupe.File("page.txt", []byte(long+"zork"))}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.refusing(badRequest, having("zork"))
			r.ReadFile = upperCaseExcept("zork")
			r.toolDoing("f", sleeping(0, result))
			r.ask("Call f.")
			r.wantRan("f")
			contains(t, r.notices(), map[bool]string{true: `the file "page.txt"`, false: "a result of the tool f"}[name == "file"])
			equal(t, strings.Contains(r.notices(), "too long"), false)
			r.wantOneRequestFor(t, troupe.User("Thanks."))
		})
	}
}

func TestOldTextsThatAreNowRefusedAreFound(t *testing.T) {
	r, strict := newRig(t), false
	r.refusing(badRequest, func(request *troupe.Request) bool { return strict && having("zork")(request) })
	for i := range 100 {
		r.ask(fmt.Sprintf("Message %d %s", i, map[int]string{7: "zork", 70: "zork again"}[i]))
	}
	strict = true
	r.ask("Hello?")
	equal(t, strings.Count(contentOf(r.lastRequest()), "Message "), 98)
	for range 50 { // past a checkpoint
		r.wantOneRequestFor(t, troupe.User("Hello?"))
	}
}

func TestTextThatIsSentAgainGetsAnotherTry(t *testing.T) {
	r, strict := newRig(t), true
	r.refusing(badRequest, func(request *troupe.Request) bool { return strict && having("zork")(request) })
	_, _ = r.try(troupe.User("zork"))
	strict = false
	r.ask("zork")
	equal(t, strings.Count(contentOf(r.lastRequest()), "zork"), 1)
}

func TestAWindowIsLearnedWhateverTheWording(t *testing.T) {
	tooLong := func(request *troupe.Request) bool { return len(contentOf(request)) > 30_000 }
	for name, sizes := range map[string][]int{"gradual": slices.Repeat([]int{4000}, 8), "one message": {100, 900_000}, "first message": {50_000}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.refusing(badRequest, tooLong)
			for i, size := range sizes {
				r.ask(fmt.Sprint(i, strings.Repeat(" word", size/5)))
			}
			contains(t, r.notices(), "too long for the model")
			equal(t, strings.Contains(r.notices(), "refused"), false)
			learned := len(r.model.Requests())
			for range 60 { // past a checkpoint
				r.ask(strings.Repeat("more ", 500))
			}
			equal(t, slices.ContainsFunc(r.model.Requests()[learned:], tooLong), false)
		})
	}
}

func TestARequestThatLeavesNoRoomForAReplyIsShortened(t *testing.T) {
	r := newRig(t)
	full := modeltest.Reply{Chunks: []troupe.Chunk{{Finish: troupe.FinishLength, Usage: &troupe.Usage{Input: 8192}}}}
	r.refusing(full, func(request *troupe.Request) bool { return len(contentOf(request)) > 30_000 })
	for range 10 {
		r.ask(strings.Repeat(" word", 1000))
	}
	contains(t, r.notices(), "too long for the model")
}

func TestWhatWasLearnedLastsADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, blind := newRig(t), true
		r.refusing(badRequest, func(request *troupe.Request) bool { return blind && picturesIn(request) != nil })
		r.send(troupe.User("Look.", picture("a"), picture("b")))
		r.wantOneRequestFor(t, troupe.User("Look.", picture("c")))
		for _, name := range []string{"a", "b", "c"} {
			equal(t, strings.Count(r.notices(), fmt.Sprintf("did not see %q", name)), 1)
		}
		blind = false
		time.Sleep(25 * time.Hour)
		r.ask("And now?")
		equal(t, picturesIn(r.lastRequest()), []string{"a", "b", "c"})
	})
}

func TestOnlyTheRefusedPictureIsLeftOut(t *testing.T) {
	r := newRig(t)
	r.refusing(badRequest, having("picture huge"))
	r.send(troupe.User("Look.", picture("before"), picture("huge"), picture("beside")))
	contains(t, r.notices(), `refused the file "huge"`)
	r.wantOneRequestFor(t, troupe.User("And this?", picture("small")))
	equal(t, picturesIn(r.lastRequest()), []string{"before", "beside", "small"})
}

func TestARefusedFileNameIsLeftOut(t *testing.T) {
	r := newRig(t)
	r.refusing(badRequest, having("zork"))
	r.Model = describedModel{r.Model, troupe.ModelInfo{Images: troupe.Unsupported}}
	_, _ = r.try(troupe.User("Look.", picture("zork")))
	r.wantOneRequestFor(t, troupe.User("Hello?"))
}

func TestALimitOnFilesIsLearned(t *testing.T) {
	r := newRig(t)
	r.refusing(badRequest, func(request *troupe.Request) bool { return len(picturesIn(request)) > 3 })
	for i := range 4 {
		r.send(troupe.User("Look.", picture(fmt.Sprint(i))))
	}
	r.wantOneRequestFor(t, troupe.User("Look.", picture("4")))
	equal(t, picturesIn(r.lastRequest()), []string{"2", "3", "4"})
	equal(t, strings.Count(contentOf(r.lastRequest()), "Look."), 5)
}

func TestALimitOnTheBytesOfFilesSparesSmallOnes(t *testing.T) {
	r := newRig(t)
	r.refusing(modeltest.Reply{Err: &troupe.ModelError{Message: "413", Status: 413, Err: troupe.ErrContextExceeded}},
		func(request *troupe.Request) bool { return len(contentOf(request)) > 3<<19 })
	r.send(troupe.User("Look.", fileOf("a", "image/png", 1)))
	r.send(troupe.User("Look.", fileOf("b", "image/png", 1)))
	r.wantOneRequestFor(t, troupe.User("Look.", picture("c"), picture("d")))
	equal(t, picturesIn(r.lastRequest()), []string{"b", "c", "d"})
}

// None of these is sure to be a refusal, so the first is taken as it comes.
func TestAFailureThatRecursIsLookedInto(t *testing.T) {
	for name, failure := range map[string]modeltest.Reply{
		"500":            {Err: &troupe.ModelError{Message: "sensitive words", Status: 500, Temporary: true}},
		"in the stream":  {Chunks: []troupe.Chunk{{Text: "Well "}}, Err: &troupe.ModelError{Message: "rejected"}},
		"empty replies":  {},
		"a late filter":  {Chunks: []troupe.Chunk{{Text: "Sorry."}, {Finish: troupe.FinishFiltered}}},
		"after thinking": {Chunks: []troupe.Chunk{{Reasoning: "Hm."}, {Finish: troupe.FinishFiltered}}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.refusing(failure, having("zork"))
			r.Retries = -1
			r.ask("I am Ada.")
			_, _ = r.try(troupe.User("Say zork."))
			events := r.ask("Two and two?")
			equal(t, ofType(events, troupe.EventMessage)[1].Text, "Fine.")
			r.wantOneRequestFor(t, troupe.User("Thanks."))
			contains(t, contentOf(r.lastRequest()), "I am Ada.")
			contains(t, contentOf(r.lastRequest()), "Two and two?")
		})
	}
}

func TestAnOutageLeavesNothingOut(t *testing.T) {
	for seed := range uint64(60) {
		synctest.Test(t, func(t *testing.T) {
			random, r, down := rand.New(rand.NewPCG(seed, 1)), newRig(t), 0
			r.refusing(modeltest.Reply{Err: &troupe.ModelError{Message: "down", Status: 500, Temporary: true}}, func(*troupe.Request) bool {
				if down--; down < 0 && random.IntN(6) == 0 {
					down = random.IntN(20)
				}
				return down > 0
			})
			for i := range 12 {
				_, _ = r.try(troupe.User(fmt.Sprint("Message ", i)))
			}
			equal(t, r.notices(), "")
		})
	}
}

func TestManyRefusedTextsAreFoundInOneTurn(t *testing.T) {
	r, strict := newRig(t), false
	r.refusing(badRequest, func(request *troupe.Request) bool { return strict && having("zork")(request) })
	for i := range 14 {
		r.ask(fmt.Sprint("zork ", i))
	}
	strict = true
	r.ask("Hello?")
	equal(t, strings.Count(contentOf(r.lastRequest()), "Fine."), 14)
}

func TestAWindowThatIsNearlyFullIsStillUsed(t *testing.T) {
	explained := modeltest.Reply{Err: &troupe.ModelError{Message: "too long", Err: troupe.ErrContextExceeded}}
	for _, refusal := range []modeltest.Reply{badRequest, explained} {
		for _, c := range []struct{ instruction, tools int }{{28_500, 0}, {0, 195}, {0, 205}, {0, 300}, {14_000, 100}} {
			r := newRig(t)
			r.refusing(refusal, func(request *troupe.Request) bool { return len(contentOf(request)) > 30_000 })
			r.Instruction, r.Tools = troupe.Text(strings.Repeat("x", c.instruction)), manyTools("t", c.tools)
			for i := range 30 {
				r.ask(fmt.Sprint(i, strings.Repeat(" word", 100)))
			}
			equal(t, strings.Count(r.notices(), "takes only") <= 1 && !strings.Contains(r.notices(), "refused"), true)
			equal(t, len(r.model.Requests()) < 120, true)
		}
	}
}

func TestARefusedNoteIsLeftOut(t *testing.T) {
	r := newRig(t)
	r.refusing(badRequest, having("zork"))
	r.ModelMiddleware = []troupe.ModelMiddleware{editing(func(request *troupe.Request) { *request = *request.WithNote("Form so far: zork") })}
	r.ask("Hi")
	contains(t, r.notices(), "working notes")
}

func TestAToolThatIsForcedIsNeverLeftOut(t *testing.T) {
	r := newRig(t)
	r.refusing(badRequest, func(request *troupe.Request) bool { return len(request.Tools) > 5 })
	r.Tools = manyTools("t", 9)
	r.ask("Hi")
	r.ModelMiddleware = []troupe.ModelMiddleware{editing(func(request *troupe.Request) {
		request.ToolChoice = troupe.ToolChoice{Required: true, Name: "t_8"}
	})}
	r.ask("Hi")
	equal(t, toolNames(r.lastRequest()), "t_8")
}

func TestARefusedPDFGoesAsText(t *testing.T) {
	r := newRig(t)
	r.refusing(badRequest, having("%PDF"))
	r.ReadFile = func(context.Context, troupe.Part) (troupe.FileText, error) {
		return troupe.FileText{Text: "one\ftwo", Notes: []string{"its picture was not read"}}, nil
	}
	r.send(troupe.User("Read.", troupe.File("a.pdf", []byte("%PDF-1.7"))))
	contains(t, contentOf(r.lastRequest()), "[PDF page 2]\ntwo")
	contains(t, r.notices(), `"a.pdf": its picture was not read`)
}

func manyTools(prefix string, count int) (tools []*troupe.Tool) {
	for i := range count {
		tools = append(tools, &troupe.Tool{Name: fmt.Sprint(prefix, "_", i), Description: strings.Repeat("Does a thing. ", 10)})
	}
	return tools
}

func TestALimitOnToolsIsLearned(t *testing.T) {
	for _, limit := range []int{128, 64, 100, 7} {
		r := newRig(t)
		r.refusing(badRequest, func(request *troupe.Request) bool { return len(request.Tools) > limit })
		r.Tools = slices.Concat(manyTools("big", 137), manyTools("small", 2), []*troupe.Tool{{Name: "hand_back", Contained: true}})
		r.ask("Hi")
		contains(t, r.notices(), fmt.Sprintf("takes only %d of the agent's 140 tools", limit))
		r.wantOneRequestFor(t, troupe.User("Hi"))
		equal(t, len(r.lastRequest().Tools), limit)
		contains(t, toolNames(r.lastRequest()), "small_1 hand_back")
	}
}

func TestAToolThatGivesWayToALongFileIsNamed(t *testing.T) {
	r := newRig(t)
	r.refusing(badRequest, func(request *troupe.Request) bool { return len(request.Tools) > 3 })
	r.Tools, r.Settings.ContextWindow = manyTools("t", 5), 4000
	r.ask("Hi")
	r.send(troupe.User("Look.", troupe.File("rows.csv", []byte(rows(3000)))))
	equal(t, toolNames(r.lastRequest()), "t_0 t_1 read_attachment")
	equal(t, strings.Count(r.notices(), "t_2 is left out to make room"), 1)
}

func TestToolsThatFillTheWindowGiveWay(t *testing.T) {
	r := newRig(t)
	r.refusing(modeltest.Reply{Err: &troupe.ModelError{Message: "too long", Err: troupe.ErrContextExceeded}},
		func(request *troupe.Request) bool { return len(contentOf(request)) > 10_000 })
	r.Tools = manyTools("big", 140)
	for range 20 {
		r.ask(strings.Repeat("Hi ", 100))
	}
	contains(t, r.notices(), "switch off a utility")
}

func TestARefusedToolIsLeftOut(t *testing.T) {
	r := newRig(t)
	r.refusing(badRequest, having("zork"))
	r.Tools = manyTools("t", 30)
	r.Tools[0].Description, r.Tools[17].Description = "zork", "zork"
	r.ask("Hi")
	contains(t, r.notices(), "refused the tool t_17")
	r.wantOneRequestFor(t, troupe.User("Hi"))
	equal(t, len(r.lastRequest().Tools), 28)
}

func TestNothingIsLeftOutWithoutEvidence(t *testing.T) {
	for name, c := range map[string]struct {
		reply  func(request int) modeltest.Reply
		fails  bool
		atMost int
	}{
		"all is refused": {func(int) modeltest.Reply { return badRequest }, true, 4},
		"by chance": {func(n int) modeltest.Reply {
			return map[bool]modeltest.Reply{true: badRequest, false: say("Fine.")}[n == 1]
		}, false, 6},
		"twice by chance": {func(n int) modeltest.Reply {
			return map[bool]modeltest.Reply{true: badRequest, false: say("Fine.")}[n <= 2]
		}, false, 5},
		"outage": {func(n int) modeltest.Reply {
			return map[bool]modeltest.Reply{true: badRequest, false: {Err: errors.New("down")}}[n == 1]
		}, true, 2},
	} {
		t.Run(name, func(t *testing.T) {
			r, requests := newRig(t), 0
			r.script(func(*troupe.Request) modeltest.Reply { requests++; return c.reply(requests) })
			r.tool("f")
			_, err := r.try(troupe.User("Hi", picture("a")))
			equal(t, err != nil, c.fails)
			if c.fails {
				contains(t, err.Error(), "error 1210")
			}
			equal(t, r.notices(), "")
			equal(t, requests > 2 && !c.fails, having("picture a")(r.lastRequest()))
			equal(t, requests <= c.atMost, true)
		})
	}
}

func TestTrialsPassThroughMiddleware(t *testing.T) {
	r := newRig(t)
	r.refusing(badRequest, having("zork"))
	r.ModelMiddleware = []troupe.ModelMiddleware{editing(func(request *troupe.Request) {
		request.Messages = slices.Clone(request.Messages)
		for i := range request.Messages {
			request.Messages[i].Text = strings.ReplaceAll(request.Messages[i].Text, "secret", "***")
		}
	})}
	r.ask("A secret.")
	_, _ = r.try(troupe.User("A secret zork."))
	equal(t, slices.ContainsFunc(r.model.Requests(), having("secret")), false)
}

// Whatever a provider objects to, and whatever came before, a harmless message is answered,
// and only what the provider refuses is left out for good.
func TestNoRefusalEndsAConversation(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 16))
		maxBytes, maxPictures, maxTools := 8000+random.IntN(40_000), random.IntN(6), 3+random.IntN(20)
		r := newRig(t)
		r.refusing(badRequest, func(request *troupe.Request) bool {
			return having("zork")(request) || len(contentOf(request)) > maxBytes || len(picturesIn(request)) > maxPictures || len(request.Tools) > maxTools
		})
		text := func() string {
			size := []int{0, 20, 400, 9000}[random.IntN(4)]
			return fmt.Sprint(random.Int(), strings.Repeat(" word", random.IntN(size+1)), []string{"", "", "", " zork"}[random.IntN(4)])
		}
		r.toolDoing("f", func(context.Context) (troupe.Result, error) { return troupe.Result{Text: text()}, nil })
		r.Tools = append(r.Tools, manyTools("t", random.IntN(15))...)
		for turn := range 12 {
			message, before := troupe.User(text()), len(r.model.Requests())
			switch random.IntN(4) {
			case 0:
				message.Text = "Call f."
			case 1:
				message.Parts = []troupe.Part{picture(fmt.Sprint(turn, []string{"", "", "zork"}[random.IntN(3)]))}
				message.Parts[0].Name = "photo.png"
			case 2:
				message.Parts = []troupe.Part{troupe.File(fmt.Sprint(turn, ".txt"), []byte(text()))}
			}
			events, err := r.try(message)
			if err != nil && !strings.Contains(message.Text, "zork") || len(r.model.Requests())-before > 200 {
				t.Fatalf("seed %d, turn %d: %v after %d requests\n%s", seed, turn, err, len(r.model.Requests())-before, r.notices())
			}
			guilty := bytes.Contains(fmt.Append(nil, r.log()), []byte("zork")) || slices.ContainsFunc(r.model.Requests(), having("zork"))
			if !guilty && slices.ContainsFunc(events, func(e troupe.Event) bool { return e.Omits != nil }) {
				t.Fatalf("seed %d, turn %d: something harmless was left out\n%s", seed, turn, r.notices())
			}
		}
	}
}
