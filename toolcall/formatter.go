package toolcall

// A Formatter returns what people see of the next piece of a reply. That becomes
// the message's text; the model's history keeps what the model wrote.
type Formatter func(Piece) string

// A Piece is a part of a reply. One field is set.
type Piece struct {
	// Text is what is neither a call nor reasoning.
	Text string
	// Source is a part of a call as the model wrote it, markers included.
	Source string
	// Tool comes once for each call, as soon as its name is known.
	Tool string
}

// Hide shows the text, and nothing of the calls.
func Hide(p Piece) string { return p.Text }

// PassThrough shows the text and the calls as the model wrote them.
func PassThrough(p Piece) string { return p.Text + p.Source }
