package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RunPhase is where a run stands.
// +kubebuilder:validation:Enum=Queued;Running;WaitingApproval;PausedCheckpoint;Pending;Completed;Failed;Cancelled;Dropped;Coalesced
type RunPhase string

// The phases of a run.
const (
	RunQueued           RunPhase = "Queued"
	RunRunning          RunPhase = "Running"
	RunWaitingApproval  RunPhase = "WaitingApproval"
	RunPausedCheckpoint RunPhase = "PausedCheckpoint"
	RunPending          RunPhase = "Pending"
	RunCompleted        RunPhase = "Completed"
	RunFailed           RunPhase = "Failed"
	RunCancelled        RunPhase = "Cancelled"
	RunDropped          RunPhase = "Dropped"
	RunCoalesced        RunPhase = "Coalesced"
)

// Finished reports whether the phase is final.
func (p RunPhase) Finished() bool {
	return p == RunCompleted || p == RunFailed || p == RunCancelled || p == RunDropped || p == RunCoalesced
}

// AtGate reports whether the run is parked for a decision.
func (p RunPhase) AtGate() bool {
	return p == RunWaitingApproval || p == RunPausedCheckpoint
}

// Reason is one word for why a run is in its phase.
type Reason string

// Reasons that admission gives.
const (
	ReasonSuspended        Reason = "Suspended"
	ReasonCooldown         Reason = "Cooldown"
	ReasonPendingApprovals Reason = "MaxPendingApprovals"
	ReasonMaxConcurrent    Reason = "MaxConcurrent"
	ReasonNamespaceFull    Reason = "MaxConcurrentTotal"
	ReasonHeld             Reason = "Held"
	ReasonCoalesced        Reason = "Coalesced"
	ReasonReplaced         Reason = "Replaced"
	ReasonConcurrencyGroup Reason = "ConcurrencyGroup"
	ReasonConcurrencyKey   Reason = "ConcurrencyKeyUnresolved"
	ReasonNotARunner       Reason = "NotARunner"
	ReasonDeadlock         Reason = "Deadlock"
	ReasonSOPNotFound      Reason = "SOPNotFound"
	ReasonRestored         Reason = "Restored"
	ReasonNotResumable     Reason = "NotResumable"
	ReasonSOPInvalid       Reason = "SOPInvalid"
)

// Reasons that a started run gives.
const (
	ReasonAwaitingDecision Reason = "AwaitingDecision"
	ReasonPolicyBlocked    Reason = "PolicyBlocked"
	ReasonResuming         Reason = "Resuming"
	ReasonFrozen           Reason = "Frozen"
	ReasonAwaitingReport   Reason = "AwaitingReport"
	ReasonWaiting          Reason = "Waiting"
	ReasonExecuting        Reason = "Executing"
	ReasonStarting         Reason = "Starting"
	ReasonAbandoned        Reason = "Abandoned"
	ReasonStopping         Reason = "Stopping"
	ReasonFinishedEarly    Reason = "FinishedEarly"
	ReasonAwaitingRun      Reason = "AwaitingRun"
	ReasonAwaitingItems    Reason = "AwaitingItems"
	ReasonPolling          Reason = "Polling"
	ReasonPreviewing       Reason = "Previewing"
	ReasonPreviewChanged   Reason = "PreviewChanged"
	ReasonBackingOff       Reason = "BackingOff"
	ReasonCleanupFailed    Reason = "CleanupFailed"
	ReasonDependencyUnmet  Reason = "DependencyUnmet"
	ReasonCompleted        Reason = "Completed"
	ReasonStepFailed       Reason = "StepFailed"
	ReasonFailed           Reason = "FailedBySOP"
	ReasonParamsInvalid    Reason = "ParamsInvalid"
	ReasonInputInvalid     Reason = "InputInvalid"
	ReasonVisitLimit       Reason = "MaxStepVisits"
	ReasonTooLarge         Reason = "RunTooLarge"
	ReasonApprovalRefused  Reason = "ApprovalRefused"
	ReasonDenied           Reason = "Denied"
	ReasonApprovalTimeout  Reason = "ApprovalTimeout"
	ReasonCancelled        Reason = "Cancelled"
)

// Reasons for which a step's Pod has not started. The run waits, since each may pass.
const (
	ReasonImagePull     Reason = "ImagePullFailed"
	ReasonUnschedulable Reason = "Unschedulable"
	ReasonQuotaExceeded Reason = "QuotaExceeded"
	ReasonPodBlocked    Reason = "PodBlocked"
)

// SOPRunStatus is all that the operator knows about a run.
type SOPRunStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Phase is where the run stands. Queued waits for a slot, or for the end of a freeze. WaitingApproval
	// and PausedCheckpoint wait for a decision. Pending has an unmet dependency and can only be cancelled.
	// Completed, Failed, Cancelled, Dropped and Coalesced are final.
	// +optional
	Phase RunPhase `json:"phase,omitempty"`

	// Reason is one word for why the run is in this phase.
	// +optional
	Reason Reason `json:"reason,omitempty"`

	// Message explains the reason.
	// +optional
	Message string `json:"message,omitempty"`

	// CurrentStep is the step that the run is at, or ended at.
	// +optional
	CurrentStep int32 `json:"currentStep,omitempty"`

	// StoppedInputFrom is the inputFrom of an attempt that the run has left without a result, to end or to clean up.
	// +optional
	StoppedInputFrom *int32 `json:"stoppedInputFrom,omitempty"`

	// Approval names the SOPApproval that is open.
	// +optional
	Approval string `json:"approval,omitempty"`

	// Params is an object with the value of each of the SOP's parameters, from the run's admission on.
	// +optional
	Params *apiextensionsv1.JSON `json:"params,omitempty"`

	// ConcurrencyKey is the value of the SOP's for this run, from its admission on.
	// +optional
	ConcurrencyKey string `json:"concurrencyKey,omitempty"`

	// CoalescedInto names the run that took this one's place.
	// +optional
	CoalescedInto string `json:"coalescedInto,omitempty"`

	// ReplacedBy names the newer run for which this one was cancelled, under the admission policy replace.
	// +optional
	ReplacedBy string `json:"replacedBy,omitempty"`

	// ResumedBy is the run that has gone on from this one. A run is resumed only once.
	// +optional
	ResumedBy *RunReference `json:"resumedBy,omitempty"`

	// Resumption is set on a run that resumes another, from its admission on.
	// +optional
	Resumption *Resumption `json:"resumption,omitempty"`

	// StartedAt is when the run was admitted.
	// +optional
	StartedAt *Timestamp `json:"startedAt,omitempty"`

	// FinishedAt is when the run reached a final phase.
	// +optional
	FinishedAt *Timestamp `json:"finishedAt,omitempty"`

	// Conditions hold Succeeded, with Reconciling while the run goes on and Stalled if it came to nothing.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Attempt is the attempt at the current step that has not finished yet.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +kubebuilder:validation:Type=object
	// +optional
	Attempt *Attempt `json:"attempt,omitempty"`

	// KeptPods wait for the run's next attempts and items. The run gives them up when it parks, waits or ends.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	KeptPods []KeptPod `json:"keptPods,omitempty"`

	// Steps has one entry for each finished attempt, in order.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Steps []StepResult `json:"steps,omitempty"`

	// Gates has one entry for each time that a decision was asked for, in order of revision.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Gates []Gate `json:"gates,omitempty"`

	// Ledger has one entry for each counted vote or timeout. Entries are never removed.
	// +listType=atomic
	// +optional
	Ledger []LedgerEntry `json:"ledger,omitempty"`

	// Cancellation is the record of a cancel.
	// +optional
	Cancellation *Cancellation `json:"cancellation,omitempty"`

	// Cleanup is set once the run has gone to its onCancel step.
	// +optional
	Cleanup *Cleanup `json:"cleanup,omitempty"`

	// Agents are the configured agents that the SOP names, as they were when the run was admitted.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +kubebuilder:validation:Type=object
	// +optional
	Agents map[string]PinnedAgent `json:"agents,omitempty"`

	// Workspace names the PersistentVolumeClaim that was made for the run.
	// +optional
	Workspace string `json:"workspace,omitempty"`

	// WorkspaceKeptUntil is set while that claim is kept for a resume, after the run's end.
	// +optional
	WorkspaceKeptUntil *Timestamp `json:"workspaceKeptUntil,omitempty"`

	// Commit is the one that the SOP had been taken from when the run was admitted, if that is known.
	// +optional
	Commit string `json:"commit,omitempty"`

	// Definition is the SOP as it was when the run was admitted, with defaults applied.
	// Later changes to the SOP do not reach the run.
	// +structType=atomic
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +kubebuilder:validation:Type=object
	// +optional
	Definition *SOPSpec `json:"definition,omitempty"`

	// PinnedSOPs are the SOPs whose steps a plan has shown, because sop.run starts them.
	// Later changes to those SOPs do not reach the runs that this one starts.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	PinnedSOPs []PinnedSOP `json:"pinnedSOPs,omitempty"`

	// Item is set on the run of an item. Its definition then has only that item's step.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +kubebuilder:validation:Type=object
	// +optional
	Item *ItemData `json:"item,omitempty"`

	// Inherited has the approvals that pass this run's gates of the same policy, and those without a policy.
	// +listType=atomic
	// +optional
	Inherited []InheritedApproval `json:"inherited,omitempty"`

	// Mandate says how freezes bear on a run that another run has started.
	// +optional
	Mandate *Mandate `json:"mandate,omitempty"`
}

// StepStatus is how an attempt ended.
// +kubebuilder:validation:Enum=Completed;Failed;Skipped
type StepStatus string

// The ways in which an attempt ends.
const (
	StepCompleted StepStatus = "Completed"
	StepFailed    StepStatus = "Failed"
	StepSkipped   StepStatus = "Skipped"
)

// StepResult is a finished attempt.
type StepResult struct {
	// Number is the step's number.
	Number int32 `json:"number"`

	// ID is the step's id, if it has one.
	// +optional
	ID string `json:"id,omitempty"`

	// Status is how the attempt ended.
	Status StepStatus `json:"status"`

	// InputFrom is the attempt whose output, or else error text, was this one's input. 0 is the payload.
	// +optional
	InputFrom int32 `json:"inputFrom,omitempty"`

	// Output is what the step produced, less whatever passedOn stands for.
	// +optional
	Output *apiextensionsv1.JSON `json:"output,omitempty"`

	// PassedOn stands for a large input that the output repeats, so that the value is stored once.
	// +optional
	PassedOn *PassedOn `json:"passedOn,omitempty"`

	// OutputDropped says that a later attempt superseded this output, and it was removed to make room.
	// +optional
	OutputDropped bool `json:"outputDropped,omitempty"`

	// Error says why the attempt failed or was skipped.
	// +optional
	Error string `json:"error,omitempty"`

	// Carried says that the attempt was made by a run that this one resumes.
	// +optional
	Carried bool `json:"carried,omitempty"`

	// Retried says that the attempt failed, and that the step was tried again instead of going on.
	// +optional
	Retried bool `json:"retried,omitempty"`

	// Redraft says that the attempt was to make a checkpoint's draft again. If it failed, the earlier draft stands.
	// +optional
	Redraft bool `json:"redraft,omitempty"`

	// Items has the record of each item of forEach that has ended, in the order of the list.
	// +listType=atomic
	// +optional
	Items []ItemResult `json:"items,omitempty"`

	// By is the user who reported the attempt.
	// +optional
	By string `json:"by,omitempty"`

	// Reason is the remark that came with the report.
	// +optional
	Reason string `json:"reason,omitempty"`

	// Checked has the text of each item of the step's checklist that the report ticked.
	// +listType=atomic
	// +optional
	Checked []string `json:"checked,omitempty"`

	// Branch is which of the step's branches the run took, counted from 0. The way to the step below comes after them.
	// +optional
	Branch *int32 `json:"branch,omitempty"`

	Trace `json:",inline"`

	// Revision is the presentation at which the attempt was approved.
	// +optional
	Revision *int32 `json:"revision,omitempty"`

	// At is when the attempt ended.
	// +optional
	At *Timestamp `json:"at,omitempty"`
}

// PassedOn points at a value that is stored elsewhere in the run.
type PassedOn struct {
	// From is the position in status.steps, from 1, of the attempt whose output is meant. 0 is the payload.
	From int32 `json:"from"`

	// Field is the field of the output that holds the value. If empty, the value is the whole output.
	// +optional
	Field string `json:"field,omitempty"`
}
