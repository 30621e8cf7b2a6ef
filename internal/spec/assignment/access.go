package assignment

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/capability"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
)

// Equip gives an assignment the tools and the access that its step needs, and no
// more. It must have its step and its agent. gated says that approvers let the
// attempt through a gate. The error names what the configuration lacks.
func (a *Assignment) Equip(config v1alpha1.SOPConfigSpec, gated bool) error {
	step, agent := &a.Step, &a.Access.Agent
	// The size of a pool changes nothing in a Pod.
	agent.Pool = nil
	a.Tools, a.Access.Untrusted = ToolScope{Agent: agent.Tools}, config.Untrusted
	if !gated {
		a.Tools.Ungated = agent.GatedTools
	}
	if step.Kind == v1alpha1.KindExecute {
		a.equipTools(config)
		return nil
	}
	model := agent.Model
	agent.Model, agent.MCPServers = nil, nil
	switch capability.Of(step).Uses {
	case capability.Shell:
		args, err := ReadShellArgs(jsonvalue.FromField(step.With), a.Syntax())
		agent.Image = cmp.Or(args.Image, agent.Image)
		if err := cmp.Or(err, a.Tools.Refusal(ToolShell)); err != nil {
			return fmt.Errorf("%s: %w", step.Capability, err)
		}
	case capability.Model:
		*agent = v1alpha1.Agent{Model: model}
		if model == nil {
			return fmt.Errorf("%s needs a model, and none is configured for the agent %q; set agents.%s.model in the SOPConfig",
				step.Capability, a.AgentAlias, a.AgentAlias)
		}
	case capability.Cluster:
		return a.equipForCluster()
	case capability.Hosts:
		a.Access.Hosts = config.HTTP.AllowedHosts
		if len(a.Access.Hosts) == 0 {
			return fmt.Errorf("%s needs its host to be allowed, and none is configured; add it to http.allowedHosts in the SOPConfig",
				step.Capability)
		}
	case capability.Chats:
		a.Access.Channels = ChatChannels(config.Channels)
		if route, given := a.argument("route"); given || len(a.Access.Channels) == 0 {
			_, err := Route(a.Access.Channels, route)
			return err
		}
	case capability.Forges:
		a.Access.Channels = Forges(config.Channels)
		if name, given := a.argument("channel"); given || len(a.Access.Channels) == 0 {
			_, err := Forge(a.Access.Channels, name)
			return err
		}
	}
	return nil
}

// equipForCluster leaves the agent nothing but its account, since only the operator's own code runs in the Pod.
func (a *Assignment) equipForCluster() error {
	agent := a.Access.Agent
	a.Access.Agent = v1alpha1.Agent{PinnedAgent: agent.PinnedAgent, Resources: agent.Resources, ImagePullSecrets: agent.ImagePullSecrets}
	a.Access.Agent.Image = ""
	if err := a.Tools.clusterRefusal(Tool(a.Step.Capability)); err != nil {
		return fmt.Errorf("%s: %w", a.Step.Capability, err)
	}
	if agent.ServiceAccountName == "" {
		return fmt.Errorf("%s acts as its agent's service account, and the agent %q has none; set agents.%s.serviceAccountName in the SOPConfig",
			a.Step.Capability, a.AgentAlias, a.AgentAlias)
	}
	return nil
}

// argument returns a field of the step's with, filled in.
func (a *Assignment) argument(key string) (string, bool) {
	value, given := jsonvalue.Lookup(a.Scope().Preview(jsonvalue.FromField(a.Step.With)), []string{key})
	return jsonvalue.Text(value), given
}

func (a *Assignment) equipTools(config v1alpha1.SOPConfigSpec) {
	step, agent := &a.Step, &a.Access.Agent
	if ptr.Deref(config.StepScopeEnforce, true) {
		a.Tools.Allow, a.Tools.Deny, a.Tools.Mandatory = step.AllowTools, step.DenyTools, config.StepMandatoryTools
		a.Tools.None = step.NoTools
	}
	byModel := len(step.Calls) == 0
	if !byModel {
		agent.Model = nil
	}
	wants := func(is func(Tool) bool) bool {
		return byModel || slices.ContainsFunc(step.Calls, func(call v1alpha1.Call) bool { return is(Tool(call.Tool)) })
	}
	uses := func(tool Tool) bool {
		return a.Tools.Refusal(tool) == nil && wants(func(called Tool) bool { return called == tool })
	}
	if uses(ToolHTTPRequest) {
		a.Access.Hosts = config.HTTP.AllowedHosts
	}
	if uses(ToolNotify) {
		a.Access.Channels = ChatChannels(config.Channels)
	}
	wantsServers := wants(func(called Tool) bool { return !called.BuiltIn() })
	agent.MCPServers = maps.Clone(agent.MCPServers)
	maps.DeleteFunc(agent.MCPServers, func(name string, _ v1alpha1.MCPServer) bool { return !wantsServers || !a.Tools.MayUseServer(name) })
}

// WorkerHasAccess reports whether a configuration gives a worker anything to call.
func WorkerHasAccess(config v1alpha1.SOPConfigSpec) bool {
	return len(config.HTTP.AllowedHosts)+len(ChatChannels(config.Channels))+len(Forges(config.Channels)) > 0 ||
		slices.ContainsFunc(slices.Collect(maps.Values(config.Agents)), func(agent v1alpha1.Agent) bool { return agent.Model != nil })
}
