package v1alpha1

// GateCause is why an approval no longer holds.
// +kubebuilder:validation:Enum=VoteExpired;PreviewChanged
type GateCause string

// The causes.
const (
	CauseVoteExpired    GateCause = "VoteExpired"
	CausePreviewChanged GateCause = "PreviewChanged"
)

// Gate is one presentation of a step for a decision.
type Gate struct {
	// Revision counts presentations through the run, from 0.
	Revision int32 `json:"revision"`

	// Step is the step that was presented.
	Step int32 `json:"step"`

	// Phase is what became of the presentation.
	Phase ApprovalPhase `json:"phase"`

	// OpenedAt is when the step was presented.
	OpenedAt Timestamp `json:"openedAt"`

	// Policy names the approval policy that applies. Where it is empty, the step's own policy applies, if it has one.
	// +optional
	Policy string `json:"policy,omitempty"`

	// SharedPolicy says that the policy came from the operator's namespace. No other policy can take its place.
	// +optional
	SharedPolicy bool `json:"sharedPolicy,omitempty"`

	// Resumes says that the gate asks again for the gates of its policy in the run that this one resumes.
	// Its plan shows every step that is left.
	// +optional
	Resumes bool `json:"resumes,omitempty"`

	// Added says that it is not also the step's own gate. If the step has one, that comes afterwards.
	// +optional
	Added bool `json:"added,omitempty"`

	// Cause says why the step is presented again, although it had been approved.
	// +optional
	Cause GateCause `json:"cause,omitempty"`

	// Covers lists the steps of this run that the plan shows.
	// +listType=atomic
	// +optional
	Covers []int32 `json:"covers,omitempty"`

	// SharesWorkspace lists those of them whose workspace may hold files that the approvers did not approve.
	// +listType=atomic
	// +optional
	SharesWorkspace []int32 `json:"sharesWorkspace,omitempty"`

	// UnknownLists lists those of them whose forEach had no value yet, so the plan does not show their items.
	// +listType=atomic
	// +optional
	UnknownLists []int32 `json:"unknownLists,omitempty"`

	// RetryCap is the namespace's maxStepRetries when the gate opened, if that shortens the retry of a step.
	// +optional
	RetryCap *int32 `json:"retryCap,omitempty"`

	// PlanDigest is the SHA-256 of the plan, the prompt and the draft that approvers are shown. Votes count only for these.
	// It is empty for a gate that version 0.1.0 opened.
	// +optional
	PlanDigest string `json:"planDigest,omitempty"`

	// PreviewDigest is the SHA-256 of the whole preview that the gate shows. The step acts only while that is still true.
	// +optional
	PreviewDigest string `json:"previewDigest,omitempty"`

	// Approvals is how many approvals counted.
	// +optional
	Approvals int32 `json:"approvals,omitempty"`

	// Quorum is how many were needed.
	// +optional
	Quorum int32 `json:"quorum,omitempty"`

	// ByPerson says that a person, and not only agents, was among those who approved.
	// +optional
	ByPerson bool `json:"byPerson,omitempty"`

	// ValidUntil is when the first of the counted approvals expires. It is removed once a step has started under them.
	// +optional
	ValidUntil *Timestamp `json:"validUntil,omitempty"`

	// Freezes are those that hold steps of the plan. The list follows them for as long as the gate is open.
	// +listType=atomic
	// +optional
	Freezes []ShownFreeze `json:"freezes,omitempty"`

	// EmergencyAt is when the first emergency approval was counted.
	// +optional
	EmergencyAt *Timestamp `json:"emergencyAt,omitempty"`

	// Deadline is when the presentation times out.
	// +optional
	Deadline *Timestamp `json:"deadline,omitempty"`

	// TimedOut says that it has.
	// +optional
	TimedOut bool `json:"timedOut,omitempty"`

	// InputFrom is the attempt whose output, or else error text, was the step's input. 0 is the payload.
	// +optional
	InputFrom int32 `json:"inputFrom,omitempty"`

	// Redrafts is how often the draft had been made again before this presentation.
	// +optional
	Redrafts int32 `json:"redrafts,omitempty"`

	// Amendment replaces the editable field of the draft. It is kept until the step is decided.
	// +optional
	Amendment *string `json:"amendment,omitempty"`

	// Votes are the votes seen so far. They are kept until the step is decided.
	// +listType=atomic
	// +optional
	Votes []SeenVote `json:"votes,omitempty"`
}

// PolicyOf returns the name of the policy that applies at one of the run's gates, or nothing.
func (s *SOPRunStatus) PolicyOf(gate *Gate) string {
	// A status from a backup may lack its definition.
	hasStep := s.Definition != nil && gate.Step >= 1 && int(gate.Step) <= len(s.Definition.Steps)
	if gate.Policy == "" && hasStep && !gate.Added {
		return s.Definition.Steps[gate.Step-1].Policy
	}
	return gate.Policy
}

// PinnedSOP is an SOP that a run may start with sop.run, as a plan has shown it.
type PinnedSOP struct {
	// Name is the name of the SOP's object.
	Name string `json:"name"`

	// Commit is the one that the SOP had been taken from, if that is known.
	// +optional
	Commit string `json:"commit,omitempty"`

	// Definition is the SOP, with defaults applied. It is absent where the SOP was missing or invalid.
	// +structType=atomic
	// +optional
	Definition *SOPSpec `json:"definition,omitempty"`
}

// SeenVote is a vote that the run has taken over from its approval.
type SeenVote struct {
	Vote `json:",inline"`

	// Recorded says that the vote is in the ledger.
	// +optional
	Recorded bool `json:"recorded,omitempty"`

	// SeenAt stands in for the vote's own time where that is not believable.
	// +optional
	SeenAt *Timestamp `json:"seenAt,omitempty"`

	// Expired says that the approval is older than the policy's validSeconds.
	// +optional
	Expired bool `json:"expired,omitempty"`
}

// VoteRule names the field of a policy that lets someone vote.
// +kubebuilder:validation:Enum=anyone;requiredGroup;require;escalationGroup;emergencyGroup
type VoteRule string

// The rules. RuleAnyone is for a policy that names no group.
const (
	RuleAnyone          VoteRule = "anyone"
	RuleRequiredGroup   VoteRule = "requiredGroup"
	RuleRequire         VoteRule = "require"
	RuleEscalationGroup VoteRule = "escalationGroup"
	RuleEmergencyGroup  VoteRule = "emergencyGroup"
)

// Authority says by what right a vote was given.
type Authority struct {
	// Person is the voter's name in approval.people, if they are listed there.
	// +optional
	Person string `json:"person,omitempty"`

	// Rule is the field of the policy that let them vote: requiredGroup, require, escalationGroup,
	// emergencyGroup, or anyone.
	// +optional
	Rule VoteRule `json:"rule,omitempty"`

	// MemberOf names the groups of that rule which they were in, each with the entry that matched them,
	// as in "dba (user:alice), sre (group:platform)".
	// +optional
	MemberOf string `json:"memberOf,omitempty"`

	// PolicyDigest is the SHA-256 of the policy as it then was, with the members of its groups.
	// +optional
	PolicyDigest string `json:"policyDigest,omitempty"`
}

// LedgerDecision is a vote's Decision, or a timeout's TimeoutAction.
// +kubebuilder:validation:Enum=approve;deny;amend;revise;escalate;cancel;auto_approve
type LedgerDecision string

// ByTimeout stands in the ledger where no user decided.
const ByTimeout = "system:timeout"

// LedgerEntry is a counted vote or a timeout.
type LedgerEntry struct {
	// Step is the step that was decided on.
	Step int32 `json:"step"`

	// Revision is the presentation that was answered.
	Revision int32 `json:"revision"`

	// Decision is the answer, or what the timeout did.
	Decision LedgerDecision `json:"decision"`

	// By is the user who answered, as the API server authenticated them, or system:timeout.
	By string `json:"by"`

	// Via is the account of the adapter or the console that vouched for them, if one did.
	// +optional
	Via string `json:"via,omitempty"`

	// AsAgent says that an agent answered in their name.
	// +optional
	AsAgent bool `json:"asAgent,omitempty"`

	// Policy is the policy under which the vote counted.
	// +optional
	Policy string `json:"policy,omitempty"`

	Authority `json:",inline"`

	// Group is the one for which the vote counted. It is empty for an approval that no group needed.
	// While the gate is open, a later vote can move someone who is in two groups to the other one.
	// +optional
	Group string `json:"group,omitempty"`

	// Emergency marks an approval that was given as one.
	// +optional
	Emergency bool `json:"emergency,omitempty"`

	// PassedFreezes names the freezes that the emergency approval has passed, with commas between them.
	// +optional
	PassedFreezes string `json:"passedFreezes,omitempty"`

	// Reason is the reason that they gave.
	// +optional
	Reason string `json:"reason,omitempty"`

	// At is when they answered.
	At Timestamp `json:"at"`

	// ValidUntil is when the approval expires, under a policy with validSeconds.
	// +optional
	ValidUntil *Timestamp `json:"validUntil,omitempty"`
}

// Cancellation says who cancelled a run.
type Cancellation struct {
	// By is the user who did, as the API server authenticated them.
	// +optional
	By string `json:"by,omitempty"`

	// Reason is the reason that they gave.
	// +optional
	Reason string `json:"reason,omitempty"`

	// Step is the one that the run was at.
	// +optional
	Step int32 `json:"step,omitempty"`

	// Revision is the presentation that was open, if the run was parked.
	// +optional
	Revision *int32 `json:"revision,omitempty"`

	// At is when the cancel took effect.
	At Timestamp `json:"at"`

	// ForcedBy is the user who had the clean-up skipped or ended.
	// +optional
	ForcedBy string `json:"forcedBy,omitempty"`

	// ForcedAt is when that took effect.
	// +optional
	ForcedAt *Timestamp `json:"forcedAt,omitempty"`

	// AbandonedBy is the user who had the run end without waiting for its step to stop.
	// +optional
	AbandonedBy string `json:"abandonedBy,omitempty"`

	// AbandonedAt is when that took effect.
	// +optional
	AbandonedAt *Timestamp `json:"abandonedAt,omitempty"`
}

// Cleanup says why a run is at its onCancel steps, or was.
type Cleanup struct {
	// Reason is the one that the run will end with: Cancelled, Denied, ApprovalTimeout or Replaced.
	Reason Reason `json:"reason"`

	// Message explains it.
	Message string `json:"message"`

	// After is how many attempts had finished before the clean-up.
	After int32 `json:"after"`
}
