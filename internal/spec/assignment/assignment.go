package assignment

import (
	"cmp"
	"maps"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/binding"
	"github.com/sop-operator/sop-operator/internal/spec/expression"
	"github.com/sop-operator/sop-operator/internal/spec/preview"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/internal/value/steplog"
)

// EnvPrefix begins the name of each variable that the operator sets for its own programs in a Pod.
const EnvPrefix = "SOP_OPERATOR_"

// Origin says which run a piece of work is for.
type Origin struct {
	Namespace string `json:"namespace"`
	SOP       string `json:"sop"`
	Run       string `json:"run"`
	Step      int32  `json:"step"`
}

// Assignment is all that a Pod learns about its attempt. It names Secrets, and holds none.
type Assignment struct {
	Origin  Origin `json:"origin"`
	Attempt int32  `json:"attempt"`
	// Section is the attempt's part of the log, in a Pod that does several.
	Section steplog.Section `json:"section,omitempty"`
	// Step has its bindings as written, since only the Pod knows how each value must be escaped.
	Step v1alpha1.Step `json:"step"`
	// Bound has their values.
	Bound map[string]*apiextensionsv1.JSON `json:"bound,omitempty"`
	Input *apiextensionsv1.JSON            `json:"input,omitempty"`
	// Format is the SOP's.
	Format v1alpha1.Format `json:"format,omitempty"`
	// Data has what is read by the expressions that only the Pod can evaluate, by name.
	Data map[expression.Name]*apiextensionsv1.JSON `json:"data,omitempty"`
	// TimeLeft is a duration, because the node's clock may differ from the manager's.
	TimeLeft time.Duration `json:"timeLeft"`
	// Polling is set for a step with until or for.
	Polling *Polling `json:"polling,omitempty"`
	// Previewing is set where the Pod makes the step's preview, and does not do the step.
	Previewing *Previewing `json:"previewing,omitempty"`
	// Approved is set where the step may act only if its dry run still gives that preview.
	Approved *preview.Approved `json:"approved,omitempty"`
	// Guidance is what an approver wants changed in a draft.
	Guidance string `json:"guidance,omitempty"`

	// Preamble and Earlier are for a model that does an execute step.
	Preamble string    `json:"preamble,omitempty"`
	Earlier  []Earlier `json:"earlier,omitempty"`
	// Marker is unique to the run, and goes into the frames around untrusted text.
	Marker string `json:"marker"`

	// AgentAlias is empty for a step that uses no agent.
	AgentAlias string    `json:"agentAlias,omitempty"`
	Tools      ToolScope `json:"tools"`
	Access     Access    `json:"access"`
}

// Earlier is the payload, or the output of an earlier step.
type Earlier struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

// Access is the part of an SOPConfig that some work needs.
type Access struct {
	Agent     v1alpha1.Agent              `json:"agent"`
	Hosts     []v1alpha1.AllowedHost      `json:"hosts,omitempty"`
	Channels  map[string]v1alpha1.Channel `json:"channels,omitempty"`
	Untrusted v1alpha1.UntrustedConfig    `json:"untrusted"`
}

// Syntax returns how the step refers to data.
func (a Assignment) Syntax() binding.Syntax { return binding.SyntaxOf(a.Format) }

// Scope returns what the step's bindings read.
func (a Assignment) Scope() binding.Scope {
	scope := binding.Scope{Syntax: a.Syntax(), Resolved: map[string]any{}, More: expression.Data{}}
	for name, value := range a.Data {
		scope.More[name] = jsonvalue.FromField(value)
	}
	for text, value := range a.Bound {
		scope.Resolved[text] = jsonvalue.FromField(value)
	}
	return scope
}

// Secrets returns the values that must be mounted for the access, in order. The agent's environment is not among them.
func (a Access) Secrets() []v1alpha1.SecretKeyRef {
	var refs []*v1alpha1.SecretKeyRef
	addHeaders := func(headers []v1alpha1.Header) {
		for _, header := range headers {
			refs = append(refs, header.SecretKeyRef)
		}
	}
	if a.Agent.Model != nil {
		refs = append(refs, a.Agent.Model.Secrets()...)
	}
	for _, server := range a.Agent.MCPServers {
		addHeaders(server.Headers)
	}
	for _, host := range a.Hosts {
		addHeaders(host.Headers)
	}
	for _, channel := range a.Channels {
		refs = append(refs, channel.TokenSecretRef, channel.URLSecretRef, channel.PasswordSecretRef)
		refs = append(refs, channel.TLS.CASecretRef, channel.TLS.CertSecretRef, channel.TLS.KeySecretRef)
	}
	return InOrder(refs)
}

// WorkerSecrets returns the values that a namespace's worker has mounted, in order.
func WorkerSecrets(config v1alpha1.SOPConfigSpec) []v1alpha1.SecretKeyRef {
	channels := ChatChannels(config.Channels)
	maps.Copy(channels, Forges(config.Channels))
	var refs []*v1alpha1.SecretKeyRef
	for _, ref := range (Access{Hosts: config.HTTP.AllowedHosts, Channels: channels}).Secrets() {
		refs = append(refs, &ref)
	}
	for _, agent := range config.Agents {
		if agent.Model != nil {
			refs = append(refs, agent.Model.Secrets()...)
		}
	}
	return InOrder(refs)
}

// InOrder returns references sorted, and each once.
func InOrder(refs []*v1alpha1.SecretKeyRef) (set []v1alpha1.SecretKeyRef) {
	for _, ref := range refs {
		if ref != nil {
			set = append(set, *ref)
		}
	}
	slices.SortFunc(set, func(a, b v1alpha1.SecretKeyRef) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Key, b.Key))
	})
	return slices.Compact(set)
}
