package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// GateKind tells a gate before a step from a step that is itself a decision.
// +kubebuilder:validation:Enum=gate;checkpoint
type GateKind string

// The kinds of gate.
const (
	GateBeforeStep GateKind = "gate"
	GateCheckpoint GateKind = "checkpoint"
)

// Decision is an approver's answer.
// +kubebuilder:validation:Enum=approve;deny;amend;revise
type Decision string

// The decisions.
const (
	DecisionApprove Decision = "approve"
	DecisionDeny    Decision = "deny"
	DecisionAmend   Decision = "amend"
	DecisionRevise  Decision = "revise"
)

// ApprovalPhase is what became of a presentation.
// +kubebuilder:validation:Enum=Pending;Approved;Denied;Superseded;Cancelled
type ApprovalPhase string

// The phases of an approval.
const (
	ApprovalPending    ApprovalPhase = "Pending"
	ApprovalApproved   ApprovalPhase = "Approved"
	ApprovalDenied     ApprovalPhase = "Denied"
	ApprovalSuperseded ApprovalPhase = "Superseded"
	ApprovalCancelled  ApprovalPhase = "Cancelled"
)

// Presentation is what the operator asks approvers. It never changes.
type Presentation struct {
	// Run names the SOPRun that waits.
	Run string `json:"run"`

	// RunUID ties the approval to that run, and not to a later one of the same name.
	// +optional
	RunUID types.UID `json:"runUID,omitempty"`

	// SOP names the run's SOP.
	SOP string `json:"sop"`

	// Step is the step to decide on.
	Step int32 `json:"step"`

	// Title is that step's title.
	// +optional
	Title string `json:"title,omitempty"`

	// Revision counts presentations through the run, from 0.
	Revision int32 `json:"revision"`

	// Kind is gate, before a step starts, or checkpoint, where the step is the decision.
	Kind GateKind `json:"kind"`

	// Policy names the approval policy that applies. Without one, any user who may patch this object decides.
	// +optional
	Policy string `json:"policy,omitempty"`

	// Cause says why the step is presented again, although it had been approved.
	// +optional
	Cause GateCause `json:"cause,omitempty"`

	// Prompt is the question, with its placeholders filled in.
	// +optional
	Prompt string `json:"prompt,omitempty"`

	// Preview is the change that the step would make: the difference that a dry run gives, or what its preview script prints.
	// +optional
	Preview string `json:"preview,omitempty"`

	// PreviewChange says how the preview differs from the one that was approved before.
	// +optional
	PreviewChange string `json:"previewChange,omitempty"`

	// Params is an object with the values of the run's parameters.
	// +optional
	Params *apiextensionsv1.JSON `json:"params,omitempty"`

	// Plan lists every step that may run before someone is asked again. Under a policy, it also lists every later
	// step of an agent that is reserved for the policy. The steps are in the order of their parts.
	// +listType=atomic
	// +optional
	Plan []PlannedStep `json:"plan,omitempty"`

	// Requester is the user who created the run.
	// +optional
	Requester string `json:"requester,omitempty"`

	// Draft is the step's input. A checkpoint passes it on once it is approved.
	// Control characters are spelt out here, and only here.
	// +optional
	Draft *apiextensionsv1.JSON `json:"draft,omitempty"`

	// Edit names the field of the draft that the decision amend replaces.
	// +optional
	Edit string `json:"edit,omitempty"`
}

// PlanPart says when a step of a plan runs.
// +kubebuilder:validation:Enum=asked;next;later;onFailure;onRevision
type PlanPart string

// The parts of a plan, in the order in which they are shown.
const (
	// PlanAsked is the step that the gate asks about.
	PlanAsked PlanPart = "asked"
	// PlanNext is the steps that follow it, before the next gate.
	PlanNext PlanPart = "next"
	// PlanLater is the steps after other gates, which a reserved agent may do because of this approval.
	PlanLater PlanPart = "later"
	// PlanOnFailure is the steps that run only after a failure, a denial or a cancel.
	PlanOnFailure PlanPart = "onFailure"
	// PlanOnRevision is the step that runs again if an approver asks for a new draft.
	PlanOnRevision PlanPart = "onRevision"
)

// PlannedStep is a step as it will run. A binding stays as written where its value is not known yet.
type PlannedStep struct {
	// Step is the step's number.
	Step int32 `json:"step"`

	// Title is its title.
	Title string `json:"title"`

	// ID is its id, if it has one.
	// +optional
	ID string `json:"id,omitempty"`

	// Part says when it runs.
	// +optional
	Part PlanPart `json:"part,omitempty"`

	// Within is set for a step of another SOP, which a step before it in the plan starts with sop.run.
	// It names the SOPs that lead to the step, and last the step's own.
	// +listType=atomic
	// +optional
	Within []string `json:"within,omitempty"`

	// Literal says that values from the run are a part of the instructions, so these must not be read as Markdown.
	// +optional
	Literal bool `json:"literal,omitempty"`

	// AsksAgain says that the step has a gate of its own.
	// +optional
	AsksAgain bool `json:"asksAgain,omitempty"`

	// If lists the conditions on which it runs.
	// +listType=atomic
	// +optional
	If []string `json:"if,omitempty"`

	// Capability is its built-in action.
	// +optional
	Capability Capability `json:"capability,omitempty"`

	// Agent is the agent that the step or its SOP names.
	// +optional
	Agent string `json:"agent,omitempty"`

	// Instructions are the step's body.
	// +optional
	Instructions string `json:"instructions,omitempty"`

	// With is the capability's input.
	// +optional
	With *apiextensionsv1.JSON `json:"with,omitempty"`

	// Calls are the planned tool calls.
	// +listType=atomic
	// +optional
	Calls []Call `json:"calls,omitempty"`

	// Repeats says how often the work may be done: for which items, with how many retries, and until when.
	// +optional
	Repeats string `json:"repeats,omitempty"`

	// Items are those of the step's forEach, if they are known.
	// +listType=atomic
	// +optional
	Items []PlannedItem `json:"items,omitempty"`

	// Unknown lists the bindings whose values are not known yet.
	// +listType=atomic
	// +optional
	Unknown []string `json:"unknown,omitempty"`

	// Note says what else approvers should know, such as that a long value is cut or that a workspace is shared.
	// +optional
	Note string `json:"note,omitempty"`
}

// PlannedItem is one item of a planned step.
type PlannedItem struct {
	// Item is its value.
	// +optional
	Item *apiextensionsv1.JSON `json:"item,omitempty"`

	// With is the capability's input for this item, if that is short.
	// +optional
	With *apiextensionsv1.JSON `json:"with,omitempty"`

	// Values has, where it is not short, the value of each expression in it that depends on the item.
	// +optional
	Values *apiextensionsv1.JSON `json:"values,omitempty"`
}

// SOPApprovalSpec is the question and the answers to it.
type SOPApprovalSpec struct {
	Presentation `json:",inline"`

	// Decision is what an approver patches. It becomes a vote in their name, so it always reads as empty.
	// +optional
	Decision Decision `json:"decision,omitempty"`

	// Reason goes with the decision into the run's ledger.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Reason string `json:"reason,omitempty"`

	// Text goes with the decision: the new value for amend, the guidance for revise.
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	Text string `json:"text,omitempty"`

	// Emergency goes with the decision approve and a reason. From a member of the policy's emergencyGroup,
	// it lets the plan pass the freezes in status.freezes.
	// +optional
	Emergency bool `json:"emergency,omitempty"`

	// Voter goes with the decision of an adapter, and of nobody else: the chat sender or the token that it speaks for.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Voter string `json:"voter,omitempty"`

	// AsAgent goes with the decision of an agent that uses a person's identity, and makes it count as an agent's.
	// +optional
	AsAgent bool `json:"asAgent,omitempty"`

	// Votes are the decisions so far. They cannot be written by hand.
	// +listType=atomic
	// +optional
	Votes []Vote `json:"votes,omitempty"`
}

// Vote is a decision with its author.
type Vote struct {
	// User is who decided, as the API server authenticated them. Beside via it is channel:<key>:<sender>,
	// http:<SHA-256 of a token>, or console:<name>.
	User string `json:"user"`

	// Via is the account of the adapter or the console that vouches for the user.
	// +optional
	Via string `json:"via,omitempty"`

	// AsAgent says that an agent decided in the user's name.
	// +optional
	AsAgent bool `json:"asAgent,omitempty"`

	// Groups are their Kubernetes groups at that moment, or those that the console vouches for.
	// +listType=atomic
	// +optional
	Groups []string `json:"groups,omitempty"`

	// Decision is their answer.
	Decision Decision `json:"decision"`

	// Emergency says that they approved as an emergency.
	// +optional
	Emergency bool `json:"emergency,omitempty"`

	// Reason is the reason that they gave.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Reason string `json:"reason,omitempty"`

	// Text is the new value for amend, or the guidance for revise.
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	Text string `json:"text,omitempty"`

	// At is when they answered.
	At Timestamp `json:"at"`
}

// SOPApprovalStatus mirrors what the run has made of the votes.
type SOPApprovalStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Phase is Pending until the step is Approved or Denied, a newer draft has Superseded this one,
	// or the run has ended without a decision (Cancelled).
	// +optional
	Phase ApprovalPhase `json:"phase,omitempty"`

	// Approvals is how many approvals count.
	// +optional
	Approvals int32 `json:"approvals"`

	// Quorum is how many are needed.
	// +optional
	Quorum int32 `json:"quorum,omitempty"`

	// Missing lists the approvals that are still needed from each group, under a policy with require.
	// +listType=atomic
	// +optional
	Missing []Requirement `json:"missing,omitempty"`

	// RequireReason says that an approval is refused without a reason.
	// +optional
	RequireReason bool `json:"requireReason,omitempty"`

	// ValidSeconds is how long an approval holds, if it expires.
	// +optional
	ValidSeconds int32 `json:"validSeconds,omitempty"`

	// Freezes are those that hold steps of the plan.
	// +listType=atomic
	// +optional
	Freezes []ShownFreeze `json:"freezes,omitempty"`

	// EmergencyGroup names the group whose emergency approval would pass one of them.
	// +optional
	EmergencyGroup string `json:"emergencyGroup,omitempty"`

	// Eligible says who may still vote.
	// +listType=atomic
	// +optional
	Eligible []string `json:"eligible,omitempty"`

	// Deadline is when the gate times out, or did.
	// +optional
	Deadline *Timestamp `json:"deadline,omitempty"`

	// OnTimeout is what happens then.
	// +optional
	OnTimeout TimeoutAction `json:"onTimeout,omitempty"`

	// Notices say whether the policy's routes were told. They have no bearing on the decision.
	// +listType=map
	// +listMapKey=kind
	// +optional
	Notices []Notice `json:"notices,omitempty"`

	// Conditions hold Approved, with Reconciling while a decision is awaited and Stalled if it is blocked or denied.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// SOPApproval asks for a decision on one step of a run. The operator creates it; an approver answers with
// kubectl patch sopapproval NAME --type merge -p '{"spec":{"decision":"approve"}}'
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=sopapprovals,singular=sopapproval,categories=sop-operator
// +kubebuilder:printcolumn:name="SOP",type=string,JSONPath=`.spec.sop`
// +kubebuilder:printcolumn:name="Step",type=integer,JSONPath=`.spec.step`
// +kubebuilder:printcolumn:name="Title",type=string,JSONPath=`.spec.title`
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.kind`
// +kubebuilder:printcolumn:name="Policy",type=string,JSONPath=`.spec.policy`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Approvals",type=integer,JSONPath=`.status.approvals`
// +kubebuilder:printcolumn:name="Quorum",type=integer,JSONPath=`.status.quorum`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Deadline",type=string,JSONPath=`.status.deadline`,priority=1
// +kubebuilder:printcolumn:name="Run",type=string,JSONPath=`.spec.run`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Approved")].message`,priority=1
type SOPApproval struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the question and the answers to it.
	Spec SOPApprovalSpec `json:"spec"`

	// Status mirrors what the run has made of the votes.
	// +kubebuilder:default={observedGeneration:-1,phase:Pending}
	// +optional
	Status SOPApprovalStatus `json:"status,omitzero"`
}

// SOPApprovalList is a list of approvals.
// +kubebuilder:object:root=true
type SOPApprovalList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SOPApproval `json:"items"`
}
