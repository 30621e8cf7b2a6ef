// Package admission decides which runs get a slot. It is pure: an Index
// covers the runs of one namespace, and holds nothing that their statuses
// and their Pods do not say, so no slot can leak.
package admission

import (
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
)

// Index holds the runs of one namespace. It is not safe for concurrent use.
type Index struct {
	entries map[types.UID]*entry
	sops    map[string]*sopRuns
	// unread has the SOPs whose rules are to be read again.
	unread map[*sopRuns]bool
	// unplaced has the runs that wait to start, and whose key came from another keying than their SOP's.
	unplaced map[*entry]bool
	standings
	// active has the runs in flight that are in a concurrency group.
	active groupIndex[*entry]
	// children has the unfinished runs that sop.run has started, by the attempts that wait for them.
	children map[attempt]map[*entry]bool
	// pods has the Pods that are at work, by the UID of their run.
	pods map[types.UID]*runPods
	// expected has the versions of the runs in a new list that have yet to come.
	expected map[types.UID]string

	executing   int
	queuedBytes int
}

// NewIndex returns an empty index.
func NewIndex() *Index {
	return &Index{
		entries:   map[types.UID]*entry{},
		sops:      map[string]*sopRuns{},
		unread:    map[*sopRuns]bool{},
		unplaced:  map[*entry]bool{},
		standings: newStandings(),
		active:    groupIndex[*entry]{},
		children:  map[attempt]map[*entry]bool{},
		pods:      map[types.UID]*runPods{},
		expected:  map[types.UID]string{},
	}
}

// Add takes note of a run as a watch shows it. The index keeps the run's payload, which must not change.
func (x *Index) Add(run *v1alpha1.SOPRun) {
	e := x.entries[run.UID]
	if e == nil {
		e = x.enter(definition.Referent(run.Spec.SOP), run.Name)
		e.queuedAt = QueuedAt(run)
		e.size = SizeOf(run)
		if parent := run.Spec.Parent; parent != nil {
			e.parent = attempt{parent.UID, parent.Attempt}
		}
		if run.Spec.IsUnderItem() {
			e.fanOut = attempt{run.Spec.Parent.Item.UID, run.Spec.Parent.Item.Attempt}
		}
		e.exchangeable = isExchangeable(run)
		x.entries[run.UID] = e
		x.holdSlotForPods(run.UID)
	}
	e.payload = run.Spec.Payload
	e.params = run.Spec.Params
	x.Update(run)
}

// enter returns an idle entry of an SOP.
func (x *Index) enter(sop, name string) *entry {
	if x.sops[sop] == nil {
		x.sops[sop] = &sopRuns{name: sop, queues: map[string]*queue{}, ends: map[string]time.Time{}}
		x.unread[x.sops[sop]] = true
	}
	x.sops[sop].members++
	return &entry{name: name, sop: x.sops[sop], state: idle}
}

func (x *Index) leave(e *entry) {
	x.move(e, idle, nil)
	// An SOP that has seen a run end stays, for the sake of its cooldown.
	e.sop.members--
	if e.sop.members == 0 && len(e.sop.ends) == 0 {
		x.Forget(e.sop.name)
	}
}

// Update takes note of a newer version of a known run, from any source. It
// never adds one: the reply to a write may come after the run's deletion.
func (x *Index) Update(run *v1alpha1.SOPRun) {
	e := x.entries[run.UID]
	if e == nil || !Newer(run.ResourceVersion, e.version) {
		return
	}
	if run.Spec.IsItem() {
		// It stays idle, since it works within the slot of its parent.
		e.version = run.ResourceVersion
		x.noteArrival(run.UID)
		return
	}
	status := &run.Status
	// A pending verdict is written against the version that it was made for. Once
	// there is a newer one, that write has landed or never will.
	x.change(e, func() {
		e.version, e.reason, e.state, e.pending = run.ResourceVersion, status.Reason, stateOf(status), nil
		if status.Definition != nil {
			e.pinned = RulesOf(*status.Definition)
			e.key, e.group = status.ConcurrencyKey, e.pinned.Group
		}
		e.leaving = status.Cancellation != nil || status.Cleanup != nil || status.Phase == v1alpha1.RunPending
		e.abandoned = status.Cancellation != nil && status.Cancellation.AbandonedAt != nil
		e.resolved, e.coalescedInto = run.Spec.AlertResolved, status.CoalescedInto
		e.replaceable = Replaceable(run)
		e.awaits = attempt{}
		if e.state == delegated && status.Attempt != nil {
			e.awaits = attempt{run.UID, status.Attempt.Number}
		}
	})
	x.noteArrival(run.UID)
	if status.Reason == v1alpha1.ReasonReplaced {
		// The run that has taken its place must not wait for a cooldown.
		return
	}
	// Keys come and go, so theirs are kept only where a cooldown will read them.
	if status.StartedAt != nil && status.FinishedAt != nil && (e.key == "" || e.pinned.Cooldown > 0) && status.FinishedAt.After(e.sop.ends[e.key]) {
		e.sop.ends[e.key] = status.FinishedAt.Time
		x.markKey(e.sop, e.key)
	}
}

// Newer compares two resource versions.
func Newer(version, than string) bool {
	order, err := resourceversion.CompareResourceVersion(version, than)
	return order > 0 || err != nil && version != than
}

// Remove forgets a deleted run, which frees whatever it held once its Pods are gone.
func (x *Index) Remove(uid types.UID) {
	delete(x.expected, uid)
	if e := x.entries[uid]; e != nil {
		delete(x.entries, uid)
		if e.abandoned {
			x.abandonPods(uid)
		}
		x.holdSlotForPods(uid)
		x.leave(e)
	}
}

// Forget drops what is remembered of a deleted SOP that has no runs left.
func (x *Index) Forget(name string) {
	if sop := x.sops[name]; sop != nil && sop.members == 0 {
		delete(x.sops, name)
		delete(x.unread, sop)
	}
}

// Current reports whether run is the newest version that the index has seen.
func (x *Index) Current(run *v1alpha1.SOPRun) bool {
	e := x.entries[run.UID]
	return e != nil && e.version == run.ResourceVersion
}

// Has reports whether the index has seen a version of a run, or a later one.
func (x *Index) Has(uid types.UID, version string) bool {
	e := x.entries[uid]
	return e != nil && !Newer(version, e.version)
}

// Empty reports whether the index has nothing to remember.
func (x *Index) Empty() bool { return len(x.sops) == 0 && len(x.pods) == 0 && x.complete() }

// Backlog returns how many runs wait to start for an SOP, and the bytes of the
// payloads that wait in the whole namespace.
func (x *Index) Backlog(name string) (runs, bytes int) {
	if sop := x.sops[name]; sop != nil {
		runs = sop.backlog
	}
	return runs, x.queuedBytes
}

// Queued names the runs that wait to start for an SOP.
func (x *Index) Queued(name string) (names []string) {
	if sop := x.sops[name]; sop != nil {
		for e := range sop.queued() {
			names = append(names, e.name)
		}
	}
	return names
}

// Ends returns when the last executed run of an SOP ended, for each key. It
// forgets the keys, other than the empty one, whose last run ended before since.
func (x *Index) Ends(name string, since time.Time) map[string]time.Time {
	sop := x.sops[name]
	if sop == nil {
		return nil
	}
	for key, end := range sop.ends {
		if key != "" && end.Before(since) {
			delete(sop.ends, key)
			x.markKey(sop, key)
		}
	}
	return maps.Clone(sop.ends)
}

// QueuedAt returns a run's stamp, or its creation if the webhook was away.
func QueuedAt(run *v1alpha1.SOPRun) time.Time {
	if run.Spec.QueuedAt == nil {
		return run.CreationTimestamp.Time
	}
	return run.Spec.QueuedAt.Time
}
