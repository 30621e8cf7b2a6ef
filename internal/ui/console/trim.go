package console

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/value/untrusted"
)

// The functions here cut an object down to what the lists show of it, so that many of them fit in memory.

const excerptLength = 300

// searchLabel is where a trimmed run has its search text. No object of the cluster has it, since it is no valid key.
const searchLabel = "search text"

func trimRun(run *v1alpha1.SOPRun) {
	// An informer may pass an object twice.
	if metav1.HasLabel(run.ObjectMeta, searchLabel) {
		return
	}
	metav1.SetMetaDataLabel(&run.ObjectMeta, searchLabel, searchTextOf(run))

	spec, status := run.Spec, run.Status
	run.Spec = v1alpha1.SOPRunSpec{
		SOP:       spec.SOP,
		QueuedAt:  spec.QueuedAt,
		Requester: spec.Requester,
		Trigger:   v1alpha1.RunTrigger{Source: spec.Trigger.Source},
		Parent:    spec.Parent,
	}
	run.Status = v1alpha1.SOPRunStatus{
		Phase:      status.Phase,
		Reason:     status.Reason,
		Message:    untrusted.Clip(status.Message, excerptLength),
		Approval:   status.Approval,
		StartedAt:  status.StartedAt,
		FinishedAt: status.FinishedAt,
	}
	if open := status.Attempt; open != nil {
		run.Status.Attempt = &v1alpha1.Attempt{
			Driver:    open.Driver,
			StartedAt: open.StartedAt,
			Child:     open.Child,
			ChildUID:  open.ChildUID,
		}
	}
	if cancel := status.Cancellation; cancel != nil {
		run.Status.Cancellation = &v1alpha1.Cancellation{ForcedAt: cancel.ForcedAt}
	}
	if cleanup := status.Cleanup; cleanup != nil {
		run.Status.Cleanup = &v1alpha1.Cleanup{Reason: cleanup.Reason}
	}
}

func trimApproval(a *v1alpha1.SOPApproval) {
	a.Spec.Draft = nil
	a.Spec.Plan = nil
	a.Spec.Preview = ""
	a.Spec.PreviewChange = ""
	// The question of an open gate stays whole, so that it can be searched.
	if isClosed := a.Status.Phase != "" && !isOpen(a); isClosed {
		a.Spec.Prompt = untrusted.Clip(a.Spec.Prompt, excerptLength)
	}
	for i := range a.Spec.Votes {
		a.Spec.Votes[i].Text = ""
	}
}

func trimSOP(sop *v1alpha1.SOP) {
	sop.Spec.Steps = nil
	sop.Spec.Preamble = ""
	sop.Status.KeysFinishedAt = nil
}
