// Package checkup holds the report of "troupe doctor": what a workspace's turns would use,
// and what they lack.
//
//	ws, err := workspace.Load(ctx, workspace.Options{Offline: true})
//	...
//	report := ws.Checkup("")
package checkup

// A Report says what turns would use, and what they lack.
type Report struct {
	Agents   []Agent   `json:"agents"`
	Keys     []Key     `json:"keys"`
	Findings []Finding `json:"findings"`
}

// An Agent has a Model, unless it cannot run or asks none.
type Agent struct {
	Name  string `json:"name"`
	Model string `json:"model,omitempty"`
	Why   string `json:"why"`
	// Shutdown is a warning, if the model is past or near its shutdown date.
	Shutdown string `json:"shutdown,omitempty"`
}

// A Key says where a provider's key is looked for. It never holds one.
type Key struct {
	Provider string `json:"provider"`
	Setting  string `json:"setting"`
	Set      bool   `json:"set"`
}

// A Severity says what a finding means for a turn.
type Severity string

// With a Warning a turn runs, though a part of it may fail. With an Error it does not.
const (
	Note    Severity = "note"
	Warning Severity = "warning"
	Error   Severity = "error"
)

// A Finding has a Message that ends in its remedy, if it needs one.
type Finding struct {
	Severity Severity `json:"severity"`
	Subject  string   `json:"subject"`
	Message  string   `json:"message"`
}

// Add appends a finding.
func (r *Report) Add(severity Severity, subject, message string) {
	r.Findings = append(r.Findings, Finding{severity, subject, message})
}
