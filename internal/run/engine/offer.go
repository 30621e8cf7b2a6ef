package engine

import (
	"fmt"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
)

// mostOffers is how many Pods may end before they claim an attempt. None of them has done anything.
const mostOffers = 3

// Obstacle is what keeps a Pod from starting. The zero value is none.
type Obstacle struct {
	Reason v1alpha1.Reason
	Cause  string
	// Final says that waiting cannot help.
	Final bool
}

// Event returns what the obstacle does to an unclaimed attempt: it delays the attempt, or it fails it.
func (o Obstacle) Event(attempt int32) Event {
	if o.Final {
		return Release{Attempt: attempt, Cause: "the step cannot start: " + o.Cause}
	}
	return Delay{Attempt: attempt, Reason: o.Reason, Cause: o.Cause}
}

// JobPhase is how far the Job of an unclaimed attempt has come.
type JobPhase string

// The phases of such a Job.
const (
	// JobMissing is a Job that does not exist, or that the attempt does not name.
	JobMissing JobPhase = "Missing"
	// JobStarting is a Job whose Pod may still claim the attempt.
	JobStarting JobPhase = "Starting"
	// JobEnded is a Job whose Pod has ended without a claim.
	JobEnded JobPhase = "Ended"
)

// JobState is what the cluster shows of the Job that an unclaimed attempt should have.
type JobState struct {
	Phase JobPhase
	// Obstacle is what keeps a starting Job's Pod from running, if anything does.
	Obstacle Obstacle
	// Ending says how the Pod of an ended Job went.
	Ending string
}

// NextOffer returns the event for an unclaimed attempt whose Job is in the given state.
// It is an Offer, a Delay or a Release. The caller fills in an Offer's Job and Workspace.
func NextOffer(attempt *v1alpha1.Attempt, job JobState) Event {
	offer := Offer{Attempt: attempt.Number, FailedOffers: attempt.FailedOffers}
	switch job.Phase {
	case JobStarting:
		return job.Obstacle.Event(attempt.Number)
	case JobEnded:
		offer.FailedOffers++
	case JobMissing:
	}
	if offer.FailedOffers >= mostOffers {
		cause := fmt.Sprintf("%d Pods ended before they began it; as for the last, %s", mostOffers, job.Ending)
		return Obstacle{Final: true, Cause: cause}.Event(attempt.Number)
	}
	return offer
}

// WantsJob reports whether a run keeps a Job's Pod, or its open attempt is offered to the Job and has not been stopped.
func WantsJob(status *v1alpha1.SOPRunStatus, job string) bool {
	attempt := Outside(status)
	return attempt != nil && attempt.Job == job && attempt.Stop == nil || keepsJob(status, job)
}
