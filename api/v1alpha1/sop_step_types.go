package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// StepKind says who or what does a step.
// +kubebuilder:validation:Enum=execute;manual;checkpoint;approval;capability
type StepKind string

// The kinds of step. KindApproval is another spelling of KindCheckpoint.
const (
	KindExecute    StepKind = "execute"
	KindManual     StepKind = "manual"
	KindCheckpoint StepKind = "checkpoint"
	KindApproval   StepKind = "approval"
	KindCapability StepKind = "capability"
)

// Capability names a built-in action.
type Capability string

// The capabilities.
const (
	CapabilityNoop          Capability = "noop"
	CapabilityWait          Capability = "wait"
	CapabilityJSONValidate  Capability = "json.validate"
	CapabilityApprovalWait  Capability = "approval.wait"
	CapabilityShellExec     Capability = "shell.exec"
	CapabilityGitStatus     Capability = "git.status"
	CapabilityGitDiff       Capability = "git.diff"
	CapabilityHTTPRequest   Capability = "http.request"
	CapabilityNotifyChannel Capability = "notify.channel"
	CapabilityLLMGenerate   Capability = "llm.generate"
	CapabilityForgeComment  Capability = "forge.comment"
	CapabilityFail          Capability = "fail"
	CapabilitySOPRun        Capability = "sop.run"
	CapabilityK8sGet        Capability = "k8s.get"
	CapabilityK8sApply      Capability = "k8s.apply"
	CapabilityK8sPatch      Capability = "k8s.patch"
	CapabilityK8sDelete     Capability = "k8s.delete"
)

// Step is one item of a procedure.
type Step struct {
	// Number is the step's position, from 1. It may be left out.
	// +optional
	Number int32 `json:"number,omitempty"`

	// ID is what routes and expressions call the step, in format 2. Default: its title in lower case,
	// with _ between the words.
	// +optional
	ID string `json:"id,omitempty"`

	// Title names the step. Default: its capability, else its kind.
	// +kubebuilder:validation:MinLength=1
	// +optional
	Title string `json:"title,omitempty"`

	// Body holds the instructions. In format 2 it may hold ${{ expressions }}, and a manual step's checklist.
	// +optional
	Body string `json:"body,omitempty"`

	// If lists conditions, checked before the step and its gate. Unless all hold, the step is skipped, and the
	// following one gets its input.
	// +listType=atomic
	// +optional
	If []string `json:"if,omitempty"`

	// Kind is execute (an agent or a person follows the instructions), manual (always a person), checkpoint or
	// approval (the step is a decision), or capability (a built-in action).
	// Default: capability where one is named, else execute.
	// +optional
	Kind StepKind `json:"kind,omitempty"`

	// Capability is the action of a capability step: noop, wait, json.validate, approval.wait, shell.exec,
	// git.status, git.diff, http.request, notify.channel, llm.generate, forge.comment, sop.run, fail,
	// k8s.get, k8s.apply, k8s.patch or k8s.delete.
	// +optional
	Capability Capability `json:"capability,omitempty"`

	// With is the capability's input, to which the step's own input is added under "input".
	// Its strings may hold ${{ expressions }}, or in format 1 the bindings {{steps.N.path}}, {{trigger.path}} and {{error}}.
	// A script is the command of shell.exec, with the language sh, bash or python.
	// +optional
	With *apiextensionsv1.JSON `json:"with,omitempty"`

	// Tools are the tools suggested for the step.
	// +listType=atomic
	// +optional
	Tools []string `json:"tools,omitempty"`

	// AllowTools are the only tools, or groups of tools, that an agent may use in the step.
	// +listType=atomic
	// +optional
	AllowTools []string `json:"allowTools,omitempty"`

	// NoTools allows an agent no tool in the step. An empty allowTools means the same, but many clients drop an empty list.
	// +optional
	NoTools bool `json:"noTools,omitempty"`

	// DenyTools are tools, or groups of tools, that an agent may not use in the step.
	// +listType=atomic
	// +optional
	DenyTools []string `json:"denyTools,omitempty"`

	// RequiresConfirmation puts a gate before every start of the step, in every mode.
	// +optional
	RequiresConfirmation bool `json:"requiresConfirmation,omitempty"`

	// Input is a JSON Schema for the step's input. An input that breaks it fails the run.
	// +optional
	Input *apiextensionsv1.JSON `json:"input,omitempty"`

	// Output is a JSON Schema for the step's output. An output that breaks it fails the step.
	// +optional
	Output *apiextensionsv1.JSON `json:"output,omitempty"`

	// Result is an expression whose value replaces the output. It needs format 2.
	// +optional
	Result string `json:"result,omitempty"`

	// Assert lists conditions that must hold once the work is done, or the step fails. It needs format 2.
	// +listType=atomic
	// +optional
	Assert []string `json:"assert,omitempty"`

	Repeating `json:",inline"`

	// Branches are the bullets next of format 2. The run takes the first whose condition holds,
	// and else goes to the step below.
	// +listType=atomic
	// +optional
	Branches []Branch `json:"branches,omitempty"`

	// When is checked after the step has completed. If it is false, switch and next are passed over.
	// It never keeps the step itself from running; if does that.
	// +optional
	When string `json:"when,omitempty"`

	// Next is the step to go to. Default: the following one.
	// +optional
	Next int32 `json:"next,omitempty"`

	// Terminal completes the run after this step, unless switch or next routes it on.
	// +optional
	Terminal bool `json:"terminal,omitempty"`

	// DependsOn lists steps that must have completed. If one has not, the run parks as Pending.
	// +listType=atomic
	// +optional
	DependsOn []int32 `json:"dependsOn,omitempty"`

	// Switch routes to the first port whose condition holds. If none does, the run completes.
	// +listType=atomic
	// +optional
	Switch []Port `json:"switch,omitempty"`

	// OnFailure says what follows a failed attempt. Default: the run fails.
	// +optional
	OnFailure *OnFailure `json:"onFailure,omitempty"`

	// Mode is a second execution mode for this step. It can add a gate and never removes one.
	// +optional
	Mode ExecutionMode `json:"mode,omitempty"`

	// Agent names the agent for this step. Default: the SOP's.
	// +optional
	Agent string `json:"agent,omitempty"`

	// Calls are the tool calls planned for the step, in order.
	// +listType=atomic
	// +optional
	Calls []Call `json:"calls,omitempty"`

	// Prompt is what approvers are asked. {{path}} reads the step's input, and bindings work too.
	// +optional
	Prompt string `json:"prompt,omitempty"`

	// Policy names the approval policy for the step's gate. One that is not configured blocks the gate.
	// On a manual step it makes no gate, and only the policy's group may report the step.
	// +optional
	Policy string `json:"policy,omitempty"`

	// Preview is a script whose output the step's gate shows. A vote holds only for that output. It needs format 2.
	// +optional
	Preview *PreviewScript `json:"preview,omitempty"`

	// Edit names the field of a checkpoint's draft that an approver may amend.
	// +optional
	Edit string `json:"edit,omitempty"`

	// Timeout fails an attempt that takes longer, as in 90s or 1h30m. Time at a gate does not count.
	// +optional
	Timeout string `json:"timeout,omitempty"`
}

// EndOfRun is the target of a branch that completes the run.
const EndOfRun = "end"

// Branch is one way on from a step that has completed.
type Branch struct {
	// To is the id of the next step, or end.
	To string `json:"to"`

	// If is the condition for going there. An empty one always holds.
	// +optional
	If string `json:"if,omitempty"`
}

// Port is one way out of a switch.
type Port struct {
	// Name labels the port.
	// +optional
	Name string `json:"name,omitempty"`

	// When is the port's condition. An empty one always holds.
	// +optional
	When string `json:"when,omitempty"`

	// Goto is the step that the port leads to.
	// +optional
	Goto int32 `json:"goto,omitempty"`
}

// OnFailure holds one of its fields: retry or goto in format 1, and gotoID or continue in format 2.
type OnFailure struct {
	// Retry is how many more times the step is tried over the whole run, up to the SOPConfig's maxStepRetries.
	// +optional
	Retry int32 `json:"retry,omitempty"`

	// Goto is the step to go to. Its input is the error text.
	// +optional
	Goto int32 `json:"goto,omitempty"`

	// GotoID is the id of the step to go to. Its input is the error text.
	// +optional
	GotoID string `json:"gotoID,omitempty"`

	// Continue goes to the step below, with no output.
	// +optional
	Continue bool `json:"continue,omitempty"`
}

// Call is a planned use of a tool.
type Call struct {
	// Tool names the tool.
	Tool string `json:"tool"`

	// Args are its arguments. Strings may hold the bindings of format 1, or the expressions of format 2.
	// +optional
	Args *apiextensionsv1.JSON `json:"args,omitempty"`

	// Pinned is a sample of the tool's output. Only simulations use it.
	// +optional
	Pinned *apiextensionsv1.JSON `json:"pinned,omitempty"`
}
