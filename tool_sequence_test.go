package troupe_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/troupe/troupe"
)

func TestRepeatedCallWithNewResultsIsNoLoop(t *testing.T) {
	r := newRig(t)
	r.script(stubborn(func(int) string { return "{}" }))
	r.MaxSteps = 8
	r.toolDoing("f", func(context.Context) (troupe.Result, error) { return troupe.Result{Text: fmt.Sprint(len(r.ran))}, nil })
	r.ask("go")
	equal(t, len(r.ran), 7)
	equal(t, lastText(r.model.Requests()[6]), "6")
}

func TestCallsThatChangeThingsRunInOrder(t *testing.T) {
	for _, parallel := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, call("create", "{}").Call("pay", "{}"), say("ok"))
			r.toolDoing("create", sleeping(time.Second, troupe.Result{})).Parallel = parallel
			r.tool("pay").Parallel = parallel
			if parallel {
				r.MaxParallel = 1
			}
			r.ask("go")
			r.wantLog("user start call(create,pay) run(create) create=ok run(pay) pay=ok say end:done")
		})
	}
}
