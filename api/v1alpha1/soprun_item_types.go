package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/types"
)

// FanOut is an attempt at a step with forEach. Each item has a run of its own while it is under way.
// That run is deleted once its result is here.
type FanOut struct {
	// Total is the length of the list.
	Total int32 `json:"total"`

	// Next is the index of the next item to start. No item before it starts again.
	// +optional
	Next int32 `json:"next,omitempty"`

	// Open has the items that are under way.
	// +listType=atomic
	// +optional
	Open []OpenItem `json:"open,omitempty"`

	// Finished has the items that have ended, in the order of their ends.
	// +listType=atomic
	// +optional
	Finished []ItemResult `json:"finished,omitempty"`

	// Outdated says what an item has found whose preview has changed. No more items start until that is approved.
	// +optional
	Outdated string `json:"outdated,omitempty"`

	// Room is how many more bytes of outputs and errors the run can keep for the items.
	// +optional
	Room int32 `json:"room,omitempty"`
}

// OpenItem is an item that is under way.
type OpenItem struct {
	// Index is the item's position in the list, from 0.
	Index int32 `json:"index"`

	// Run names the run that does it.
	Run string `json:"run"`

	// UID is that run's. It does not start before it is listed here, so it cannot be made and run twice.
	UID types.UID `json:"uid"`

	// Pod is the kept Pod that the item was given, if there was one.
	// +optional
	Pod *KeptPod `json:"pod,omitempty"`
}

// ItemResult is an item that has ended.
type ItemResult struct {
	// Index is the item's position in the list, from 0.
	Index int32 `json:"index"`

	// Status is Completed or Failed.
	Status StepStatus `json:"status"`

	// Output is the item's output. It moves into the step's output when the step ends.
	// +optional
	Output *apiextensionsv1.JSON `json:"output,omitempty"`

	// OutputDropped says that the run had no room for the output.
	// +optional
	OutputDropped bool `json:"outputDropped,omitempty"`

	// Error says why the item failed.
	// +optional
	Error string `json:"error,omitempty"`

	// Pods has the Pod of each attempt that a Job has made at the item. Only the last five are listed.
	// +listType=atomic
	// +optional
	Pods []string `json:"pods,omitempty"`

	// Run is the run that its last attempt started, for sop.run.
	// +optional
	Run string `json:"run,omitempty"`

	// Retries counts its attempts after the first.
	// +optional
	Retries int32 `json:"retries,omitempty"`

	// At is when the item ended. It is absent where the run that this one resumes had completed it.
	// +optional
	At *Timestamp `json:"at,omitempty"`
}

// ItemOf names an item of a step with forEach.
type ItemOf struct {
	// Run names the run that has the step.
	Run string `json:"run"`

	// UID tells it from a later one of the same name.
	UID types.UID `json:"uid"`

	// Attempt is the number of its attempt at the step.
	Attempt int32 `json:"attempt"`

	// Index is the item's position in the list, from 0.
	Index int32 `json:"index"`
}

// ItemData is what the run of an item has from its parent.
type ItemData struct {
	// Step is the number that the step has in the parent's SOP.
	Step int32 `json:"step"`

	// Values is a JSON object with all that the step reads, by name. It is text, which the API server need not parse.
	Values string `json:"values"`

	// Unlocked lists the policies whose reserved agents may do the item.
	// +listType=atomic
	// +optional
	Unlocked []string `json:"unlocked,omitempty"`

	// Approved says that voters have approved the step at its own gate.
	// +optional
	Approved bool `json:"approved,omitempty"`

	// PreviewDigest is the shortened digest of the item's approved preview.
	// +optional
	PreviewDigest string `json:"previewDigest,omitempty"`
}

// InheritedApproval is a gate of a run above, whose plan has shown this run's steps and the item that it is for.
type InheritedApproval struct {
	// Approval names the SOPApproval.
	Approval string `json:"approval"`

	// Policy is the one under which it was approved.
	// +optional
	Policy string `json:"policy,omitempty"`
}
