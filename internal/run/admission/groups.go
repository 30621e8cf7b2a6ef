package admission

import (
	"iter"
	"maps"
	"slices"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
)

// groupKey is a concurrency key within a concurrency group. The zero value is no group.
type groupKey struct{ group, key string }

// groupIndex has its members by their concurrency group, and then by their key.
type groupIndex[T comparable] map[string]map[string]map[T]bool

func (g groupIndex[T]) add(at groupKey, member T) {
	if at.group == "" {
		return
	}
	if g[at.group] == nil {
		g[at.group] = map[string]map[T]bool{}
	}
	if g[at.group][at.key] == nil {
		g[at.group][at.key] = map[T]bool{}
	}
	g[at.group][at.key][member] = true
}

func (g groupIndex[T]) remove(at groupKey, member T) {
	delete(g[at.group][at.key], member)
	if len(g[at.group][at.key]) == 0 {
		delete(g[at.group], at.key)
	}
	if len(g[at.group]) == 0 {
		delete(g, at.group)
	}
}

// overlapping yields the members of a group that have a key. No key stands for every key.
func (g groupIndex[T]) overlapping(at groupKey) iter.Seq[T] {
	return func(yield func(T) bool) {
		byKey := g[at.group]
		if at.key != "" {
			byKey = map[string]map[T]bool{at.key: byKey[at.key], "": byKey[""]}
		}
		for _, members := range byKey {
			for member := range members {
				if !yield(member) {
					return
				}
			}
		}
	}
}

// groupBlockers yields the runs of other SOPs in e's group that it must wait for: those in
// flight, and those whose turn comes first, lest a busy SOP starve another.
func (r *round) groupBlockers(e *entry, rules Rules) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		if rules.Group == "" {
			return
		}
		at := groupKey{rules.Group, e.key}
		for other := range r.active.overlapping(at) {
			if other.sop != e.sop && !yield(other) {
				return
			}
		}
		own := candidateOf(e)
		for q := range r.contenders.overlapping(at) {
			other := q.contender.candidate
			if q.sop != e.sop && other.compare(own) < 0 && !yield(other.entry) {
				return
			}
		}
	}
}

// waitsFor returns the runs without whose end, or start, e cannot go on. It
// leaves out slots and gates, since no run holds those while it waits for another.
func (r *round) waitsFor(e *entry) (others []*entry) {
	rules := e.sop.rules
	switch {
	case e.state == delegated:
		return slices.Collect(maps.Keys(r.children[e.awaits]))
	case !e.waitsToStart() || rules.Policy == v1alpha1.AdmitDrop:
		return nil
	}
	if head := e.queue().first(queued); head != e {
		others = append(others, head)
	}
	if rules.oneAtATime() {
		others = append(others, e.queue().byState[delegated]...)
	}
	return slices.AppendSeq(others, r.groupBlockers(e, rules))
}

// deadlocked reports whether a run that sop.run has started waits, in the end, for itself.
func (r *round) deadlocked(e *entry) bool {
	seen := map[*entry]bool{}
	for todo := r.waitsFor(e); len(todo) > 0; todo = todo[1:] {
		other := todo[0]
		if other == e {
			return true
		}
		if !seen[other] {
			seen[other] = true
			todo = append(todo, r.waitsFor(other)...)
		}
	}
	return false
}
