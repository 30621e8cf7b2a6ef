package console

import (
	"cmp"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/engine"
)

// tone is the colour of a state, and the class that gives it.
type tone string

const (
	quiet   tone = "quiet"
	busy    tone = "busy"
	waiting tone = "waiting"
	good    tone = "good"
	bad     tone = "bad"
)

type badge struct {
	Tone tone
	Text string
}

// tones has the phases of runs and approvals, and the statuses of steps. Any other is quiet.
var tones = map[string]tone{
	"Running":   busy,
	"Pending":   waiting,
	"Completed": good,
	"Approved":  good,
	"Failed":    bad,
	"Denied":    bad,
}

func badgeOf(state string) badge { return badge{cmp.Or(tones[state], quiet), state} }

func runBadge(run *v1alpha1.SOPRun) badge {
	status := &run.Status
	phase := cmp.Or(status.Phase, v1alpha1.RunQueued)
	switch {
	case phase == v1alpha1.RunCancelled && isForced(status) && status.Reason != v1alpha1.ReasonAbandoned:
		return badge{waiting, "Cancelled by force"}
	case phase.Finished():
		return endBadge(phase, status.Reason)
	case phase.AtGate():
		return badge{waiting, "Needs approval"}
	case awaitsReport(run):
		return badge{waiting, "Needs a person"}
	case engine.Frozen(status):
		return badge{waiting, "Frozen"}
	case phase == v1alpha1.RunPending:
		return badge{bad, "Stuck"}
	case status.Cleanup != nil && !isForced(status):
		return badge{busy, "Cleaning up"}
	case status.Cancellation != nil:
		return badge{busy, "Cancelling"}
	default:
		return badgeOf(string(phase))
	}
}

// endBadge needs only what the archive lists of a run.
func endBadge(phase v1alpha1.RunPhase, reason v1alpha1.Reason) badge {
	switch reason {
	case v1alpha1.ReasonCleanupFailed:
		return badge{bad, "Clean-up failed"}
	case v1alpha1.ReasonAbandoned:
		return badge{bad, "Abandoned"}
	default:
		return badgeOf(string(phase))
	}
}

func isForced(status *v1alpha1.SOPRunStatus) bool {
	return status.Cancellation != nil && status.Cancellation.ForcedAt != nil
}
