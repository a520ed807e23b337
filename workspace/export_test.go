package workspace

import "github.com/troupe/troupe"

// AssistantOf returns the assistant behind an agent, as it was when the agent was asked for.
func AssistantOf(agent troupe.Agent) *troupe.Assistant { return agent.(*liveAgent).first.Assistant }
