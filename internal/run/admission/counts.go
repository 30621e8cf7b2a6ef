package admission

// move puts a run into a state. pending is the verdict that is on its way to the API server, if any.
func (x *Index) move(e *entry, to state, pending *Verdict) {
	x.change(e, func() {
		e.state = to
		e.pending = pending
	})
}

// change keeps the lists and the counts right while edit changes an entry.
func (x *Index) change(e *entry, edit func()) {
	wasActiveIn := e.activeIn()
	wasAtParkedLimit := e.sop.atParkedLimit()

	x.uncount(e)
	edit()
	x.count(e)

	if activeIn := e.activeIn(); activeIn != wasActiveIn {
		x.markContenders(wasActiveIn)
		x.markContenders(activeIn)
	}
	if e.sop.atParkedLimit() != wasAtParkedLimit {
		x.markSOP(e.sop)
	}
}

// count adds a run to the lists and the counts of its state.
func (x *Index) count(e *entry) {
	if e.state == idle {
		return
	}
	sop := e.sop
	if sop.queues[e.key] == nil {
		sop.queues[e.key] = &queue{sop: sop, key: e.key}
	}
	q := e.queue()
	q.byState[e.state].add(e)
	if e.state == fresh {
		q.byState[queued].add(e)
	}
	if e.waitsToStart() && !e.keying.Equal(sop.keying) {
		x.unplaced[e] = true
	}
	x.active.add(e.activeIn(), e)
	for _, waiting := range e.waitedForBy() {
		if x.children[waiting] == nil {
			x.children[waiting] = map[*entry]bool{}
		}
		x.children[waiting][e] = true
	}
	x.addToTotals(e, +1)
}

// uncount undoes count.
func (x *Index) uncount(e *entry) {
	if e.state == idle {
		return
	}
	q := e.queue()
	q.byState[e.state].remove(e)
	if e.state == fresh {
		q.byState[queued].remove(e)
	}
	delete(x.unplaced, e)
	x.active.remove(e.activeIn(), e)
	for _, waiting := range e.waitedForBy() {
		delete(x.children[waiting], e)
		if len(x.children[waiting]) == 0 {
			delete(x.children, waiting)
		}
	}
	x.addToTotals(e, -1)
	if q.members == 0 {
		delete(e.sop.queues, q.key)
	}
}

// addToTotals adds delta to each total that a run counts towards.
func (x *Index) addToTotals(e *entry, delta int) {
	sop, q := e.sop, e.queue()
	q.members += delta
	if e.isChild() || e.state == delegated {
		q.related += delta
		x.mayDeadlock = true
	}
	switch e.state {
	case fresh, queued:
		sop.backlog += delta
		x.queuedBytes += delta * e.size
	case executing:
		x.executing += delta
		if e.pending != nil {
			q.starting += delta
			sop.starting += delta
		}
	case parked:
		sop.parked += delta
	case resuming, frozen, delegated, idle:
	}
	x.mark(q)
}

// drain empties a set, and returns what it had. It takes a new map, because
// walking one that was once large stays slow.
func drain[K comparable](set *map[K]bool) map[K]bool {
	members := *set
	*set = map[K]bool{}
	return members
}

// setMember puts a key into a set, or takes it out.
func setMember[K comparable](set map[K]bool, key K, isMember bool) {
	if isMember {
		set[key] = true
	} else {
		delete(set, key)
	}
}
