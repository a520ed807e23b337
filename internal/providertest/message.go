package providertest

import (
	"encoding/json"
	"strings"
)

// A Message is one of a request to Chat Completions, as a test's server reads it.
type Message struct{ Role, Content string }

// UnmarshalJSON joins the texts of content that is a list, as it is where it has a cache's breakpoint.
func (m *Message) UnmarshalJSON(data []byte) error {
	var plain struct{ Role, Content string }
	if json.Unmarshal(data, &plain) == nil {
		*m = plain
		return nil
	}
	var listed struct{ Content []struct{ Text string } }
	err := json.Unmarshal(data, &listed)
	var texts []string
	for _, part := range listed.Content {
		texts = append(texts, part.Text)
	}
	*m = Message{plain.Role, strings.Join(texts, "\n\n")}
	return err
}
