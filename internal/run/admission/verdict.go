package admission

import (
	"fmt"
	"time"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
)

// verdict answers one run that needs a slot.
func (r *round) verdict(e *entry) Verdict {
	rules, exists := e.rules()
	if !exists || !r.complete() {
		return Verdict{Phase: Undecided}
	}
	if e.state == fresh && e.queue().first(fresh) != e {
		// New runs get their first verdict in the order of their arrival.
		return Verdict{Phase: Undecided}
	}

	refusal, refused := r.refusal(e, rules)
	switch {
	case !refused && r.isNext(e, rules):
		return Verdict{Phase: v1alpha1.RunRunning}
	case !refused:
		// It has a slot, and starts once the runs ahead of it have.
		return Verdict{Phase: Undecided}
	case e.state == resuming:
		return refusal
	case e.isChild() && refusal.Phase == v1alpha1.RunQueued && r.deadlocked(e):
		return Verdict{
			Phase:  v1alpha1.RunFailed,
			Reason: v1alpha1.ReasonDeadlock,
			Message: "it could never start: a run that waits for it holds its concurrency group or its SOP, " +
				"directly or through other runs",
		}
	case r.anotherIsStarting(e, rules):
		// That run may be over within its one write. To wait and see saves
		// this run a write, or saves it from being dropped.
		return Verdict{Phase: Undecided}
	default:
		return refusal
	}
}

// isNext reports whether a run that has been granted a slot may take it now.
func (r *round) isNext(e *entry, rules Rules) bool {
	if e.state == resuming {
		return true
	}
	if rules.startsOneByOne() && r.first[e.sop] != e {
		return false
	}
	return e.queue().first(queued) == e
}

// anotherIsStarting reports whether a run ahead of e has a slot, and has not stored its start yet.
func (r *round) anotherIsStarting(e *entry, rules Rules) bool {
	if rules.startsOneByOne() && e.sop.starting > 0 {
		return true
	}
	q := e.queue()
	return q.starting > 0 || r.granted[q.first(queued)]
}

// refusal returns the verdict on a run that the rules of its SOP, or a full namespace, keep from starting.
func (r *round) refusal(e *entry, rules Rules) (verdict Verdict, refused bool) {
	if verdict, blocked := r.obstacle(e, rules); blocked {
		return verdict, true
	}
	if !r.granted[e] {
		why := fmt.Sprintf("the namespace's %d slots (maxConcurrentTotal) are taken or promised", r.ns.MaxConcurrent)
		return noSlot(e, rules, v1alpha1.ReasonNamespaceFull, why), true
	}
	return Verdict{}, false
}

// obstacle applies the SOP's own rules, as if the runs ahead of e had their slots.
func (r *round) obstacle(e *entry, rules Rules) (verdict Verdict, blocked bool) {
	q := e.queue()
	slotsTaken := q.count(executing)
	if e.state == resuming {
		slotsTaken += q.byState[resuming].position(e)
	} else {
		if verdict, blocked := r.obstacleToStart(e, rules); blocked {
			return verdict, true
		}
		slotsTaken += q.count(resuming) + q.count(frozen) + q.byState[queued].position(e)
	}
	// The step's parallel bounds the runs of its items.
	if slotsTaken >= rules.MaxConcurrent && !e.isForItem() {
		why := fmt.Sprintf("the SOP's %d slots (maxConcurrent) are taken or promised", rules.MaxConcurrent)
		return noSlot(e, rules, v1alpha1.ReasonMaxConcurrent, why), true
	}
	return Verdict{}, false
}

// obstacleToStart applies the rules that hold only for a run that has not started.
func (r *round) obstacleToStart(e *entry, rules Rules) (verdict Verdict, blocked bool) {
	q := e.queue()
	oldest := q.oldestInFlight()
	cooldownStart, cooldownEnd := q.cooldown()
	arrivedInCooldown := !e.queuedAt.Before(cooldownStart) && e.queuedAt.Before(cooldownEnd)
	// A run that is leaving takes nothing over.
	canCoalesce := oldest != nil && !oldest.leaving && e.exchangeable

	switch {
	case e.state == fresh && arrivedInCooldown:
		why := "it arrived in the cooldown, which lasts until " + cooldownEnd.UTC().Format(time.RFC3339)
		return drop(v1alpha1.ReasonCooldown, why), true
	case rules.Suspended:
		return wait(v1alpha1.ReasonSuspended, "the SOP is suspended"), true
	case r.ns.Now.Before(cooldownEnd):
		return wait(v1alpha1.ReasonCooldown, "the SOP is in its cooldown"), true
	case e.sop.atParkedLimit():
		why := fmt.Sprintf("%d runs of the SOP wait for approval (maxPendingApprovals)", rules.MaxParked)
		return noSlot(e, rules, v1alpha1.ReasonPendingApprovals, why), true
	case rules.Policy == v1alpha1.AdmitCoalesce && canCoalesce:
		return coalesce(oldest), true
	case rules.oneAtATime() && (oldest != nil || q.byState[queued].position(e) > 0):
		why := fmt.Sprintf("the admission policy is %s, and an earlier run has not finished", rules.Policy)
		return wait(v1alpha1.ReasonHeld, why), true
	}
	for range r.groupBlockers(e, rules) {
		why := fmt.Sprintf("a run of another SOP in the concurrency group %s is in flight, or comes first", rules.Group)
		return noSlot(e, rules, v1alpha1.ReasonConcurrencyGroup, why), true
	}
	return Verdict{}, false
}

// noSlot returns the verdict on a run for which there is no room: it waits, unless its SOP drops such runs.
func noSlot(e *entry, rules Rules, reason v1alpha1.Reason, why string) Verdict {
	switch {
	case e.state == resuming:
		message := "it has started, and resumes ahead of new runs: " + why
		return Verdict{Phase: v1alpha1.RunQueued, Reason: reason, Message: message}
	case rules.Policy == v1alpha1.AdmitDrop:
		return drop(reason, why)
	default:
		return wait(reason, why)
	}
}

func wait(reason v1alpha1.Reason, why string) Verdict {
	return Verdict{Phase: v1alpha1.RunQueued, Reason: reason, Message: "queued: " + why}
}

func drop(reason v1alpha1.Reason, why string) Verdict {
	return Verdict{Phase: v1alpha1.RunDropped, Reason: reason, Message: "dropped: " + why}
}

func coalesce(into *entry) Verdict {
	return Verdict{
		Phase:   v1alpha1.RunCoalesced,
		Reason:  v1alpha1.ReasonCoalesced,
		Message: fmt.Sprintf("coalesced into run %s, which was in flight", into.name),
		Into:    into.name,
	}
}
