package admission

import "cmp"

// round is the index at one moment, with what follows from all its queues together.
type round struct {
	*Index
	ns Namespace
	// granted has the runs that the free slots would go to, and first the earliest of them to start for each SOP.
	granted map[*entry]bool
	first   map[*sopRuns]*entry
}

func (x *Index) newRound(ns Namespace) *round {
	x.followRules(ns)
	r := &round{Index: x, ns: ns, granted: map[*entry]bool{}, first: map[*sopRuns]*entry{}}
	r.refresh()
	r.grant()
	return r
}

// candidate is a run's standing among those that want a slot. Those that resume rank highest, and the others by priority.
type candidate struct {
	*entry
	rank int
}

func candidateOf(e *entry) candidate {
	const resumingRank = 100
	rules, _ := e.rules()
	if e.state == resuming {
		return candidate{e, rules.Rank + resumingRank}
	}
	return candidate{e, rules.Rank}
}

// compare puts the higher rank first, and then goes by arrival.
func (c candidate) compare(other candidate) int {
	if c.rank != other.rank {
		return cmp.Compare(other.rank, c.rank)
	}
	return c.entry.compare(other.entry)
}

// needsOnlyASlot reports whether nothing but the namespace's limit can keep a run waiting.
func (r *round) needsOnlyASlot(e *entry) bool {
	rules, exists := e.rules()
	if !exists {
		return false
	}
	_, blocked := r.obstacle(e, rules)
	return !blocked
}

// grant gives the free slots to the best candidates.
func (r *round) grant() {
	free := max(r.ns.MaxConcurrent-r.executing, 0)
	// best has the candidates so far that would get a slot.
	var best sorted[candidate]
	for _, next := range r.ready {
		if best.position(next) == free {
			// The rest of its queue, and all later queues, come after it.
			break
		}
		for _, s := range []state{resuming, queued} {
			for _, e := range next.queue().byState[s] {
				c := candidateOf(e)
				if best.position(c) == free || !r.needsOnlyASlot(e) {
					break
				}
				best.add(c)
				best = best[:min(len(best), free)]
			}
		}
	}
	for _, c := range best {
		r.granted[c.entry] = true
		if c.waitsToStart() && r.first[c.sop] == nil {
			r.first[c.sop] = c.entry
		}
	}
}
