package evals

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/eval"
)

func TestThresholdExcusesFailuresButNoError(t *testing.T) {
	failed, broken := eval.Result{Failures: []eval.Failure{{}}}, eval.Result{Err: errors.New("down")}
	for _, test := range []struct {
		threshold float64
		results   []eval.Result
		want      verdict
	}{
		{0.8, []eval.Result{{}, {}, {}, {}, failed}, verdictPassed},
		{0.8, []eval.Result{{}, {}, {}, failed}, verdictFailed},
		{1, []eval.Result{{}, failed}, verdictFailed},
		{0.5, []eval.Result{{}, {}, broken}, verdictError},
		{1, nil, verdictSkipped},
	} {
		if got := (&trial{Case: &eval.Case{}, results: test.results}).sum(test.threshold).Status; got != test.want {
			t.Errorf("%v at %v: got %s, want %s", test.results, test.threshold, got, test.want)
		}
	}
}

func TestJUnitIsXMLWhateverTheText(t *testing.T) {
	const text = "]]><a b=\"&\x00\x1b\xff\uFFFE é"
	report := &evalReport{}
	report.sum([]candidate{{model: text, trials: []*trial{{Case: &eval.Case{Name: text, File: text}, results: []eval.Result{{Err: errors.New(text)}}}}}}, 1)
	var read struct {
		Suite junitSuite `xml:"testsuite"`
	}
	err := xml.Unmarshal(junitXML(report), &read)
	if err != nil || read.Suite.Errors != 1 || !strings.HasSuffix(read.Suite.Cases[0].Error.Text, "]]><a b=\"&\uFFFD\uFFFD\uFFFD\uFFFD é") {
		t.Errorf("got %+v and %v", read, err)
	}
}

func TestACaseThatPassesStillShowsItsNotices(t *testing.T) {
	run := eval.Result{Log: []troupe.Event{{Type: troupe.EventNotice, Message: troupe.Message{Text: "a.csv was cut"}}}}
	report := &evalReport{}
	report.sum([]candidate{{model: "m", trials: []*trial{{Case: &eval.Case{Name: "sums"}, results: []eval.Result{run, run}}}}}, 1)
	var stderr strings.Builder
	(&evaluation{Console: console.New(nil, io.Discard, &stderr)}).printReport(report)
	if stderr.String() != "sums (m): a.csv was cut\n" {
		t.Errorf("stderr got %q", &stderr)
	}
}
