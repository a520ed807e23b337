package evals

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/troupe/troupe/cmd/troupe/internal/console"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Line    int           `xml:"line,attr"`
	Time    string        `xml:"time,attr,omitempty"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnit writes the file of --junit. If report is nil, the file has no suites.
func (e *evaluation) writeJUnit(report *evalReport) error {
	if e.junit == "" {
		return nil
	}
	err := os.MkdirAll(filepath.Dir(e.junit), 0o755)
	if err == nil {
		err = os.WriteFile(e.junit, junitXML(report), 0o644)
	}
	if err != nil {
		return fmt.Errorf("cannot write the JUnit report: %w", err)
	}
	return nil
}

// junitXML has a suite for each model, and one for the faults in files.
func junitXML(report *evalReport) []byte {
	var root struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}
	if report == nil {
		report = &evalReport{}
	}
	for _, model := range report.Models {
		root.Suites = append(root.Suites, junitSuiteOf(model, len(report.Models) > 1))
	}
	if n := len(report.Problems); n > 0 {
		suite := junitSuite{Name: "files", Tests: n, Errors: n, Time: "0"}
		for _, p := range report.Problems {
			suite.Cases = append(suite.Cases, junitCase{
				Name: fmt.Sprint("line ", p.Line), Class: p.File, File: p.File, Line: p.Line, Error: &junitMessage{p.Message, p.Error()},
			})
		}
		root.Suites = append(root.Suites, suite)
	}
	data, _ := xml.MarshalIndent(root, "", "  ") // it replaces the characters that XML forbids
	return fmt.Appendf(nil, "%s%s\n", xml.Header, data)
}

func junitSuiteOf(model modelReport, compared bool) junitSuite {
	suite := junitSuite{
		Name: model.Model, Tests: len(model.Cases), Time: fmt.Sprintf("%.3f", model.Seconds),
		Failures: model.count(verdictFailed), Errors: model.count(verdictError), Skipped: model.count(verdictSkipped),
	}
	for _, c := range model.Cases {
		test := junitCase{Name: c.Name, Class: c.File, File: c.File, Line: c.Line, Time: fmt.Sprintf("%.3f", c.Seconds)}
		if compared { // some readers merge the cases of one name and class
			test.Name += " (" + model.Model + ")"
		}
		message := &junitMessage{fmt.Sprintf("%d of %s passed", c.Passes, console.Counted(len(c.Runs), "run")), strings.Join(c.failureLines(), "\n")}
		if len(c.Runs) == 1 {
			message.Message, _, _ = strings.Cut(message.Text, "\n")
		}
		switch c.Status {
		case verdictFailed:
			test.Failure = message
		case verdictError:
			test.Error = message
		case verdictSkipped:
			test.Skipped = &junitMessage{Message: "interrupted"}
		}
		suite.Cases = append(suite.Cases, test)
	}
	return suite
}
