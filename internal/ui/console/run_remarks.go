package console

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/apiclient"
	"github.com/sop-operator/sop-operator/internal/kube/userclient"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/run/progress"
)

// remark tells what a run's phase and message do not show.
type remark struct {
	ID   string
	Tone tone
	// Lead is one short sentence, and Detail may be any text.
	Lead, Detail string
	// Runs are those that wait for a person, and More counts the ones that are left out.
	Runs []*v1alpha1.SOPRun
	More int
}

func (s *scope) addRemarks(ctx context.Context, v *runView) {
	add := func(r *remark) {
		if r != nil {
			v.Remarks = append(v.Remarks, *r)
		}
	}
	if !v.isLive() {
		add(endOfCleanup(v))
		return
	}
	add(cleanupUnderWay(v))
	add(failedRedraftOf(v.SOPRun))
	if below := s.waitingBelow(v.SOPRun); len(below) > 0 {
		v.Badge = runBadge(below[0])
		add(waitsForOthers(below))
	}
	if v.Task != nil {
		refusal := s.reportRefusal(ctx, v.SOPRun)
		v.Task.IsRefused = refusal != nil
		add(refusal)
	}
}

// cleanupUnderWay describes a run that is on its way to Cancelled.
func cleanupUnderWay(v *runView) *remark {
	r := &remark{ID: "cleanup", Tone: waiting}
	switch {
	case v.Spec.ForceCancel || v.Spec.Abandon:
		r.Lead = "The run is being cancelled by force."
		r.Detail = "It ends as soon as its step has stopped."
	case v.Status.Cleanup != nil:
		r.Lead = "The run is cleaning up, and will end as Cancelled."
		r.Detail = "The clean-up began because " + v.Status.Cleanup.Message + "."
	case v.Spec.Cancel:
		r.Lead = "The run is being cancelled."
		r.Detail = fmt.Sprintf("The cancel by %s is recorded. The step must stop first.", v.Spec.CancelledBy)
	default:
		return nil
	}
	return r
}

// endOfCleanup says what became of the clean-up of a cancelled run.
func endOfCleanup(v *runView) *remark {
	const unfinished = "What the run has changed may still need to be undone by hand."
	status := &v.Status
	r := &remark{ID: "cleanup", Tone: bad, Detail: unfinished}
	switch {
	case status.Phase != v1alpha1.RunCancelled:
		return nil
	case status.Reason == v1alpha1.ReasonAbandoned:
		r.Lead = fmt.Sprintf("%s abandoned the run, so its last step's outcome is unknown.", v.Spec.AbandonedBy)
	case status.Reason == v1alpha1.ReasonCleanupFailed && isForced(status):
		r.Lead = fmt.Sprintf("The clean-up was ended by force by %s.", status.Cancellation.ForcedBy)
	case status.Reason == v1alpha1.ReasonCleanupFailed:
		r.Lead = "The run was cancelled, and its clean-up failed."
	case status.Cleanup != nil:
		return &remark{ID: "cleanup", Tone: good, Lead: "The run was cancelled, and its clean-up is done."}
	case isForced(status) && v.CleansUp() && mayHaveActed(status):
		r.Lead = fmt.Sprintf("The clean-up was skipped by force by %s.", status.Cancellation.ForcedBy)
	default:
		return nil
	}
	return r
}

// mayHaveActed reports whether a cancelled run had come past the queue and its first gate.
func mayHaveActed(status *v1alpha1.SOPRunStatus) bool {
	wasAtGate := status.Cancellation.Revision != nil
	return len(status.Steps) > 0 || status.StartedAt != nil && !wasAtGate
}

// failedRedraftOf notices a gate that shows its old draft again.
func failedRedraftOf(run *v1alpha1.SOPRun) *remark {
	if engine.OpenGate(&run.Status) == nil {
		return nil
	}
	cause := redraftError(run)
	if cause == "" {
		return nil
	}
	return &remark{
		ID:     "redraft",
		Tone:   bad,
		Lead:   "A new draft could not be made, so the earlier draft waits for a decision again.",
		Detail: "The step failed: " + cause,
	}
}

// waitingBelow returns the runs that wait for a person, of those that a run has started directly or through others.
func (s *scope) waitingBelow(run *v1alpha1.SOPRun) []*v1alpha1.SOPRun {
	if engine.Delegated(&run.Status) == nil && engine.FanningOut(&run.Status) == nil {
		return nil
	}
	below := s.live.runs.known(func(other *v1alpha1.SOPRun) bool {
		return progress.WaitsForPerson(other) && s.descendsFrom(other, run)
	})
	slices.SortFunc(below, func(a, b *v1alpha1.SOPRun) int { return newestFirst(b, a) })
	return below
}

func (s *scope) descendsFrom(run, ancestor *v1alpha1.SOPRun) bool {
	parent := run.Spec.Parent
	if parent == nil {
		return false
	}
	if parent.UID == ancestor.UID {
		return true
	}
	above := s.knownRun(parent.Run)
	return above != nil && above.UID == parent.UID && s.descendsFrom(above, ancestor)
}

func waitsForOthers(below []*v1alpha1.SOPRun) *remark {
	const mostNamed = 5
	r := &remark{ID: "below", Tone: waiting, Lead: "A run that this one has started waits for a person."}
	if len(below) > 1 {
		r.Lead = fmt.Sprintf("%d runs that this one has started wait for a person.", len(below))
	}
	r.Runs = below[:min(len(below), mostNamed)]
	r.More = len(below) - len(r.Runs)
	return r
}

// reportRefusal asks the cluster whether the viewer may report the open step.
// Without a clear no, the page offers the form, and a report gets its own answer.
func (s *scope) reportRefusal(ctx context.Context, run *v1alpha1.SOPRun) *remark {
	if accepted := run.Spec.AcceptedReport; accepted != nil && accepted.Attempt == run.Status.Attempt.Number {
		// The run is about to move on.
		return nil
	}
	err := s.Cluster.WouldAcceptReport(ctx, run)
	isPassing := unreachable(err) || apierrors.IsTooManyRequests(err) || apierrors.IsConflict(err)
	if err == nil || isPassing || !userclient.Refused(err) {
		return nil
	}
	r := &remark{ID: "may-not-report", Tone: waiting, Lead: "This run waits for a step that you cannot report."}
	r.Detail = "The cluster says: " + apiclient.Refusal(err) + "."
	if apierrors.IsForbidden(err) && !apiclient.Denied(err) {
		r.Detail = "You may not change runs here. The role sop-operator-runner allows it."
	}
	return r
}
