package engine

import (
	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/internal/spec/settings"
	"github.com/sop-operator/sop-operator/internal/value/untrusted"
)

// A step with until or for is one attempt. Its Pod makes the tries, and judges them with assignment.Poll.

// mostLostPods ends an attempt whose work itself kills its Pod, for example by using too much memory.
const mostLostPods = 10

// PollingOf returns how the tries of a run's open attempt are judged, or nil if its work is done once.
func PollingOf(run *v1alpha1.SOPRun, s settings.Settings) *assignment.Polling {
	step := newView(run).podStep()
	if !definition.Polls(step) {
		return nil
	}
	polling := &assignment.Polling{Retries: s.Retries(step), EnforceContract: s.EnforceSchemas}
	if progress := run.Status.Attempt.Progress; progress != nil {
		polling.Progress = *progress
	}
	return polling
}

// Progressed stores how far the tries of a claimed attempt have come.
type Progressed struct {
	Attempt  int32
	By       v1alpha1.Claim
	Progress v1alpha1.Progress
}

// Check says why the progress is refused.
func (e Progressed) Check(run *v1alpha1.SOPRun) error {
	return HandIn{Attempt: e.Attempt, By: e.By}.Check(run)
}

func (e Progressed) apply(m *machine) {
	if e.Check(m.run) != nil {
		return
	}
	attempt := m.status.Attempt
	isNews := attempt.Progress == nil || e.Progress.Tries > attempt.Progress.Tries
	if !isNews || attempt.Stop != nil || attempt.Result != nil {
		return
	}
	e.Progress.Last = untrusted.Line(e.Progress.Last, assignment.LastTryLength)
	attempt.Progress = &e.Progress
	m.setPhase(v1alpha1.RunRunning, v1alpha1.ReasonPolling, "%s, try %d: %s", describe(m.step()), e.Progress.Tries, e.Progress.Last)
}

// mayPollOn reports whether another Pod may go on with the tries of one that was lost.
func (m *machine) mayPollOn() bool {
	attempt := m.status.Attempt
	return attempt.Stop == nil && attempt.LostPods < mostLostPods
}

// pollInAnotherPod takes back the claim of a lost Pod. It is the one case in which a claimed attempt is offered again.
func (m *machine) pollInAnotherPod() {
	attempt := m.status.Attempt
	attempt.Claim = nil
	attempt.Job = ""
	attempt.Trust = ""
	attempt.Borrowed = false
	attempt.FailedOffers = 0
	attempt.LostPods++
	m.awaitPod()
}

// withTries completes the result of a step with until or for.
func withTries(result v1alpha1.Result, progress *v1alpha1.Progress) v1alpha1.Result {
	if result.Error == "" && result.Tries == 0 {
		// A worker that is older than the manager does the work once, and that proves nothing about a span of time.
		result.Output = nil
		result.Error = "the Pod did not repeat the work; it may be of an older version than the operator"
	}
	if progress != nil {
		result.Tries = max(result.Tries, progress.Tries)
	}
	return result
}
