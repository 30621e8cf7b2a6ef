package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// VerbAdvance is the RBAC verb on sopruns that allows reporting a step.
const VerbAdvance = "advance"

// VerbRestore is the one that allows bringing runs back from a backup, with their record as it was.
const VerbRestore = "restore"

// SOPRunSpec asks for one run. After it is created, users can only cancel the run and report its steps.
type SOPRunSpec struct {
	// SOP names the SOP to run, in the same namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	SOP string `json:"sop"`

	// Payload is the first step's input: any JSON value, up to 256 KiB and 64 levels deep.
	// +optional
	Payload *apiextensionsv1.JSON `json:"payload,omitempty"`

	// Params is an object with values for the SOP's parameters. They come before what the payload has.
	// +optional
	Params *apiextensionsv1.JSON `json:"params,omitempty"`

	// Resume makes this run go on where an earlier one has stopped.
	// +optional
	Resume *Resume `json:"resume,omitempty"`

	// Trigger says which event asked for the run.
	// +optional
	Trigger RunTrigger `json:"trigger,omitzero"`

	// QueuedAt orders the queue. It is stamped when the run is created.
	// +optional
	QueuedAt *Timestamp `json:"queuedAt,omitempty"`

	// Restored is set on a run that is created with a queuedAt, and so is the copy of an earlier one. It never starts.
	// +optional
	Restored bool `json:"restored,omitempty"`

	// Requester is the user who created the run, as the API server authenticated them. It is stamped when the
	// run is created; a value given by hand is replaced. For a chat message it is channel:<key>:<sender>, and other
	// events have none. If the console vouches for the person, it is console:<name>.
	// +optional
	Requester string `json:"requester,omitempty"`

	// RequesterGroups are that user's Kubernetes groups at that moment, stamped in the same way.
	// +listType=atomic
	// +optional
	RequesterGroups []string `json:"requesterGroups,omitempty"`

	// Parent is the run whose step sop.run or forEach started this one. Only the operator sets it.
	// +optional
	Parent *Parent `json:"parent,omitempty"`

	// AlertResolved says that the alert which asked for the run has resolved. Only the webhook adapter sets it, under
	// cancelResolved. The run is cancelled once this is set on it and on every run that was coalesced into it, unless
	// it or a run that it started has passed a gate.
	// +optional
	AlertResolved bool `json:"alertResolved,omitempty"`

	// Cancel ends the run, in whatever phase it is, after the clean-up of its onCancel. It cannot be taken back.
	// +optional
	Cancel bool `json:"cancel,omitempty"`

	// CancelReason says why. It goes in the same patch as cancel.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	CancelReason string `json:"cancelReason,omitempty"`

	// CancelledBy is the user who set cancel. It cannot be set by hand.
	// +optional
	CancelledBy string `json:"cancelledBy,omitempty"`

	// ForceCancel skips that clean-up, or ends it. It goes with cancel or after it, and cannot be taken back.
	// +optional
	ForceCancel bool `json:"forceCancel,omitempty"`

	// ForcedBy is the user who set forceCancel. It cannot be set by hand.
	// +optional
	ForcedBy string `json:"forcedBy,omitempty"`

	// Abandon ends the run at once, without its clean-up and without waiting for its step to stop. It is for a step whose
	// node is lost. The step's outcome is recorded as unknown. It goes with cancel or after it, and cannot be taken back.
	// +optional
	Abandon bool `json:"abandon,omitempty"`

	// AbandonedBy is the user who set abandon. It cannot be set by hand.
	// +optional
	AbandonedBy string `json:"abandonedBy,omitempty"`

	// Report hands in the result of the step that waits for a person. It needs the RBAC verb "advance".
	// An accepted report moves to acceptedReport, so this field always reads as empty.
	// +optional
	Report *Report `json:"report,omitempty"`

	// AcceptedReport is the latest report, stamped with its author. It cannot be set by hand.
	// +optional
	AcceptedReport *AcceptedReport `json:"acceptedReport,omitempty"`
}

// IsItem reports whether the run does one item of its parent's step, and is no run of an SOP in its own right.
func (s *SOPRunSpec) IsItem() bool { return s.IsUnderItem() && s.Parent.Item.UID == s.Parent.UID }

// IsUnderItem reports whether the run is that of an item, or was started for one.
func (s *SOPRunSpec) IsUnderItem() bool { return s.Parent != nil && s.Parent.Item != nil }

// Parent is the attempt that waits for a run.
type Parent struct {
	// Run names the waiting run.
	Run string `json:"run"`

	// UID tells it from a later one of the same name.
	UID types.UID `json:"uid"`

	// Attempt is the number of its attempt.
	Attempt int32 `json:"attempt"`

	// SOPs are those of all the runs above, outermost first.
	// +listType=atomic
	SOPs []string `json:"sops"`

	// EarlierRequesters are those of the runs that a run above resumes.
	// +listType=atomic
	// +optional
	EarlierRequesters []Requester `json:"earlierRequesters,omitempty"`

	// Item is set on the run of an item, and on every run that the item starts, directly or through others.
	// +optional
	Item *ItemOf `json:"item,omitempty"`
}

// RunTrigger is the event behind a run.
type RunTrigger struct {
	// Source is where the event came from. Default: manual, the only one that users may give.
	// +optional
	Source Source `json:"source,omitempty"`

	// Topic is the event's topic, path or routing key.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Topic string `json:"topic,omitempty"`

	// ID is the event's identity at its source.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	ID string `json:"id,omitempty"`

	// ScheduledAt is the time of the schedule that a cron trigger has started the run for.
	// +optional
	ScheduledAt *Timestamp `json:"scheduledAt,omitempty"`
}

// Report is the result of one attempt at a step.
type Report struct {
	// Attempt is the number in status.attempt.number. A report for any other attempt is refused.
	Attempt int32 `json:"attempt"`

	// Output is the text that the step printed, or any other JSON value. Over 64 KiB, the step fails.
	// +optional
	Output *apiextensionsv1.JSON `json:"output,omitempty"`

	// Error fails the attempt with this text.
	// +optional
	Error string `json:"error,omitempty"`

	// Skipped records the step as skipped, and routes on as if it had no output. It goes with neither output nor
	// error, and is refused where the step has an output contract or an assert.
	// +optional
	Skipped bool `json:"skipped,omitempty"`

	// Checked has the items of the step's checklist that were ticked, counted from 1. Completing the step needs them all.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	// +optional
	Checked []int32 `json:"checked,omitempty"`

	// Reason is a remark for the record. No later step sees it.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Reason string `json:"reason,omitempty"`
}

// AcceptedReport is a report with its author.
// +structType=atomic
type AcceptedReport struct {
	Report `json:",inline"`

	// By is the user who reported, as the API server authenticated them.
	By string `json:"by"`

	// Groups are their Kubernetes groups at that moment.
	// +listType=atomic
	// +optional
	Groups []string `json:"groups,omitempty"`

	// At is when the report was accepted.
	At Timestamp `json:"at"`
}

// SOPRun is one run of an SOP, and its entry in the queue until it starts.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=sopruns,singular=soprun,categories=sop-operator
// +kubebuilder:selectablefield:JSONPath=`.spec.sop`
// +kubebuilder:selectablefield:JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="SOP",type=string,JSONPath=`.spec.sop`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Step",type=integer,JSONPath=`.status.currentStep`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.reason`
// +kubebuilder:printcolumn:name="Approval",type=string,JSONPath=`.status.approval`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Key",type=string,JSONPath=`.status.concurrencyKey`,priority=1
// +kubebuilder:printcolumn:name="Requester",type=string,JSONPath=`.spec.requester`,priority=1
// +kubebuilder:printcolumn:name="Source",type=string,JSONPath=`.spec.trigger.source`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`,priority=1
type SOPRun struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the request.
	Spec SOPRunSpec `json:"spec"`

	// Status is the run's whole state. Only the operator writes it.
	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status SOPRunStatus `json:"status,omitzero"`
}

// SOPRunList is a list of runs.
// +kubebuilder:object:root=true
type SOPRunList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SOPRun `json:"items"`
}
