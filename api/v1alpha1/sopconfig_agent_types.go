package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// DefaultAgent is the alias of the agent for steps that name none. It runs commands even if it is not configured.
const DefaultAgent = "default"

// Agent is something other than a person that can do steps: a Pod with its rights, and perhaps a model.
type Agent struct {
	// Subjects are the Kubernetes users that are this agent when they vote. Any other service account is an agent too.
	// +listType=atomic
	// +optional
	Subjects []string `json:"subjects,omitempty"`

	// Model is the language model behind the agent. Without one, execute steps that have no calls wait for a person.
	// +optional
	Model *Model `json:"model,omitempty"`

	PinnedAgent `json:",inline"`

	// ImagePullSecrets name the Secrets that images are pulled with.
	// +listType=atomic
	// +optional
	ImagePullSecrets []string `json:"imagePullSecrets,omitempty"`

	// Resources are those of the step's container.
	// +optional
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`

	// Env is the environment of its commands.
	// +listType=map
	// +listMapKey=name
	// +optional
	Env []EnvVar `json:"env,omitempty"`

	// Workspace is a volume that a run's steps share. Without one, each attempt starts in an empty folder.
	// +optional
	Workspace *Workspace `json:"workspace,omitempty"`

	// Pool keeps Pods waiting for the agent's commands. An agent with requiresPolicy, or with a workspace for each run,
	// has none.
	// +optional
	Pool *Pool `json:"pool,omitempty"`

	// Tools are the tools, groups of tools and MCP servers that the agent has. shell.exec needs shell. Default: all.
	// +listType=atomic
	// +optional
	Tools []string `json:"tools,omitempty"`

	// GatedTools are those of them that it has only in a step that approvers let through its own gate.
	// +listType=atomic
	// +optional
	GatedTools []string `json:"gatedTools,omitempty"`

	// MCPServers offer more tools, each named <server>__<tool>.
	// +optional
	MCPServers map[string]MCPServer `json:"mcpServers,omitempty"`

	// MaxTurns is how often the model is asked in one attempt. Default: 20.
	// +kubebuilder:validation:Minimum=1
	// +optional
	MaxTurns int32 `json:"maxTurns,omitempty"`

	// MaxTokens is how many tokens, in and out, one attempt may use before the model is asked no more. Default: 500000.
	// +kubebuilder:validation:Minimum=1
	// +optional
	MaxTokens int64 `json:"maxTokens,omitempty"`
}

// PinnedAgent is the part of an agent that a run keeps from its admission on.
type PinnedAgent struct {
	// Image is the image that steps run in. It needs sh, and git for git.status and git.diff.
	// Default: the manager's --step-image.
	// +optional
	Image string `json:"image,omitempty"`

	// ServiceAccountName is the account whose token steps get. Without one they have no token for the Kubernetes API.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="!self.startsWith('sop-adapter.')",message="an adapter's account is not for agents"
	// +optional
	ServiceAccountName string `json:"serviceAccountName,omitempty"`

	// RequiresPolicy reserves the agent for an approval policy. It does only steps that an approval under that policy has shown.
	// +optional
	RequiresPolicy string `json:"requiresPolicy,omitempty"`
}

// EnvVar is an environment variable.
type EnvVar struct {
	// Name is the variable's name.
	// +kubebuilder:validation:Pattern=`^[A-Za-z_][A-Za-z0-9_]*$`
	Name string `json:"name"`

	// Value is its value, exactly as written.
	// +optional
	Value string `json:"value,omitempty"`

	// SecretKeyRef is where its value is kept. It takes the place of value.
	// +optional
	SecretKeyRef *SecretKeyRef `json:"secretKeyRef,omitempty"`
}

// Workspace is the folder that commands start in, and the only one that the file tools reach.
type Workspace struct {
	// Size is that of a claim made for each run. It is deleted once the run cannot go on or be resumed. Default: 1Gi.
	// +optional
	Size *resource.Quantity `json:"size,omitempty"`

	// StorageClassName is that claim's class. Default: the cluster's.
	// +optional
	StorageClassName *string `json:"storageClassName,omitempty"`

	// ClaimName is an existing claim, which all runs share instead.
	// +optional
	ClaimName string `json:"claimName,omitempty"`
}

// MCPServer has one of command and url.
type MCPServer struct {
	// Command starts the server in the step's container, to be spoken to on its standard input and output.
	// +listType=atomic
	// +optional
	Command []string `json:"command,omitempty"`

	// URL is the address of a server that speaks streamable HTTP.
	// +optional
	URL string `json:"url,omitempty"`

	// Headers go with every request to that address.
	// +listType=atomic
	// +optional
	Headers []Header `json:"headers,omitempty"`
}
