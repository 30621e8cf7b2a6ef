package console

import (
	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/value/untrusted"
)

// The functions here cut an object down to what the lists show of it, so that many of them fit in memory.

const excerptLength = 300

func trimRun(run *v1alpha1.SOPRun) {
	spec, status := run.Spec, run.Status
	run.Spec = v1alpha1.SOPRunSpec{SOP: spec.SOP, QueuedAt: spec.QueuedAt, Requester: spec.Requester, Trigger: v1alpha1.RunTrigger{Source: spec.Trigger.Source}}
	run.Spec.Parent = spec.Parent
	run.Status = v1alpha1.SOPRunStatus{
		Phase: status.Phase, Reason: status.Reason, Message: untrusted.Clip(status.Message, excerptLength), StartedAt: status.StartedAt, FinishedAt: status.FinishedAt,
	}
	if open := status.Attempt; open != nil {
		run.Status.Attempt = &v1alpha1.Attempt{Driver: open.Driver, StartedAt: open.StartedAt, Child: open.Child, ChildUID: open.ChildUID}
	}
}

func trimApproval(a *v1alpha1.SOPApproval) {
	a.Spec.Draft = nil
	a.Spec.Plan = nil
	a.Spec.Preview = ""
	a.Spec.PreviewChange = ""
	a.Spec.Prompt = untrusted.Clip(a.Spec.Prompt, excerptLength)
	for i := range a.Spec.Votes {
		a.Spec.Votes[i].Text = ""
	}
}

func trimSOP(sop *v1alpha1.SOP) {
	sop.Spec.Steps = nil
	sop.Spec.Preamble = ""
	sop.Status.KeysFinishedAt = nil
}
