package admission

import (
	"slices"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
)

// Under the policy replace, a new run queues as it would under hold. Once it is queued,
// the older runs of its key end themselves, if nothing of theirs has been approved.

// isExchangeable reports whether a run can stand in for others of its SOP, and they for it. A parent needs
// its own child's output, and a resumed run has work that is half done.
func isExchangeable(run *v1alpha1.SOPRun) bool {
	return run.Spec.Parent == nil && run.Spec.Resume == nil
}

// Replaceable reports whether a run waits to start, or is parked before anything of it has been approved.
func Replaceable(run *v1alpha1.SOPRun) bool {
	status := &run.Status
	if !isExchangeable(run) || status.Cleanup != nil {
		return false
	}
	switch stateOf(status) {
	case fresh, queued:
		return true
	case parked:
		return !slices.ContainsFunc(status.Gates, func(gate v1alpha1.Gate) bool {
			return gate.Phase == v1alpha1.ApprovalApproved || gate.Phase == v1alpha1.ApprovalDenied
		})
	default:
		return false
	}
}

// Replacement names the run that takes the place of one that is Replaceable, or nothing.
func (x *Index) Replacement(run *v1alpha1.SOPRun, ns Namespace) string {
	if !x.Current(run) {
		return ""
	}
	e := x.entries[run.UID]
	x.askAgain(e)
	if !x.complete() {
		return ""
	}
	x.followRules(ns)
	if e.sop.rules.Policy != v1alpha1.AdmitReplace || e.state == idle || e.pending != nil {
		return ""
	}
	newest := e.queue().newest()
	if newest == nil || e.compare(newest) >= 0 {
		return ""
	}
	return newest.name
}

// newest returns the last run that has been let into the queue, and can replace others. A fresh one may yet be dropped.
func (q *queue) newest() *entry {
	for _, e := range slices.Backward(q.byState[queued]) {
		if e.state == queued && e.exchangeable {
			return e
		}
	}
	return nil
}

// outdated names the runs of a queue that have a Replacement.
func (q *queue) outdated() (names []string) {
	if q.sop.rules.Policy != v1alpha1.AdmitReplace {
		return nil
	}
	newest := q.newest()
	for _, e := range slices.Concat(q.byState[queued], q.byState[parked]) {
		if newest != nil && e.replaceable && e.compare(newest) < 0 {
			names = append(names, e.name)
		}
	}
	return names
}
