package admission

import (
	"slices"
	"time"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
)

// Decide returns the verdict on a run that needs a slot, and holds the index to
// it until Update shows a newer version of the run: a write that reported an
// error may have landed all the same. The run has the status that is about to
// be stored.
func (x *Index) Decide(run *v1alpha1.SOPRun, ns Namespace) Verdict {
	e := x.entries[run.UID]
	switch {
	case !x.Current(run):
		return Verdict{Phase: Undecided}
	case e.pending != nil && e.pending.Phase != v1alpha1.RunQueued:
		// The last write may yet land, so its slot stays taken.
		return *e.pending
	case stateOf(&run.Status) == resuming:
		x.move(e, resuming, nil)
	case stateOf(&run.Status) == fresh:
		// A write that queued it was lost. If it gets no verdict now, Due must
		// name it again, wherever it stands in the queue.
		x.move(e, fresh, nil)
	}
	r := x.newRound(ns)
	verdict := r.verdict(e)
	switch {
	case verdict.Phase == v1alpha1.RunRunning:
		if rules, _ := e.rules(); e.waitsToStart() {
			e.group = rules.Group
		}
		x.move(e, executing, &verdict)
	case verdict.Phase.Finished():
		x.move(e, idle, &verdict)
	case verdict.Phase == v1alpha1.RunQueued && e.state == fresh:
		x.move(e, queued, &verdict)
	default:
		x.askAgain(e)
	}
	return verdict
}

// askAgain has Due look at the queue of a run that it may have named in vain.
func (x *Index) askAgain(e *entry) {
	if e.state != idle && e.queue().waits() {
		x.unsettled[e.queue()] = true
	}
}

// Due names the runs whose verdict is no longer the one that they have stored, and returns when a cooldown
// next ends, or the zero time. It names a run that has a slot each time. It may name another run only
// once, until that has asked for its verdict or something has changed for it.
func (x *Index) Due(ns Namespace) (runs []string, next time.Time) {
	r := x.newRound(ns)
	for e := range r.granted {
		x.askAgain(e)
	}
	for q := range drain(&x.unsettled) {
		runs = append(runs, r.due(q)...)
	}
	if x.mayDeadlock {
		deadlocked := r.deadlockedRuns()
		x.mayDeadlock = len(deadlocked) > 0
		runs = append(runs, deadlocked...)
	}
	if len(x.cooling) > 0 {
		next = x.cooling[0].until
	}
	// A fresh run can head two lists.
	slices.Sort(runs)
	return slices.Compact(runs), next
}

// due names the runs of one queue that have a new verdict.
func (r *round) due(q *queue) (runs []string) {
	for _, s := range []state{resuming, queued, fresh} {
		e := q.first(s)
		if e == nil {
			continue
		}
		verdict := r.verdict(e)
		stillQueued := verdict.Phase == v1alpha1.RunQueued && e.state != fresh && verdict.Reason == e.reason
		if verdict.Phase == Undecided || r.granted[e] {
			// Its verdict can change with runs that do not mark its queue.
			r.askAgain(e)
		}
		if verdict.Phase != Undecided && !stillQueued {
			runs = append(runs, e.name)
		}
	}
	return append(runs, q.outdated()...)
}

func (r *round) deadlockedRuns() (runs []string) {
	for _, children := range r.children {
		for e := range children {
			if e.state == queued && r.deadlocked(e) {
				runs = append(runs, e.name)
			}
		}
	}
	return runs
}
