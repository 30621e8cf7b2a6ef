package admission

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/internal/value/limits"
)

// Rules are the settings of an SOP that admission reads.
type Rules struct {
	Policy        v1alpha1.AdmissionPolicy
	MaxConcurrent int
	MaxParked     int
	Cooldown      time.Duration
	Suspended     bool
	// Rank is higher for a higher priority.
	Rank int
	// Keying gives each run its concurrency key, and Group is the concurrencyGroup.
	Keying definition.Keying
	Group  string
	// Stored has the ends of runs that may have been pruned since.
	Stored v1alpha1.SOPStatus
}

// LastEnd returns the stored end of a key's last run, or the zero time.
func (r Rules) LastEnd(key string) time.Time {
	if key == "" && r.Stored.LastRunFinishedAt != nil {
		return r.Stored.LastRunFinishedAt.Time
	}
	return r.Stored.KeysFinishedAt[key].Time
}

// sameSettings reports whether two sets of rules differ in nothing but Stored.
func (r Rules) sameSettings(other Rules) bool {
	r.Stored = v1alpha1.SOPStatus{}
	other.Stored = v1alpha1.SOPStatus{}
	return reflect.DeepEqual(r, other)
}

func (r Rules) oneAtATime() bool {
	return r.Policy == v1alpha1.AdmitHold || r.Policy == v1alpha1.AdmitCoalesce || r.Policy == v1alpha1.AdmitReplace
}

// startsOneByOne reports whether an SOP's runs start in turn whatever their keys.
// They do where parked runs are bounded, since each of them may park.
func (r Rules) startsOneByOne() bool { return r.MaxParked > 0 }

// RulesOf reads the rules from an SOP's spec.
func RulesOf(spec v1alpha1.SOPSpec) Rules {
	spec = definition.WithHeaderDefaults(spec)
	return Rules{
		Policy:        spec.AdmissionPolicy,
		MaxConcurrent: int(spec.MaxConcurrent),
		MaxParked:     int(spec.MaxPendingApprovals),
		Cooldown:      time.Duration(spec.CooldownSeconds) * time.Second,
		Suspended:     spec.Suspend,
		Keying:        definition.KeyingOf(&spec),
		Group:         spec.ConcurrencyGroup,
		Rank:          slices.Index(definition.Priorities, spec.Priority),
	}
}

// Namespace is what admission needs to know beside the runs.
type Namespace struct {
	Now time.Time
	// MaxConcurrent is the total for all SOPs.
	MaxConcurrent int
	// Rules returns false for an SOP that does not exist. Index.RulesChanged must be told of each change.
	Rules func(sop string) (Rules, bool)
}

// Undecided is the phase of a verdict that depends on other runs, which are just
// being decided. Due names the run when it should ask again.
const Undecided v1alpha1.RunPhase = ""

// Verdict is admission's answer for one run.
type Verdict struct {
	// Phase is Running for a run that has a slot. Otherwise it is Queued, Dropped, Coalesced, Failed or Undecided.
	Phase   v1alpha1.RunPhase
	Reason  v1alpha1.Reason
	Message string
	// Into is the run that a coalesced one is folded into.
	Into string
}

// SizeOf returns how many bytes a run takes of its namespace's queue: those of its payload and its parameters.
func SizeOf(run *v1alpha1.SOPRun) (bytes int) {
	if run.Spec.Payload != nil {
		bytes += len(run.Spec.Payload.Raw)
	}
	if run.Spec.Params != nil {
		bytes += len(run.Spec.Params.Raw)
	}
	return bytes
}

// CheckRoom says why one more run may not join an SOP's waiting runs, where with it so many bytes would wait in the namespace.
func CheckRoom(sop string, runs, bytes, maxQueued int) error {
	switch {
	case runs >= maxQueued:
		return fmt.Errorf("the queue of %s is full: it is at the limit of %d runs (maxQueuedRuns)", sop, maxQueued)
	case bytes > int(limits.QueuedBytes):
		return fmt.Errorf("the namespace's queue is full: its payloads are at the limit of %s", limits.QueuedBytes)
	}
	return nil
}
