package admission

import (
	"cmp"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
)

// state is what a run means to admission.
type state int

const (
	// fresh runs have had no verdict yet.
	fresh state = iota
	queued
	// resuming runs have started, and need a slot again.
	resuming
	executing
	parked
	// frozen runs wait for the end of a freeze, and keep their SOP's slot but not the namespace's.
	// Otherwise the SOP's whole queue would start, only to wait beside them.
	frozen
	// delegated runs are in flight without a slot: they wait for another run, or are Pending with a clean-up
	// to come. So are frozen runs that have passed a gate, because an emergency must be able to overtake them.
	delegated
	// idle runs count against nothing: they are finished, or Pending.
	idle
)

// inFlight is the states from a run's start to its end.
var inFlight = []state{resuming, executing, parked, frozen, delegated}

func stateOf(status *v1alpha1.SOPRunStatus) state {
	switch {
	case status.Phase == "":
		return fresh
	case status.Phase == v1alpha1.RunQueued && status.StartedAt == nil:
		return queued
	case status.Phase == v1alpha1.RunQueued && status.Reason == v1alpha1.ReasonFrozen && len(status.Gates) == 0:
		return frozen
	case status.Phase == v1alpha1.RunQueued && status.Reason == v1alpha1.ReasonFrozen:
		return delegated
	case status.Phase == v1alpha1.RunQueued:
		return resuming
	case status.Phase == v1alpha1.RunRunning && definition.WaitsForRuns(status),
		status.Phase == v1alpha1.RunPending && status.Definition != nil && definition.CleanupStep(status.Definition) != 0:
		return delegated
	case status.Phase == v1alpha1.RunRunning:
		return executing
	case status.Phase.AtGate():
		return parked
	}
	return idle
}

// attempt names an attempt that waits for other runs.
type attempt struct {
	run    types.UID
	number int32
}

// entry is what the index knows of one run.
type entry struct {
	name     string
	sop      *sopRuns
	queuedAt time.Time
	// payload and params are what its key is made from.
	payload, params *apiextensionsv1.JSON
	size            int
	// parent waits for this run, and this run at awaits while it is delegated.
	parent, awaits attempt
	// fanOut is the attempt for one of whose items the run was started, if there is one.
	fanOut attempt
	// exchangeable says that another run can do its work, and replaceable that it is not too late for that.
	exchangeable, replaceable bool
	// version and reason are the run's as last seen.
	version string
	reason  v1alpha1.Reason
	// leaving says that the run will not finish its work: it was deleted or cancelled, or is Pending.
	leaving bool
	// resolved says that the run's alert has resolved, and coalescedInto names the run that took its place.
	resolved      bool
	coalescedInto string
	// abandoned says that the run has ended without waiting for its Pods.
	abandoned bool
	// pinned is the SOP's settings when the run was admitted.
	pinned Rules
	// key picks the queue. Until the run starts it comes from keying, and group is not known.
	key, group string
	keying     definition.Keying

	// state runs ahead of the stored status while a verdict is on its way to
	// the API server. pending is that verdict.
	state   state
	pending *Verdict
}

func (e *entry) queue() *queue { return e.sop.queues[e.key] }

func (e *entry) isChild() bool { return e.parent != attempt{} }

func (e *entry) isForItem() bool { return e.fanOut != attempt{} }

// waitedForBy returns the attempts that cannot end before the run has.
func (e *entry) waitedForBy() []attempt {
	switch {
	case e.isForItem():
		return []attempt{e.parent, e.fanOut}
	case e.isChild():
		return []attempt{e.parent}
	default:
		return nil
	}
}

func (e *entry) waitsToStart() bool { return e.state == fresh || e.state == queued }

// activeIn returns where the run keeps the other SOPs of its group from starting, or the zero value.
func (e *entry) activeIn() groupKey {
	if e.group == "" || e.state == idle || e.waitsToStart() {
		return groupKey{}
	}
	return groupKey{e.group, e.key}
}

// rules returns false if the run's SOP is gone. A run that has started then goes on under its pinned rules.
func (e *entry) rules() (Rules, bool) {
	if !e.sop.exists && e.state == resuming {
		return e.pinned, true
	}
	return e.sop.rules, e.sop.exists
}

// compare goes by arrival.
func (e *entry) compare(other *entry) int {
	return cmp.Or(e.queuedAt.Compare(other.queuedAt), cmp.Compare(e.name, other.name))
}
