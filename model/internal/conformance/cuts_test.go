package conformance_test

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/troupe/troupe"
	c "github.com/troupe/troupe/model/internal/conformance"
)

// atoms spells a text as JSON, in the smallest units between which a server can cut
// it: the bytes of a character, or the escapes of a surrogate pair.
func atoms(random *rand.Rand, text string) (all []string) {
	for _, r := range text {
		if r < ' ' || r == '"' || r == '\\' || random.IntN(3) == 0 {
			for _, unit := range utf16.AppendRune(nil, r) {
				all = append(all, fmt.Sprintf(`\u%04x`, unit))
			}
			continue
		}
		for _, b := range utf8.AppendRune(nil, r) {
			all = append(all, string([]byte{b}))
		}
	}
	return all
}

func cutAnywhere(random *rand.Rand) func(string) []json.RawMessage {
	longest := 1 << random.IntN(6)
	return func(text string) (pieces []json.RawMessage) {
		for rest := atoms(random, text); len(rest) > 0; {
			n := min(random.IntN(longest+1), len(rest))
			pieces, rest = append(pieces, json.RawMessage(`"`+strings.Join(rest[:n], "")+`"`)), rest[n:]
		}
		return pieces
	}
}

// cutAt cuts each text before these bytes.
func cutAt(places ...int) func(string) []json.RawMessage {
	return func(text string) (pieces []json.RawMessage) {
		from := 0
		for _, to := range append(places, len(text)) {
			if to = min(to, len(text)); to > from {
				piece, _ := json.Marshal(text[from:to])
				pieces, from = append(pieces, piece), to
			}
		}
		return pieces
	}
}

// soFar sends all of each text so far, in steps of some characters.
func soFar(step int) func(string) []json.RawMessage {
	return func(text string) (pieces []json.RawMessage) {
		runes := []rune(text)
		for end := step; end < len(runes)+step; end += step {
			piece, _ := json.Marshal(string(runes[:min(end, len(runes))]))
			pieces = append(pieces, piece)
		}
		return pieces
	}
}

type shortReads struct {
	io.Reader
	random *rand.Rand
}

func (s shortReads) Read(p []byte) (int, error) {
	return s.Reader.Read(p[:min(len(p), 1+s.random.IntN(40))])
}

func drawText(random *rand.Rand, fragments ...string) (text string) {
	for range random.IntN(9) {
		text += fragments[random.IntN(len(fragments))]
	}
	return text
}

func drawReply(random *rand.Rand) c.Reply {
	letters := []string{"é", "한", "😀", "𝒳", `"`, `\`, "\n", "\r\n", " ", "ha", "ha", "It is 4.", "data: "}
	markers := append([]string{"<think>", "</think>", "\n</think>\n\n", "<thinking>", "</thinking>", "◁think▷", "◁/think▷", "</th", "```", "`", "END", "EN", "ENDING"}, letters...)
	reply := c.Reply{Text: drawText(random, markers...), Usage: troupe.Usage{Input: 9, Output: 7}}
	if random.IntN(3) == 0 {
		reply.Reasoning, reply.Signature = "So "+drawText(random, letters...), "c2ln"
	}
	for i := range random.IntN(3) {
		value, _ := json.Marshal(drawText(random, append(letters, `{"a":`, "{}", "}")...))
		depth := 1 + random.IntN(4)
		arguments := strings.Repeat(`{"a":`, depth) + []string{string(value), "{}", "null"}[random.IntN(3)] + strings.Repeat("}", depth)
		reply.Calls = append(reply.Calls, troupe.Call{ID: fmt.Sprint("c", i), Name: "get", Arguments: json.RawMessage(arguments)})
	}
	return reply
}

func TestTheCutsNeverMatter(t *testing.T) {
	canned := &c.Canned{}
	for _, model := range cannedModels(canned) {
		for seed := range uint64(200) {
			random := rand.New(rand.NewPCG(seed, 0))
			request := c.Ask("Hi")
			if seed%3 == 0 {
				request.Stop = []string{"ENDING", "ND", "é😀"}
			}
			reply := drawReply(random)
			reply.Cut = cutAt()
			canned.Body, canned.Pace = strings.Join(model.wire.Events(reply), ""), nil
			want, _ := c.Listen(t, model, request)
			if request.Stop == nil {
				c.Equal(t, "the calls", canonical(want.Message().Calls), canonical(reply.Calls))
			}
			for range 3 {
				reply.Cut = cutAnywhere(random)
				canned.Body = strings.Join(model.wire.Events(reply), "")
				canned.Pace = func(body io.Reader) io.Reader { return shortReads{body, random} }
				got, notices := c.Listen(t, model, request)
				c.Equal(t, "the message", got.Message(), want.Message())
				c.Equal(t, "the rest", fmt.Sprint(got.Finish, got.Usage, notices), fmt.Sprint(want.Finish, want.Usage, ""))
			}
			if t.Failed() {
				t.Fatalf("%s, seed %d: %q", model.name, seed, reply.Text)
			}
		}
	}
}

func canonical(calls []troupe.Call) string {
	text, _ := json.Marshal(calls)
	return string(text)
}

func TestARepeatThatTheModelWroteIsKept(t *testing.T) {
	const arguments = `{"a":{"a":{"a":1}}}`
	canned := &c.Canned{}
	for _, model := range cannedModels(canned) {
		for _, text := range []string{"hahahahahahaha", "\n\n\nHi", "no, no, no", "112123", "Go team! Go team! "} {
			for first := range len(arguments) {
				for second := first; second < len(arguments); second++ {
					calls := []troupe.Call{{ID: "c1", Name: "get", Arguments: json.RawMessage(arguments)}}
					canned.Body = strings.Join(model.wire.Events(c.Reply{Text: text, Calls: calls, Cut: cutAt(first, second)}), "")
					if got := c.Generate(t, model, c.Ask("Hi")).Message(); got.Text != text || canonical(got.Calls) != canonical(calls) {
						t.Fatalf("%s, cut at %d and %d: %q, %s", model.name, first, second, got.Text, got.Calls[0].Arguments)
					}
				}
			}
		}
	}
}

func TestPiecesThatRepeatAllSoFar(t *testing.T) {
	canned := &c.Canned{}
	for _, model := range cannedModels(canned) {
		for _, size := range []int{1, 4, 3000} {
			value := strings.Repeat("é 😀 ", size)
			reply := c.Reply{Reasoning: "They want a sum, which is easy.", Text: "**It is 4**, " + value, Calls: []troupe.Call{
				{ID: "c1", Name: "get", Arguments: json.RawMessage(`{"a":{"a":"` + value + `"}}`)},
				{ID: "c2", Name: "get", Arguments: json.RawMessage(`{"city":"Oslo","days":[1,2]}`)},
			}}
			for step := 1; step < 7; step++ {
				if reply.Cut = soFar(step); size > 100 {
					reply.Reasoning, reply.Cut = "", soFar(step*200)
				}
				canned.Body = strings.Join(model.wire.Events(reply), "")
				got := c.Generate(t, model, c.Ask("Hi")).Message()
				if got.Text != reply.Text || got.Reasoning != reply.Reasoning || canonical(got.Calls) != canonical(reply.Calls) {
					t.Fatalf("%s, in steps of %d: %.300q, %q, %.300s", model.name, step, got.Text, got.Reasoning, got.Calls)
				}
			}
		}
	}
}

func TestReasoningInTheText(t *testing.T) {
	const whole = "="
	canned := &c.Canned{}
	models := cannedModels(canned)
	for _, test := range []struct{ prompt, written, reasoning, answer string }{
		{"", "They want a sum.\n</think>\n\nIt is 4.", "They want a sum.\n", "It is 4."},
		{"", "They want a sum.</think>It is 4.", "They want a sum.", "It is 4."},
		{"", "A sum\r\n</think>\r\n\r\nIt is 4.", "A sum\r\n", "It is 4."},
		{"", "Two and two is 4</think>{\"sum\":4}", "Two and two is 4", `{"sum":4}`},
		{"", "他们要求和。</think>是4。", "他们要求和。", "是4。"},
		{"", "Say\n```\n</think>\n```\nso.\n</think>\nUse `</think>`.", "Say\n```\n</think>\n```\nso.\n", "Use `</think>`."},
		{"", "Use a ```python fence for it.\n</think>\n\nIt is 4.", "Use a ```python fence for it.\n", "It is 4."},
		{"", "I am in my <think> block now.\n</think>\n\nIt is 4.", "I am in my <think> block now.\n", "It is 4."},
		{"", "Like so: ```xml\nHm.\n</think>\n\nHi\n```", "", whole},
		{"", "It starts with <think> and ends with\n</think>\n\nThen it answers.", "", whole},
		{"", "It writes <think>\nHm.\n</think>\n\nAnd so on.", "", whole},
		{"", "Hm.</seed:think>4", "Hm.", "4"},
		{"", "\n</think>\n\n4", "", "4"},
		{"", "<think>a</think>\n<think>b</think></think>\n4", "ab", "4"},
		{"", "<thinking>Hm.</thinking>\n4", "Hm.", "4"},
		{"", "<thought>Hm.</thought>4", "Hm.", "4"},
		{"", "[THINK]Hm.[/THINK]4", "Hm.", "4"},
		{"", "◁think▷Hm.◁/think▷4", "Hm.", "4"},
		{"What is </think>?", "They ask of a tag.\n</think>\n\nIt ends a thought.", "They ask of a tag.\n", "It ends a thought."},

		{"", "The tag </think> ends a thought.", "", whole},
		{"", "</think> ends a thought.", "", whole},
		{"", "Split at `</think>` first.", "", whole},
		{"", "Split at \"x</think>\" first.", "", whole},
		{"", "Like so.\n```xml\nHm.\n</think>\n\nHi\n```\nDone.", "", whole},
		{"", "Like so.\n````\n```\n</think>\nHi\n````", "", whole},
		{"", "Like so.\n\n    </think>\n\nDone.", "", whole},
		{"", "It ends with:\n</think>\nThen it answers.", "", whole},
		{"", "It writes\n<think>\nHm.\n</think>\n\nAnd so on.", "", whole},
		{"", `{"text":"Hm.\n</think>\nHi \"you</think>Yes"}`, "", whole},
		{"", "The last line is\n</think>\n", "", whole},
		{"", "使用</think>标签", "", whole},
		{"Print a</think>B", "a</think>B", "", whole},
		{"Explain in <reasoning> tags.", "<reasoning>Since.</reasoning> 4", "", whole},
	} {
		if test.answer == whole {
			test.answer = test.written
		}
		for _, model := range models {
			for seed := range uint64(8) {
				canned.Body = strings.Join(model.wire.Events(c.Reply{Text: test.written, Cut: cutAnywhere(rand.New(rand.NewPCG(seed, 1)))}), "")
				if got := c.Generate(t, model, c.Ask("Hi. "+test.prompt)).Message(); got.Text != test.answer || got.Reasoning != test.reasoning {
					t.Errorf("%s: %q became the reasoning %q and the answer %q", model.name, test.written, got.Reasoning, got.Text)
					break
				}
			}
		}
	}
}

func TestReasoningWithoutAnOpeningTagIsShownAsTextOnlyOnce(t *testing.T) {
	canned := &c.Canned{}
	for _, model := range cannedModels(canned) {
		var shown []string
		for _, text := range []string{"A sum.\n</think>\n4", "A sum.\n</think>\n4", "Plain.", "Plain."} {
			canned.Body = strings.Join(model.wire.Events(c.Reply{Text: text}), "")
			screen := ""
			for chunk := range model.Generate(t.Context(), c.Ask("Hi")) {
				if chunk.Reset {
					screen += "|"
				}
				screen += chunk.Text
			}
			shown = append(shown, screen)
		}
		c.Equal(t, model.name, shown, []string{"A sum.\n|4", "4", "|Plain.", "Plain."})
	}
}

func TestReasoningWithoutAnOpeningTagBeforeACall(t *testing.T) {
	canned := &c.Canned{}
	for _, model := range cannedModels(canned) {
		reply := c.AskWeather("Oslo")
		reply.Reasoning, reply.Text = "", "I must look.\n</think>\n\n"
		canned.Body = strings.Join(model.wire.Events(reply), "")
		got := c.Generate(t, model, c.Ask("Hi")).Message()
		c.Equal(t, model.name, fmt.Sprint(got.Reasoning, "|", got.Text, "|", len(got.Calls)), "I must look.\n||1")
	}
}
