package engine

import (
	"cmp"
	"fmt"
	"time"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/spec/capability"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/internal/value/limits"
	"github.com/sop-operator/sop-operator/internal/value/untrusted"
)

// An attempt that a Job or the worker carries out goes through Offer (a Job's
// only), Claim, HandIn and Release. Each is stored before anything acts on it.

// ReportGrace is how long after its deadline a Pod has to stop the work itself,
// which keeps its log and the end of its standard error.
const ReportGrace = 15 * time.Second

// Outside returns a run's open attempt if that is a Job's or the worker's, and else nil.
func Outside(status *v1alpha1.SOPRunStatus) *v1alpha1.Attempt {
	if a := status.Attempt; a != nil && (a.Driver == v1alpha1.DriverJob || a.Driver == v1alpha1.DriverWorker) {
		return a
	}
	return nil
}

// outside is Outside for the attempt with this number.
func (m *machine) outside(number int32) *v1alpha1.Attempt {
	if a := Outside(m.status); a != nil && a.Number == number {
		return a
	}
	return nil
}

func unclaimed(a *v1alpha1.Attempt) bool { return a != nil && a.Claim == nil && a.Stop == nil }

// Offer names the Job whose Pod may claim an attempt. No earlier one's can from then on.
type Offer struct {
	Attempt, FailedOffers int32
	Job                   string
	// Workspace is the claim that is made for the run, if the Job needs one.
	Workspace string
	// Trust and Borrowed become those of the attempt.
	Trust    string
	Borrowed bool
}

func (e Offer) apply(m *machine) {
	a := m.outside(e.Attempt)
	if !unclaimed(a) {
		return
	}
	a.Job = e.Job
	a.FailedOffers = e.FailedOffers
	a.Trust = e.Trust
	a.Borrowed = e.Borrowed
	m.status.Workspace = cmp.Or(e.Workspace, m.status.Workspace)
	// One of them may have this Job. The others have the wrong trust, or were for items.
	m.status.KeptPods = nil
}

// Delay says what keeps an attempt from being claimed. Without a reason, nothing does.
type Delay struct {
	Attempt int32
	Reason  v1alpha1.Reason
	Cause   string
}

func (e Delay) apply(m *machine) {
	switch a := m.outside(e.Attempt); {
	case !unclaimed(a):
	case e.Reason == "":
		m.awaitPod()
	// The first account of a failed pull has the cause, and the later ones only the back-off.
	case e.Reason != m.status.Reason || e.Reason != v1alpha1.ReasonImagePull:
		known := m.status.Reason == e.Reason
		m.setPhase(v1alpha1.RunRunning, e.Reason, "%s cannot start yet: %s", describe(m.step()), e.Cause)
		if !known {
			m.emit(StepDelayed, "%s", m.status.Message)
		}
	}
}

func (m *machine) awaitPod() {
	what := "its Pod"
	if m.status.Attempt.Driver == v1alpha1.DriverWorker {
		what = "the worker"
	}
	if m.status.Attempt.Previewing {
		what = "the Pod that makes its preview"
	}
	m.setPhase(v1alpha1.RunRunning, v1alpha1.ReasonStarting, "%s waits for %s", m.current(), what)
}

// Claim gives an attempt to one process, for good.
type Claim struct {
	Attempt int32
	By      v1alpha1.Claim
	// Job is the one that the process's Pod belongs to, and empty for the worker.
	Job string
}

// Check says why the claim is refused. Its holder may repeat it, for as long as the work is wanted.
func (e Claim) Check(run *v1alpha1.SOPRun) error {
	switch a := Outside(&run.Status); {
	case a == nil || a.Number != e.Attempt:
		return fmt.Errorf("attempt %d of run %s is not open", e.Attempt, run.Name)
	case a.Job != e.Job || a.Driver == v1alpha1.DriverJob && e.Job == "":
		return fmt.Errorf("attempt %d was not offered to this Pod", e.Attempt)
	case a.Claim != nil && *a.Claim != e.By:
		return fmt.Errorf("attempt %d was already claimed by Pod %s", e.Attempt, a.Claim.Pod)
	case a.Stop != nil || a.Result != nil || Cancelling(run):
		return fmt.Errorf("attempt %d is over", e.Attempt)
	}
	return nil
}

func (e Claim) apply(m *machine) {
	if e.Check(m.run) != nil {
		return
	}
	attempt := m.status.Attempt
	attempt.Claim = &e.By
	if attempt.Previewing {
		m.setPhase(v1alpha1.RunRunning, v1alpha1.ReasonPreviewing, "Pod %s makes the preview of %s", e.By.Pod, m.current())
		return
	}
	m.useApprovals()
	m.setPhase(v1alpha1.RunRunning, v1alpha1.ReasonExecuting, "%s is running in Pod %s", describe(m.step()), e.By.Pod)
}

// HandIn stores an attempt's result. The run goes on at Release.
type HandIn struct {
	Attempt int32
	By      v1alpha1.Claim
	Result  v1alpha1.Result
}

// Check says why the result is refused.
func (e HandIn) Check(run *v1alpha1.SOPRun) error {
	switch a := Outside(&run.Status); {
	case a == nil || a.Number != e.Attempt:
		return fmt.Errorf("attempt %d of run %s is not open", e.Attempt, run.Name)
	case a.Claim == nil || *a.Claim != e.By:
		return fmt.Errorf("attempt %d was not claimed by this process", e.Attempt)
	}
	return nil
}

func (e HandIn) apply(m *machine) {
	if e.Check(m.run) != nil || m.status.Attempt.Result != nil {
		return
	}
	result := e.Result.DeepCopy()
	result.At, result.Trace = new(m.now), assignment.BoundTrace(result.Trace)
	result.FinishRun = untrusted.Clip(result.FinishRun, messageLength)
	result.Preview = boundPreview(result.Preview)
	result.Error = untrusted.Clip(result.Error, int(limits.Output))
	err := jsonvalue.Check("the output", jsonvalue.FromField(result.Output), limits.Output)
	if err == nil && m.measure()+storedSize(result) > int(limits.Run-16*limits.KiB) {
		result.ToolCalls, err = nil, fmt.Errorf("the result does not fit in the run's limit of %s", limits.Run)
	}
	if err != nil {
		result.Output, result.Preview, result.Error = nil, nil, err.Error()
	}
	m.status.Attempt.Result, m.size = result, 0
}

// Release ends an attempt on which nothing works any more.
type Release struct {
	Attempt int32
	// Cause is what it fails with if it has no result, and was not stopped.
	Cause string
}

func (e Release) apply(m *machine) {
	a := m.outside(e.Attempt)
	if a == nil {
		return
	}
	result := v1alpha1.Result{Error: cmp.Or(e.Cause, "the attempt ended without a result"), Interrupted: a.Claim != nil}
	if a.Result != nil {
		result, a.Result, m.size = *a.Result, nil, 0
	}
	m.keepPod(a, result)
	if result.Outdated && m.comparesInPod() != nil && a.Stop == nil {
		a.PartlyDone = a.PartlyDone || result.PartlyDone
		m.rewind()
		m.follow(m.previewChanged(result.Error, nil))
		return
	}
	if definition.Polls(m.podStep()) {
		if result.Interrupted && m.mayPollOn() {
			m.pollInAnotherPod()
			return
		}
		result = withTries(result, a.Progress)
	}
	if a.Claim != nil {
		m.trace = m.traceOf(a, result.Trace)
	}
	if a.Previewing {
		m.follow(m.concludePreview(result))
		return
	}
	m.conclude(result)
}

// traceOf adds the Pod and the agent of a claimed attempt to what the Pod has reported.
func (m *machine) traceOf(a *v1alpha1.Attempt, trace v1alpha1.Trace) v1alpha1.Trace {
	trace.Agent, trace.Pod = "", a.Claim.Pod
	if a.Driver == v1alpha1.DriverJob || capability.Of(m.step()).UsesAgent() {
		trace.Agent = assignment.AgentOf(m.status.Definition, m.podStep())
	}
	return trace
}
