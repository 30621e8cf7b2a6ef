package engine

import (
	"slices"
	"time"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/spec/settings"
)

// A Pod that stays after its attempt is in status.keptPods until it is offered the next one. For an item, it goes from
// the parent's list through the open item into the list of the item's run, and comes back when that run has ended.

// keepPod notes that the Pod of an attempt which is being released waits for more, if it may.
func (m *machine) keepPod(attempt *v1alpha1.Attempt, result v1alpha1.Result) {
	// What a Pod has done before a gate that opens again must not reach the step that is approved there.
	if attempt.Trust != "" && result.PodStays && attempt.Stop == nil && !result.Outdated {
		m.status.KeptPods = []v1alpha1.KeptPod{{Job: attempt.Job, Trust: attempt.Trust}}
	}
}

// waitingReasons are those of a run that has its slot, and will need no Pod soon.
var waitingReasons = []v1alpha1.Reason{
	v1alpha1.ReasonAwaitingReport, v1alpha1.ReasonAwaitingRun, v1alpha1.ReasonWaiting, v1alpha1.ReasonBackingOff,
	v1alpha1.ReasonPolling, v1alpha1.ReasonFrozen, v1alpha1.ReasonStopping,
}

// dropPodsIfIdle gives the kept Pods up when the run parks, waits or ends.
func (m *machine) dropPodsIfIdle() {
	isAtWork := m.status.Phase == v1alpha1.RunRunning && !slices.Contains(waitingReasons, m.status.Reason)
	goBackToParent := m.status.Item != nil && m.status.Phase.Finished()
	if !isAtWork && !goBackToParent {
		m.status.KeptPods = nil
	}
}

// lendPod takes a kept Pod off the list for an item. It returns nil if there is none.
func (m *machine) lendPod() *v1alpha1.KeptPod {
	if len(m.status.KeptPods) == 0 {
		return nil
	}
	lent := m.status.KeptPods[0]
	m.status.KeptPods = m.status.KeptPods[1:]
	return &lent
}

// podsLentTo returns what an item's run begins with as its kept Pods.
func podsLentTo(item, parent *v1alpha1.SOPRun) []v1alpha1.KeptPod {
	for _, open := range parent.Status.Attempt.FanOut.Open {
		if open.UID == item.UID && open.Pod != nil {
			return []v1alpha1.KeptPod{*open.Pod}
		}
	}
	return nil
}

// KeptJob names the Job of a kept Pod with a trust. It is empty if the run has none.
func KeptJob(status *v1alpha1.SOPRunStatus, trust string) string {
	for _, kept := range status.KeptPods {
		if kept.Trust == trust {
			return kept.Job
		}
	}
	return ""
}

func keepsJob(status *v1alpha1.SOPRunStatus, job string) bool {
	return slices.ContainsFunc(status.KeptPods, func(kept v1alpha1.KeptPod) bool { return kept.Job == job })
}

// Borrower names the run of the item to which a run has lent a Job's Pod. It is empty if there is none.
func Borrower(status *v1alpha1.SOPRunStatus, job string) string {
	if attempt := FanningOut(status); attempt != nil {
		for _, open := range attempt.FanOut.Open {
			if open.Pod != nil && open.Pod.Job == job {
				return open.Run
			}
		}
	}
	return ""
}

// Handover ends one attempt and gives the next to the same Pod, so that both need only one write.
type Handover struct {
	HandIn  HandIn
	Config  v1alpha1.SOPConfigSpec
	Freezes Freezes
	// TrustOf returns the trust that a Pod needs for an assignment.
	TrustOf func(assignment.Assignment, v1alpha1.SOPConfigSpec) string
}

// Try returns the run's status with the next attempt claimed, and that attempt's work. It is possible only where
// the run would go straight on in that Pod. A gate, a freeze, a cancel, a failure or an end is left to the controller.
func (h Handover) Try(run *v1alpha1.SOPRun, now time.Time) (status v1alpha1.SOPRunStatus, next assignment.Assignment, isPossible bool) {
	hasNews := run.Status.ObservedGeneration != run.Generation || Cancelling(run) || run.Spec.AlertResolved
	if hasNews || h.HandIn.Check(run) != nil || run.Status.Attempt.Result != nil {
		return status, next, false
	}
	s, job := settings.From(h.Config), run.Status.Attempt.Job

	after := *run
	var effects []Effect
	after.Status, effects = Apply(run, s, now, h.Freezes, h.HandIn, Release{Attempt: h.HandIn.Attempt})
	attempt := Outside(&after.Status)
	if len(effects) > 0 || !unclaimed(attempt) || attempt.Driver != v1alpha1.DriverJob {
		return status, next, false
	}
	next, err := Assign(&after, h.Config, now)
	if err != nil {
		return status, next, false
	}
	trust := h.TrustOf(next, h.Config)
	if KeptJob(&after.Status, trust) != job {
		return status, next, false
	}

	offer := Offer{Attempt: attempt.Number, Job: job, Trust: trust, Borrowed: true}
	status, _ = Apply(&after, s, now, offer, Claim{Attempt: attempt.Number, By: h.HandIn.By, Job: job})
	return status, next, true
}
