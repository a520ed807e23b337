package cases

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/troupe/troupe/internal/agenttest"
)

func TestALaterRunAsksOnlyWhatIsMissing(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "cases.jsonl")
	agenttest.Equal(t, os.WriteFile(file, []byte("1\n2\n3\n4\n"), 0o600), nil)
	var asked, replies []int
	ask := func(c int) (int, error) {
		asked = append(asked, c)
		return 10 * c, nil
	}
	for _, run := range []Run{{Skip: 1, Count: 2}, {}} {
		run.Replies = filepath.Join(dir, "replies.jsonl")
		agenttest.Equal(t, Each(&run, file, ask, func(_, reply int) { replies = append(replies, reply) }), nil)
	}
	agenttest.Equal(t, asked, []int{2, 3, 1, 4})
	agenttest.Equal(t, replies, []int{20, 30, 10, 20, 30, 40})
}
