package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Driver is who carries out an attempt.
type Driver string

// The drivers.
const (
	// DriverTimer is the operator's own clock.
	DriverTimer Driver = "Timer"
	// DriverPerson is whoever may use the verb advance.
	DriverPerson Driver = "Person"
	// DriverJob is a Kubernetes Job.
	DriverJob Driver = "Job"
	// DriverWorker is the namespace's worker.
	DriverWorker Driver = "Worker"
	// DriverRun is a run of another SOP.
	DriverRun Driver = "Run"
	// DriverItems is one run for each item of the step's forEach.
	DriverItems Driver = "Items"
)

// Attempt is one try at a step, from its gate to its result.
// +structType=atomic
type Attempt struct {
	// Number counts attempts through the run from 1: it is the position that this one will take in status.steps.
	Number int32 `json:"number"`

	// InputFrom is the attempt whose output, or else error text, is this one's input. 0 is the payload.
	// +optional
	InputFrom int32 `json:"inputFrom,omitempty"`

	// Revision is the presentation at which the attempt was approved.
	// +optional
	Revision *int32 `json:"revision,omitempty"`

	// Driver is who carries the attempt out: Person, Timer, Job, Worker, Run or Items.
	// It is empty until the attempt starts.
	// +optional
	Driver Driver `json:"driver,omitempty"`

	// StartedAt is when the attempt started.
	// +optional
	StartedAt *Timestamp `json:"startedAt,omitempty"`

	// Retry counts the attempts that have failed directly before this one, under the step's retry.
	// +optional
	Retry int32 `json:"retry,omitempty"`

	// NotBefore is when the pause before a retry ends.
	// +optional
	NotBefore *Timestamp `json:"notBefore,omitempty"`

	// WaitUntil is when a wait step completes.
	// +optional
	WaitUntil *Timestamp `json:"waitUntil,omitempty"`

	// Deadline is when the step's timeout fails the attempt.
	// +optional
	Deadline *Timestamp `json:"deadline,omitempty"`

	// Notice is the message that tells the requestRoute of a manual step's policy that the step waits.
	// +optional
	Notice *Notice `json:"notice,omitempty"`

	// Round counts how often the attempt has gone back to before its start. Each round has Jobs of its own.
	// +optional
	Round int32 `json:"round,omitempty"`

	PreviewState `json:",inline"`

	// Previewing says that the attempt's Job makes the preview, and does not do the step.
	// +optional
	Previewing bool `json:"previewing,omitempty"`

	// Job names the Job whose Pod may claim the attempt.
	// +optional
	Job string `json:"job,omitempty"`

	// Trust is set if that Pod may be kept for another attempt. It is then the trust of the kept Pod.
	// +optional
	Trust string `json:"trust,omitempty"`

	// Borrowed says that the Job was not made for this attempt, but comes from a pool or from an earlier attempt.
	// +optional
	Borrowed bool `json:"borrowed,omitempty"`

	// FailedOffers counts the Jobs whose Pod ended before it claimed the attempt.
	// +optional
	FailedOffers int32 `json:"failedOffers,omitempty"`

	// Claim is the one process that may carry the attempt out.
	// +optional
	Claim *Claim `json:"claim,omitempty"`

	// Progress is how far the tries of until or for have come.
	// +optional
	Progress *Progress `json:"progress,omitempty"`

	// LostPods counts the Pods that were lost while they made those tries.
	// +optional
	LostPods int32 `json:"lostPods,omitempty"`

	// Result is what that process handed in. It moves to status.steps once the step's processes are gone.
	// +optional
	Result *Result `json:"result,omitempty"`

	// Child names the run that sop.run starts.
	// +optional
	Child string `json:"child,omitempty"`

	// ChildUID is set once that run exists. It does not start before, so it cannot be made and run twice.
	// +optional
	ChildUID types.UID `json:"childUID,omitempty"`

	// FanOut is how far the items of forEach have come.
	// +optional
	FanOut *FanOut `json:"fanOut,omitempty"`

	// Stop is set from a cancel or a timeout until the work has stopped.
	// +optional
	Stop *Stop `json:"stop,omitempty"`

	// Redraft is set while the attempt makes a checkpoint's draft again.
	// +optional
	Redraft *Redraft `json:"redraft,omitempty"`
}

// Progress is the state of a step with until or for. If its Pod is lost, the next one goes on from here.
type Progress struct {
	// Tries is how often the work has been done.
	Tries int32 `json:"tries"`

	// Failures counts the tries that have failed under for. The step's retry bounds them.
	// +optional
	Failures int32 `json:"failures,omitempty"`

	// WatchedMillis is for how long tries have been made. The time without a Pod does not count.
	// +optional
	WatchedMillis int64 `json:"watchedMillis,omitempty"`

	// Last says what came of the latest try.
	// +optional
	Last string `json:"last,omitempty"`
}

// Redraft is a request for a new draft.
type Redraft struct {
	// Revision is the presentation at which it was asked for.
	Revision int32 `json:"revision"`

	// Guidance is what the approver wants changed.
	Guidance string `json:"guidance"`
}

// Claim names the process that took an attempt.
type Claim struct {
	// Pod is its Pod.
	Pod string `json:"pod"`

	// PodUID tells that Pod from a later one of the same name.
	PodUID types.UID `json:"podUID"`

	// Process tells it from other processes in that Pod. It is the hash of a number that only it knows.
	Process string `json:"process"`
}

// Result is what a Job or the worker made of an attempt.
type Result struct {
	// Output is the step's output.
	// +optional
	Output *apiextensionsv1.JSON `json:"output,omitempty"`

	// Error fails the attempt.
	// +optional
	Error string `json:"error,omitempty"`

	// Interrupted says that the error is the loss of the process, and no outcome of the work.
	// +optional
	Interrupted bool `json:"interrupted,omitempty"`

	// Preview is what a Pod has made that was to make one.
	// +optional
	Preview *Preview `json:"preview,omitempty"`

	// Outdated says that the error is no failure of the step: it has not acted, because its preview may have changed.
	// +optional
	Outdated bool `json:"outdated,omitempty"`

	// PartlyDone says that it had written some objects by then.
	// +optional
	PartlyDone bool `json:"partlyDone,omitempty"`

	// PodStays says that the step's processes and scratch files are gone, and that its Pod waits for more work.
	// +optional
	PodStays bool `json:"podStays,omitempty"`

	// FinishRun completes the run with this step, for this reason.
	// +optional
	FinishRun string `json:"finishRun,omitempty"`

	Trace `json:",inline"`

	// At is when the result was stored.
	// +optional
	At *Timestamp `json:"at,omitempty"`
}

// Trace says how an attempt was carried out.
type Trace struct {
	// Agent is the agent that did it.
	// +optional
	Agent string `json:"agent,omitempty"`

	// Pod is where it ran.
	// +optional
	Pod string `json:"pod,omitempty"`

	// Run is the run that did it, for sop.run.
	// +optional
	Run string `json:"run,omitempty"`

	// Tries is how often the work was done, for until and for.
	// +optional
	Tries int32 `json:"tries,omitempty"`

	// ToolCalls are its first 100 uses of tools, in order.
	// +listType=atomic
	// +optional
	ToolCalls []ToolCall `json:"toolCalls,omitempty"`

	// Tokens are what the model's provider counted.
	// +optional
	Tokens *Tokens `json:"tokens,omitempty"`

	// Warnings name untrusted text that was cut or read like instructions.
	// +listType=atomic
	// +optional
	Warnings []string `json:"warnings,omitempty"`
}

// ToolCall is one use of a tool.
type ToolCall struct {
	// Tool names the tool.
	Tool string `json:"tool"`

	// Args is the beginning of its arguments.
	// +optional
	Args string `json:"args,omitempty"`

	// Error says why it was refused or failed.
	// +optional
	Error string `json:"error,omitempty"`
}

// Tokens measure the use of a model.
type Tokens struct {
	// Input is what the model read.
	Input int64 `json:"input"`

	// Output is what it wrote.
	Output int64 `json:"output"`
}

// Stop is an order to end an attempt.
type Stop struct {
	// Error is what the attempt will fail with.
	Error string `json:"error"`

	// At is when the order was given.
	At Timestamp `json:"at"`
}
