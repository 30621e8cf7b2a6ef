package assignment

import (
	"errors"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
)

// asksForPool reports whether an agent is configured to have waiting Pods.
func asksForPool(agent v1alpha1.Agent) bool { return agent.Pool != nil && agent.Pool.Size > 0 }

// poolObstacle says why an agent can have no waiting Pods, or is nil if it can.
func poolObstacle(agent v1alpha1.Agent) error {
	switch {
	case agent.RequiresPolicy != "":
		return errors.New("it has requiresPolicy, so no Pod may have its access before an approval")
	case agent.Workspace != nil && agent.Workspace.ClaimName == "":
		return errors.New("each run has a workspace of its own, which a Pod must mount when it starts")
	default:
		return nil
	}
}

// PoolSize returns how many Pods wait for an agent.
func PoolSize(agent v1alpha1.Agent) int {
	if !asksForPool(agent) || poolObstacle(agent) != nil {
		return 0
	}
	return int(agent.Pool.Size)
}

// ForPool returns what an agent's waiting Pods are made for: a command, which gets no Secret of a model or an MCP server.
func ForPool(alias string, agent v1alpha1.Agent) Assignment {
	agent.Model = nil
	agent.MCPServers = nil
	agent.Pool = nil
	return Assignment{
		Step:       v1alpha1.Step{Kind: v1alpha1.KindCapability, Capability: v1alpha1.CapabilityShellExec},
		AgentAlias: alias,
		Access:     Access{Agent: agent},
	}
}

// MayKeepPod reports whether the assignment's Pod may go on to do other attempts of its run.
func (a *Assignment) MayKeepPod(config v1alpha1.SOPConfigSpec) bool {
	if a.Previewing != nil {
		// What a Pod has done for a gate must not reach the step that is approved there.
		return false
	}
	return a.Format == v1alpha1.Format2 || asksForPool(config.Agents[a.AgentAlias])
}
