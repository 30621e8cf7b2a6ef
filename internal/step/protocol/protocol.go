// Package protocol is the protocol between the manager and the Pods that do its
// work. Every request is a POST of JSON, with a token that is bound to the Pod
// and good for nothing else. Pods outlive an upgrade of the manager, so fields
// are only ever added.
package protocol

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/notice"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
)

// Audience is that of the Pods' tokens. The API server accepts none of them.
const Audience = "sop-operator.io/steps"

// The environment through which a Pod learns its place. Commands do not inherit it.
const (
	EnvPrefix    = assignment.EnvPrefix
	EnvURL       = EnvPrefix + "URL"
	EnvCA        = EnvPrefix + "CA"
	EnvTokenFile = EnvPrefix + "TOKEN_FILE"
	EnvSecrets   = EnvPrefix + "SECRETS"
	// EnvTicket is a step Pod's Ticket, as JSON.
	EnvTicket = EnvPrefix + "TICKET"
	// EnvScratchWorkspace and EnvScratchHome name the folders that are emptied after each attempt, where they are set.
	EnvScratchWorkspace = EnvPrefix + "SCRATCH_WORKSPACE"
	EnvScratchHome      = EnvPrefix + "SCRATCH_HOME"
	// EnvSecretVariables lists the variables that come from Secrets, as JSON.
	EnvSecretVariables = EnvPrefix + "SECRET_VARIABLES"
	// EnvCABundle has the PEM certificates to trust for servers other than the manager.
	EnvCABundle = EnvPrefix + "CA_BUNDLE"
)

// The files that the command prepare writes for another container.
const (
	PasswdFile = "passwd"
	CAFile     = "ca.crt"
)

// Endpoint is a path, with the types of its request and its answer. 409 refuses for good, and any other failure may pass.
type Endpoint[Request, Answer any] string

// The endpoints. A step's Pod may use only the first five.
const (
	// Claim takes an attempt. Its holder can repeat it to learn whether the work is still wanted.
	Claim Endpoint[ClaimRequest, assignment.Assignment] = "/steps/v1/claim"
	// Report is answered once the result is stored. If the Pod stays, the answer may have its next attempt.
	Report Endpoint[ReportRequest, Next] = "/steps/v1/report"
	// ReportProgress stores how far the tries of until or for have come.
	ReportProgress Endpoint[ProgressRequest, struct{}] = "/steps/v1/progress"
	// AwaitWork claims the next attempt that is offered to the Pod. Its answer is empty after PollTimeout,
	// and it is refused once the Pod's run has given the Pod up.
	AwaitWork Endpoint[WorkRequest, Next] = "/steps/v1/work"
	// AwaitStop is refused once a claimed attempt is no longer wanted, and else answered after PollTimeout.
	AwaitStop Endpoint[ClaimRequest, struct{}] = "/steps/v1/stop"
	// Poll is answered when the board is not the one that the worker has seen, or after PollTimeout.
	Poll Endpoint[PollRequest, Board] = "/steps/v1/poll"
	// FetchNotice returns a notice that is still due.
	FetchNotice Endpoint[NoticeRef, Notice] = "/steps/v1/notice"
	// ReportNotice stores what came of one try.
	ReportNotice Endpoint[Delivery, struct{}] = "/steps/v1/delivery"
)

// PollTimeout is how long the manager holds a poll.
const PollTimeout = 50 * time.Second

// Ticket names an attempt in the Pod's own namespace.
type Ticket struct {
	Run     string    `json:"run"`
	UID     types.UID `json:"uid"`
	Attempt int32     `json:"attempt"`
}

// ClaimRequest asks for an attempt.
type ClaimRequest struct {
	Ticket
	// Process is a random text that a process makes at its start, and tells nobody else.
	Process string `json:"process"`
}

// ReportRequest hands in the result of a claimed attempt.
type ReportRequest struct {
	ClaimRequest
	Result v1alpha1.Result `json:"result"`
}

// WorkRequest asks for the next attempt.
type WorkRequest struct {
	Process string `json:"process"`
}

// Next has the Pod's next attempt, if it has one yet.
type Next struct {
	Work *Work `json:"work,omitempty"`
}

// Work is an attempt that has been claimed for the process.
type Work struct {
	Ticket     Ticket                `json:"ticket"`
	Assignment assignment.Assignment `json:"assignment"`
}

// ProgressRequest tells of the tries at a claimed attempt.
type ProgressRequest struct {
	ClaimRequest
	Progress v1alpha1.Progress `json:"progress"`
}

// PollRequest asks for the board.
type PollRequest struct {
	Process string `json:"process"`
	// Seen is the version of the last board.
	Seen string `json:"seen"`
}

// Board is a worker's work, as the manager's cache has it.
type Board struct {
	Version string `json:"version"`
	// Offered attempts wait for a claim, and Held ones are this process's and still wanted.
	Offered []Ticket    `json:"offered,omitempty"`
	Held    []Ticket    `json:"held,omitempty"`
	Notices []NoticeRef `json:"notices,omitempty"`
}

// NoticeRef names one try at a notice.
type NoticeRef struct {
	// Approval is set for the notice of a gate, and Run and Attempt for that of a manual step.
	Approval string `json:"approval"`
	Run      string `json:"run,omitempty"`
	Attempt  int32  `json:"attempt,omitempty"`
	// UID is the approval's, or the run's.
	UID      types.UID           `json:"uid"`
	Kind     v1alpha1.NoticeKind `json:"kind"`
	Failures int32               `json:"failures"`
	// Update is set where the try is at changing the message, once its gate has closed.
	Update bool `json:"update,omitempty"`
}

// Notice is a message to deliver.
type Notice struct {
	Origin    assignment.Origin        `json:"origin"`
	To        assignment.Destination   `json:"to"`
	Text      string                   `json:"text"`
	Untrusted v1alpha1.UntrustedConfig `json:"untrusted"`
	Buttons   []notice.Button          `json:"buttons,omitempty"`
	Link      string                   `json:"link,omitempty"`
	Replaces  v1alpha1.ChatMessage     `json:"replaces,omitzero"`
}

// Delivery is what came of a try.
type Delivery struct {
	NoticeRef
	// Error is empty if the notice was delivered.
	Error      string               `json:"error,omitempty"`
	RetryAfter time.Duration        `json:"retryAfter,omitempty"`
	Message    v1alpha1.ChatMessage `json:"message,omitzero"`
}
