package troupe

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/tokens"
)

// errNoVerdict ends a search that cannot tell what was refused.
var errNoVerdict = errors.New("no verdict")

// refuses sends a trial request. Unless the refusal came late, it hangs up as soon as the model begins to reply.
func (r *recovery) refuses(ctx context.Context, messages []Message, tools []*Tool) (bool, error) {
	if r.trials++; r.trials > maxTrials {
		return false, errNoVerdict
	}
	trial := *r.request
	trial.Messages, trial.Tools, trial.Trial = messages, tools, true
	trial.ToolChoice.None = trial.ToolChoice.None && len(tools) > 0
	model, inner := r.setup.wrappedModel()
	defer func() { r.setup.sentNote = endsInNote(inner.sent.Load()) }()
	begun := false
	for chunk, err := range model.Generate(ctx, &trial) {
		switch {
		case err != nil && (ctx.Err() != nil || !IsRefusal(err) && (IsRefusal(r.refusal) || !mayBeRefusal(err))):
			return false, errNoVerdict
		case err != nil, chunk.Finish == FinishFiltered:
			return true, nil
		}
		begun = begun || !isBlank(chunk.Text) || chunk.Call != nil || chunk.Part != nil
		if chunk.Finish != "" || !r.late && (begun || chunk.Reasoning != "") {
			break
		}
	}
	if !begun && errors.Is(r.refusal, errEmptyReplies) {
		return true, nil
	}
	r.passed = max(r.passed, requestTokens(&trial))
	return false, nil
}

func endsInNote(request *Request) bool {
	return request != nil && len(request.Messages) > 0 && request.Messages[len(request.Messages)-1].Ephemeral
}

// A piece is what can be left out of a request on its own: a file, or the rest of a message.
type piece struct {
	// part is -1 for the rest of the message.
	message, part int
}

func piecesOf(messages []Message) (pieces []piece) {
	for i := range messages {
		if messages[i].Ephemeral {
			continue
		}
		pieces = append(pieces, piece{i, -1})
		for j, part := range messages[i].Parts {
			if part.MediaType != "" {
				pieces = append(pieces, piece{i, j})
			}
		}
	}
	return pieces
}

func (r *recovery) fileOf(p piece) *Part {
	if p.part < 0 {
		return nil
	}
	return &r.request.Messages[p.message].Parts[p.part]
}

// measureFiles counts those that are not text, and their bytes.
func (r *recovery) measureFiles(pieces []piece) (count, size int) {
	for _, p := range pieces {
		if file := r.fileOf(p); file != nil && file.isMedia() {
			count, size = count+1, size+file.shownSize()
		}
	}
	return count, size
}

func (r *recovery) refusesPieces(ctx context.Context, pieces []piece) (bool, error) {
	refused, err := r.refuses(ctx, r.messagesOf(pieces), r.request.Tools)
	if count, size := r.measureFiles(pieces); !refused && err == nil {
		r.passedFiles, r.passedBytes = max(r.passedFiles, count), max(r.passedBytes, size)
	}
	return refused, err
}

// messagesOf returns the shortest valid history that has the pieces. A call and its
// results stay together.
func (r *recovery) messagesOf(pieces []piece) []Message {
	all, h := r.request.Messages, history{}
	chosen := make(map[piece]bool, len(pieces))
	for _, p := range pieces {
		chosen[p] = true
	}
	next := 0
	for _, p := range pieces {
		if p.message < next {
			continue
		}
		for next = p.message; next > 0 && all[next].Role == RoleTool; {
			next--
		}
		if all[next].Role == RoleAssistant {
			h.fill()
		}
		for first := next; next < len(all) && (next == first || all[next].Role == RoleTool); next++ {
			m := all[next]
			if m.Parts = nil; !chosen[piece{next, -1}] {
				m = m.withoutText()
				m.Text = "(Left out.)"
			}
			for j, part := range all[next].Parts {
				if chosen[piece{next, j}] || part.MediaType == "" && chosen[piece{next, -1}] {
					m.Parts = append(m.Parts, part)
				}
			}
			h = append(h, m)
		}
	}
	h.fill()
	return h
}

func (r *recovery) tokensWith(messages []Message) int {
	request := *r.request
	request.Messages = messages
	return requestTokens(&request)
}

// shortText is the length in bytes of a text that is too short to be refused for its size,
// once a harmless one of that length has passed.
const shortText = 2000

// harmless returns a history that is as long as the refused one, or else as a short text.
func (r *recovery) harmless() []Message {
	return harmlessHistory(min(tokens.Bytes(messageTokens(r.request.Messages)), shortText))
}

func harmlessHistory(size int) []Message {
	const text = "Reply with one word. "
	return []Message{User(strings.Repeat(text, size/len(text)+1))}
}

func shortestHistory() []Message { return harmlessHistory(0) }

func harmlessPictures(count int) []Message {
	var file bytes.Buffer
	_ = png.Encode(&file, image.NewGray(image.Rect(0, 0, 64, 64))) // a buffer takes all
	messages := shortestHistory()
	messages[0].Parts = slices.Repeat([]Part{File("square.png", file.Bytes())}, count)
	return messages
}

// refusedLength tells a text that is refused for its length from one that is refused for
// its words, by halving it. It returns the size of the least request that was too long, or 0.
func (r *recovery) refusedLength(ctx context.Context, culprit piece) (int, error) {
	tooLong := r.tokensWith(r.messagesOf([]piece{culprit}))
	m := &r.request.Messages[culprit.message]
	text := m.Text
	if file := r.fileOf(culprit); file != nil {
		text = string(file.Data)
	} else {
		for _, part := range m.Parts {
			text += "\n" + part.Text
		}
		if slices.ContainsFunc(m.Calls, func(call Call) bool { return len(call.Arguments) > len(text) }) {
			return 0, nil // arguments cannot be cut
		}
	}
	if errors.Is(r.refusal, ErrContextExceeded) {
		return tooLong, nil
	}
	// What is refused at half the length of what has passed is not too long.
	fixed := r.tokensWith(nil)
	for len(text) > shortText && tooLong-fixed > (r.passed-fixed)/2 {
		// The halves overlap, so that no phrase is cut in two.
		const overlap = 200
		refused := false
		for _, half := range []string{text[:len(text)/2+overlap], text[len(text)/2-overlap:]} {
			messages := []Message{User(strings.ToValidUTF8(half, ""))}
			var err error
			if refused, err = r.refuses(ctx, messages, r.request.Tools); err != nil {
				return 0, err
			} else if refused {
				text, tooLong = half, r.tokensWith(messages)
				break
			}
		}
		if !refused {
			return tooLong, nil
		}
	}
	return 0, nil
}
