package troupe

import (
	"fmt"
	"slices"
	"time"
)

// Learned is what refusals have shown about a model. It is stored in a notice, and holds
// for that agent and conversation for a day, since a server may be given more room.
type Learned struct {
	Model string `json:"model"`
	// These are the most that one request may have, or 0. Tokens is by troupe's
	// estimate, and text files do not count as files.
	Tokens    int `json:"tokens,omitempty"`
	Files     int `json:"files,omitempty"`
	FileBytes int `json:"file_bytes,omitempty"`
	Tools     int `json:"tools,omitempty"`
	// RefusedTools names the tools whose definitions the model does not take.
	RefusedTools []string `json:"refused_tools,omitempty"`
	NoImages     bool     `json:"no_images,omitempty"`
	NoPDFs       bool     `json:"no_pdfs,omitempty"`
}

const learnedFor = 24 * time.Hour

// learned returns what the agent knows of a model.
func (t *Turn) learned(model string) Learned {
	log := t.Recent()
	for i := len(log) - 1; i >= 0; i-- {
		if e := &log[i]; e.Learned != nil && e.Learned.Model == model && e.Agent == t.agent && t.Started().Sub(e.Time) < learnedFor {
			return *e.Learned
		}
	}
	return Learned{Model: model}
}

// omissions has, for the fingerprint of each text or file that was refused, the seq of
// the last notice that said so. What is sent again after that gets another try.
type omissions map[string]int64

func omissionsIn(log span) (o omissions) {
	for e := range log.all() {
		for _, fingerprint := range e.Omits {
			if o == nil {
				o = omissions{}
			}
			o[fingerprint] = e.Seq
		}
	}
	return o
}

// apply leaves what was refused out of messages that joined the history at seq.
func (o omissions) apply(messages []Message, seq int64) {
	if o == nil {
		return
	}
	for i := range messages {
		m := &messages[i]
		if o[m.fingerprint()] > seq {
			*m = m.withoutText()
		}
		for j := range m.Parts {
			if file := m.Parts[j]; file.MediaType != "" && o[file.fingerprint()] > seq {
				m.Parts = slices.Clone(m.Parts)
				m.Parts[j] = Part{Text: omittedFile}
			}
		}
	}
}

const (
	omittedFile    = "[A file is left out here: the model's provider refused it.]"
	omittedMessage = "[A message is left out here: the model's provider refused it.]"
	omittedResult  = "[The result is left out: the model's provider refused it. Do not repeat the call.]"
)

// fingerprint stands for all of a message but its files.
func (m *Message) fingerprint() string {
	content := fmt.Appendf(nil, "%s %q %q", m.Role, m.Text, m.Reasoning)
	for _, part := range m.Parts {
		if part.Text != omittedFile {
			content = append(content, part.Text...)
		}
	}
	for _, call := range m.Calls {
		content = append(content, call.Arguments...)
	}
	return BlobHash(content)
}

// withoutText returns the message with its files and the names of its calls, and a
// remark in place of the rest.
func (m Message) withoutText() Message {
	m.Text, m.Reasoning, m.Native = omittedMessage, "", nil
	if m.Role == RoleTool {
		m.Text = omittedResult
	}
	m.Parts = slices.DeleteFunc(slices.Clone(m.Parts), func(part Part) bool { return part.MediaType == "" })
	m.Calls = slices.Clone(m.Calls)
	for i := range m.Calls {
		if m.Calls[i].Arguments = []byte("{}"); m.Calls[i].Problem != "" { // the model may have made the name up
			m.Calls[i].Name = "invalid_call"
		}
	}
	return m
}
