package llama

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestALogIsToldOfLongWaitsUntilTheFirstReply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		status := &Status{Writer: &log}
		wait := func(name string, seconds int) {
			for second := range seconds {
				status.show(fmt.Sprint(name, " ", second))
				time.Sleep(time.Second)
			}
			status.show("")
		}
		wait("short", 2)
		wait("long", 15)
		status.replied.Store(true)
		wait("later", 15)
		if got := log.String(); got != "long 2\nlong 12\n" {
			t.Errorf("the log got %q", got)
		}
	})
}
