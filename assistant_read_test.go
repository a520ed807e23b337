package troupe_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

// upperCaseExcept is a reader whose text differs from the file.
func upperCaseExcept(word string) func(context.Context, troupe.Part) (troupe.FileText, error) {
	return func(_ context.Context, file troupe.Part) (troupe.FileText, error) {
		return troupe.FileText{Text: strings.ReplaceAll(strings.ToUpper(string(file.Data)), strings.ToUpper(word), word)}, nil
	}
}

func TestAFileIsReadOnceAndItsNotesAreStored(t *testing.T) {
	r, reads := newRig(t), 0
	r.script(func(*troupe.Request) modeltest.Reply { return say("Fine.") })
	r.ReadFile = func(_ context.Context, file troupe.Part) (troupe.FileText, error) {
		if reads++; file.Name == "old.doc" {
			return troupe.FileText{}, errors.New("save it as DOCX")
		}
		return troupe.FileText{Text: "Read: " + string(file.Data[:2]), Notes: []string{"its chart was not read"}}, nil
	}
	old := troupe.File("old.doc", []byte{0xd0, 0xcf})
	r.send(troupe.User("Look.", troupe.File("a.docx", []byte("PK\x03\x04")), old, picture("p")))
	for range 40 { // past a checkpoint
		r.ask("More.")
	}
	sent := contentOf(r.lastRequest())
	for _, want := range []string{"Read: PK", "its chart was not read", `"old.doc" could not be read: save it as DOCX`, "picture p"} {
		contains(t, sent, want)
	}
	equal(t, r.notices(), "the file \"a.docx\": its chart was not read\nthe file \"old.doc\" could not be read: save it as DOCX")
	equal(t, reads, 2)

	events := r.send(troupe.User("Again.", old))
	equal(t, []int{reads, len(ofType(events, troupe.EventNotice))}, []int{3, 1})
}

type describedModel struct {
	troupe.Model
	info troupe.ModelInfo
}

func (m describedModel) Describe() troupe.ModelInfo { return m.info }

func TestAPDFGoesAsItIsOnlyWhereThatGains(t *testing.T) {
	for _, c := range []struct {
		takes  troupe.Support
		notes  []string
		native bool
	}{{troupe.Supported, nil, true}, {0, nil, false}, {0, []string{"page 1 is a scan"}, true}, {troupe.Unsupported, []string{"page 1 is a scan"}, false}} {
		r := newRig(t, say("Fine."))
		r.Model = describedModel{r.Model, troupe.ModelInfo{PDFs: c.takes}}
		r.ReadFile = func(context.Context, troupe.Part) (troupe.FileText, error) {
			return troupe.FileText{Text: "words", Notes: c.notes}, nil
		}
		r.send(troupe.User("Read.", troupe.File("a.pdf", []byte("%PDF-1.7"))))
		equal(t, having("%PDF")(r.lastRequest()), c.native)
		equal(t, having("words")(r.lastRequest()), !c.native)
		equal(t, r.notices() != "", !c.native && c.notes != nil)
	}
}

func rows(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "row %d;Käse;%d\n", i, i*7)
	}
	return text.String()
}

func TestALongFileIsReadInPages(t *testing.T) {
	for name, text := range map[string]string{"lines": rows(3000), "one line": strings.Repeat("wörd€", 7000)} {
		for _, window := range []int{4000, 0} {
			t.Run(fmt.Sprint(name, window), func(t *testing.T) {
				r, read, next := newRig(t), "", "1"
				header := regexp.MustCompile(`^\[Pages .*(?:go on with page (\d+)|this is the end)\.\]\n`)
				r.script(holding(12_000, func(request *troupe.Request) modeltest.Reply {
					if request.Summary {
						return say("They sent a file.")
					}
					// A page is asked for again if the window proves smaller than was thought.
					isCut := strings.Contains(lastText(request), "bytes were cut") && window == 0
					if found := header.FindStringSubmatch(lastText(request)); found != nil && !isCut {
						read, next = read+lastText(request)[len(found[0]):], found[1]
					}
					if next == "" {
						return say("Done.")
					}
					return call("read_attachment", `{"file":"ROWS.csv","page":`+next+`}`)
				}))
				r.Settings.ContextWindow, r.MaxSteps, r.ReadFile = window, 200, upperCaseExcept("none")
				r.send(troupe.User("Sum it up.", troupe.File("rows.csv", []byte(text))))
				equal(t, read == strings.ToUpper(text), true)
				equal(t, strings.Count(r.notices(), `"rows.csv" is too long`), 1)
			})
		}
	}
}

func TestALongFileCanBeSearchedAfterARestart(t *testing.T) {
	r := newRig(t, call("confirm", "{}").Call("read_attachment", `{"file":"rows.csv","find":"ROW 2999;"}`).Call("read_attachment", `{"file":"other.csv"}`), say("Done."))
	r.Settings.ContextWindow = 4000
	r.tool("confirm").Approval = troupe.NeedApproval
	r.send(troupe.User("Look.", troupe.File("small.csv", []byte(rows(20))), troupe.File("rows.csv", []byte(rows(3000)))))
	first := contentOf(r.lastRequest())
	contains(t, first, rows(20))
	contains(t, first, "The file has 41 pages, and page 2 ends here")
	r.send(troupe.Approve(r.waiting(0)))
	contains(t, contentOf(r.lastRequest()), "Page 41: row 2999;Käse;20993")
	contains(t, contentOf(r.lastRequest()), `the files are: "rows.csv", "small.csv"`)
}

func TestAnAgentPagesOnlyTheFilesThatItWasGiven(t *testing.T) {
	long := troupe.File("rows.csv", []byte(rows(3000)))
	model := modeltest.New(call("read_attachment", `{"file":"private.txt"}`), say("Done."))
	inner := &troupe.Assistant{Name: "inner", Model: model, Settings: troupe.Settings{ContextWindow: 4000}}
	outer := troupe.NewAgent(troupe.Profile{Name: "outer"}, func(ctx context.Context, turn *troupe.Turn) iter.Seq2[troupe.Event, error] {
		return turn.Branch("b", troupe.User("Look.", long)).Delegate(ctx, inner)
	})
	_, err := drain(troupe.NewRunner(outer).Send(t.Context(), "c", troupe.User("Hi", troupe.File("private.txt", []byte("hidden")))))
	equal(t, err, nil)
	contains(t, lastText(model.Requests()[1]), `no attached file is named "private.txt"`)
}

func TestALongFileThatIsNotUnicodeIsLeftOutWithoutAReader(t *testing.T) {
	r := newRig(t, say("Done."))
	r.Settings.ContextWindow = 2000
	r.send(troupe.User("Sum it up.", troupe.File("old.txt", []byte("\xff\xfe"+strings.Repeat("w\x00", 20_000)))))
	contains(t, contentOf(r.lastRequest()), `"old.txt" was left out`)
	contains(t, r.notices(), `"old.txt" is too long`)
}

func TestAFileCanBeReadAfterItsTurnIsSummarised(t *testing.T) {
	r := newRig(t)
	r.script(func(request *troupe.Request) modeltest.Reply {
		if lastText(request) == "What did it say?" {
			return call("read_attachment", `{"file":"a.txt"}`)
		}
		return say("Fine.")
	})
	r.Settings.ContextWindow, r.ReadFile = 2000, upperCaseExcept("none")
	r.send(troupe.User("Look.", troupe.File("a.txt", []byte("rosebud"))))
	equal(t, toolNames(r.lastRequest()), "")
	for range 50 { // past a checkpoint
		r.ask(strings.Repeat("more ", 100))
	}
	equal(t, having("ROSEBUD")(r.lastRequest()), false)
	r.ask("What did it say?")
	contains(t, lastText(r.lastRequest()), "ROSEBUD")
}

func TestAResultOverTheLimitLeavesANotice(t *testing.T) {
	r := newRig(t, call("f", "{}"), say("Done."))
	r.toolDoing("f", sleeping(0, troupe.Result{Text: strings.Repeat("x", 1<<20+1)}))
	r.ask("Go.")
	equal(t, r.notices(), "a result of the tool f was cut to 1 MiB")
}
