package eval_test

import (
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/eval"
	"github.com/troupe/troupe/model/openai"
)

func TestRecordableHidesOnlyTheWindow(t *testing.T) {
	info := troupe.DescribeModel(troupe.Wrap[troupe.Model](openai.New("gpt-4o"), eval.Recordable))
	if info.Name != "gpt-4o" || info.ContextWindow != 0 {
		t.Errorf("got %+v", info)
	}
}
