package engine

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
)

// Cancel ends a run, whatever it is doing. Work that is under way is stopped
// first, and then the run cleans up, if its SOP says how.
type Cancel struct {
	By, Reason string
	// Force skips the clean-up, or ends it. ForcedBy is who wants that.
	Force    bool
	ForcedBy string
	// Abandon is Force that does not wait for the work to stop. AbandonedBy is who wants that.
	Abandon     bool
	AbandonedBy string
}

// CancelOf returns the cancel that a run's spec asks for.
func CancelOf(spec *v1alpha1.SOPRunSpec) Cancel {
	return Cancel{
		By: spec.CancelledBy, Reason: spec.CancelReason,
		Force: spec.ForceCancel, ForcedBy: spec.ForcedBy,
		Abandon: spec.Abandon, AbandonedBy: spec.AbandonedBy,
	}
}

// Cancelling reports whether a run's spec asks it to drop what it is doing. Only force interrupts a clean-up.
func Cancelling(run *v1alpha1.SOPRun) bool {
	return run.Spec.Cancel && (run.Status.Cleanup == nil || run.Spec.ForceCancel || run.Spec.Abandon)
}

func (e Cancel) apply(m *machine) {
	if m.status.Cancellation == nil {
		m.status.Cancellation = &v1alpha1.Cancellation{By: e.By, Reason: e.Reason, Step: m.status.CurrentStep, At: m.now}
		if gate := OpenGate(m.status); gate != nil {
			m.status.Cancellation.Revision = new(gate.Revision)
		}
	}
	record := m.status.Cancellation
	if (e.Force || e.Abandon) && record.ForcedAt == nil {
		record.ForcedBy, record.ForcedAt = cmp.Or(e.ForcedBy, e.AbandonedBy), new(m.now)
	}
	if e.Abandon {
		record.AbandonedBy, record.AbandonedAt = e.AbandonedBy, new(m.now)
	}
	switch {
	case !m.interrupted():
	case m.mayBeAtWork() && e.Abandon:
		m.endWithoutWaiting()
	case m.mayBeAtWork():
		m.stop(Interruption)
	default:
		m.follow(m.cancelled())
	}
}

// Replace ends a run that is queued or parked, because a newer one takes its place. It cleans up as after a cancel.
type Replace struct {
	By string
}

func (e Replace) apply(m *machine) {
	m.status.ReplacedBy = e.By
	m.follow(m.abandon(v1alpha1.ReasonReplaced, "the run was replaced by run %s", e.By))
}

// Interruption is the error of an attempt that a cancel has ended.
const Interruption = "the run was cancelled"

// interrupted reports whether a cancel is on record that has yet to take the run from its attempt.
func (m *machine) interrupted() bool {
	record := m.status.Cancellation
	return record != nil && (m.status.Cleanup == nil || record.ForcedAt != nil)
}

func (m *machine) cancelled() *move {
	record := m.status.Cancellation
	if m.status.Cleanup != nil {
		return m.abandon(v1alpha1.ReasonCancelled, "it was %s", attributed("ended by force", record.ForcedBy, ""))
	}
	return m.abandon(v1alpha1.ReasonCancelled, "the run was %s", attributed("cancelled", record.By, record.Reason))
}

// abandon ends a run as Cancelled, or takes it to its clean-up, with the input of the step that it was at.
func (m *machine) abandon(reason v1alpha1.Reason, format string, args ...any) *move {
	route, cleansUp := m.cleanupRoute()
	if !cleansUp {
		if attempt := m.status.Attempt; attempt != nil && attempt.PartlyDone {
			// What was done before the step went back to its gate stays on record.
			if stored := m.record(resultOf(fmt.Errorf("only a part was done: "+format, args...)), nil); !stored {
				return nil
			}
		}
		m.end(v1alpha1.RunCancelled, reason, format, args...)
		return nil
	}
	m.closeGate(v1alpha1.ApprovalCancelled)
	next := &move{step: route.To, inputFrom: m.cleanupInput()}
	if m.underWay() {
		// The attempt gives up its number, so that no late report or claim can pass for the clean-up's.
		if stored := m.record(resultOf(errors.New(Interruption)), nil); !stored {
			return nil
		}
	}
	m.keepStoppedInput()
	m.status.Cleanup = &v1alpha1.Cleanup{
		Reason:  reason,
		Message: sentence(format, args...),
		After:   int32(len(m.status.Steps)),
	}
	m.emit(CleaningUp, "%s; it cleans up from step %d", m.status.Cleanup.Message, next.step)
	return next
}

// underWay reports whether the current attempt has started.
func (m *machine) underWay() bool {
	return m.status.Attempt != nil && m.status.Attempt.StartedAt != nil
}

// cleanupRoute returns the way to the clean-up. A run cleans up once at most,
// only if a step has started, and not after a forced cancel.
func (m *machine) cleanupRoute() (definition.Route, bool) {
	started := m.underWay() || m.hasActed()
	forced := m.status.Cancellation != nil && m.status.Cancellation.ForcedAt != nil
	if !started || forced || m.status.Cleanup != nil {
		return definition.Route{}, false
	}
	return m.routes(m.step()).Find(definition.OnCancel)
}

// cleanupInput returns the attempt whose value is the input of the clean-up's first step.
func (m *machine) cleanupInput() int32 {
	if attempt := m.status.Attempt; attempt != nil {
		return attempt.InputFrom
	}
	last := m.status.Steps[len(m.status.Steps)-1]
	if last.Status == v1alpha1.StepCompleted {
		return int32(len(m.status.Steps))
	}
	return last.InputFrom
}

// afterCleanup turns any end of a run that was cleaning up into Cancelled, and says how the clean-up went.
func (m *machine) afterCleanup(phase v1alpha1.RunPhase, reason v1alpha1.Reason, message string) (v1alpha1.RunPhase, v1alpha1.Reason, string) {
	switch cleanup := m.status.Cleanup; {
	case cleanup == nil:
		return phase, reason, message
	// A clean-up may share its steps with the way of a failure, down to the capability fail.
	case phase == v1alpha1.RunCompleted || reason == v1alpha1.ReasonFailed:
		return v1alpha1.RunCancelled, cleanup.Reason, cleanup.Message + ", and the clean-up is done"
	default:
		return v1alpha1.RunCancelled, v1alpha1.ReasonCleanupFailed, fmt.Sprintf("the clean-up did not finish: %s; before that, %s", message, cleanup.Message)
	}
}
