package toolcall

import (
	"fmt"
	"strings"
	"testing"

	"github.com/troupe/troupe"
)

const prose = "Is 1 < 2, and is [a] a list? The quick brown fox jumps over the lazy dog. "

func fill(unit string, size int) string { return strings.Repeat(unit, size/len(unit)) }

func drain(t testing.TB, format Format, text string, chunk int, tools []*troupe.Tool) {
	for _, err := range format.Parse(chunked(text, chunk), tools) {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func benchmark(b *testing.B, name, id, text string, chunk int) {
	b.Run(name, func(b *testing.B) {
		format, tools := builtin(id, ""), testTools(b)
		b.SetBytes(int64(len(text)))
		b.ReportAllocs()
		for b.Loop() {
			drain(b, format, text, chunk, tools)
		}
	})
}

func BenchmarkPlainText(b *testing.B) {
	text := fill(strings.Replace(prose, "<", "=", 1), 1e6)
	for _, chunk := range []int{4, 16, 4096} {
		benchmark(b, fmt.Sprintf("chunk=%d", chunk), "hermes", text, chunk)
	}
}

// BenchmarkGrowth shows linear time as the same speed for both sizes.
func BenchmarkGrowth(b *testing.B) {
	for _, size := range []int{1e6, 1e7} {
		name := func(kind string) string { return fmt.Sprintf("%s/%dMB", kind, size/1e6) }
		benchmark(b, name("text"), "hermes", fill(prose, size), 4)
		benchmark(b, name("near-markers"), "hermes", fill("<tool_cal<<t", size), 4)
		benchmark(b, name("broken-call"), "hermes", "<tool_call>"+fill("</tool_cal", size), 4)
		benchmark(b, name("near-closers"), "qwen3-coder", unfinished(builtin("qwen3-coder", ""))+fill("</parameter>x<parameter=", size), 4)
		for _, id := range []string{"hermes", "glm", "pythonic", "gemma", "harmony"} {
			call := troupe.Call{Name: "write_file", Arguments: []byte(`{"content":"` + fill(prose, size) + `"}`)}
			benchmark(b, name("argument-"+id), id, builtin(id, "").builtin.Write([]troupe.Call{call}, nil, 0), 4)
		}
	}
}

func TestAChunkWithNoMarkerAllocatesNothing(t *testing.T) {
	tools := testTools(t)
	for name, format := range everyFormat() {
		allocations := func(chunks int) float64 {
			text := strings.Repeat(prose, chunks)
			return testing.AllocsPerRun(5, func() { drain(t, format, text, len(prose), tools) })
		}
		if few, many := allocations(2), allocations(1000); many > few {
			t.Errorf("%s: %v allocations for 2 chunks, and %v for 1000", name, few, many)
		}
	}
}
