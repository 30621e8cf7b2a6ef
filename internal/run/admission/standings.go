package admission

import "time"

// A namespace can have many thousand queues in which a run waits, and a change bears on few of them.
// So the index keeps where each queue stands, and works that out again only for those that were marked.
// Whatever round.obstacle reads must mark the queues that it bears on when it changes.

// standing is where one queue stands among the others. Each field is zero if the queue is not in that list.
type standing struct {
	// next is the queue's best run that needs nothing but one of the namespace's slots.
	next candidate
	// contender is its first run in a group, unless its own SOP holds that back for a time.
	contender contender
	// coolsUntil is the end of a cooldown that has not passed.
	coolsUntil time.Time
}

// contender is a run that waits for its turn in a concurrency group.
type contender struct {
	candidate candidate
	at        groupKey
}

// cooling is a queue in its cooldown.
type cooling struct {
	queue *queue
	until time.Time
}

func (c cooling) compare(other cooling) int { return c.until.Compare(other.until) }

// standings has the queues in which a run waits, by their standing.
type standings struct {
	ready      sorted[candidate]
	contenders groupIndex[*queue]
	cooling    sorted[cooling]

	// stale has the queues whose standing may have changed.
	stale map[*queue]bool
	// unsettled has the queues in which a run may have another verdict than the one that it has stored.
	unsettled map[*queue]bool
	// mayDeadlock says that runs may have come to wait for each other since Due last looked.
	mayDeadlock bool
}

func newStandings() standings {
	return standings{contenders: groupIndex[*queue]{}, stale: map[*queue]bool{}, unsettled: map[*queue]bool{}}
}

// mark has a queue looked at again. One in which no run waits leaves all lists at
// once, since a manager that is not the leader never looks.
func (s *standings) mark(q *queue) {
	if q.waits() {
		s.stale[q] = true
		return
	}
	s.setContender(q, contender{})
	s.setNext(q, candidate{})
	s.setCooldown(q, time.Time{})
	delete(s.stale, q)
	delete(s.unsettled, q)
}

func (s *standings) markKey(sop *sopRuns, key string) {
	if q := sop.queues[key]; q != nil {
		s.mark(q)
	}
}

func (s *standings) markSOP(sop *sopRuns) {
	for _, q := range sop.queues {
		s.mark(q)
	}
}

// markContenders marks the queues that a run with this group and key can hold up.
func (s *standings) markContenders(at groupKey) {
	for q := range s.contenders.overlapping(at) {
		s.stale[q] = true
	}
}

func (s *standings) setNext(q *queue, next candidate) {
	if q.next == next {
		return
	}
	if q.next.entry != nil {
		s.ready.remove(q.next)
	}
	q.next = next
	if next.entry != nil {
		s.ready.add(next)
	}
}

func (s *standings) setContender(q *queue, c contender) {
	if q.contender == c {
		return
	}
	s.contenders.remove(q.contender.at, q)
	s.markContenders(q.contender.at)
	q.contender = c
	s.markContenders(c.at)
	s.contenders.add(c.at, q)
}

func (s *standings) setCooldown(q *queue, until time.Time) {
	if q.coolsUntil.Equal(until) {
		return
	}
	if !q.coolsUntil.IsZero() {
		s.cooling.remove(cooling{q, q.coolsUntil})
	}
	q.coolsUntil = until
	if !until.IsZero() {
		s.cooling.add(cooling{q, until})
	}
}

// refresh works out the standing of the stale queues.
func (r *round) refresh() {
	for _, c := range r.cooling {
		if c.until.After(r.ns.Now) {
			break
		}
		r.mark(c.queue)
	}
	// The contenders come first, since they are in the way of other queues, which they mark.
	for q := range r.stale {
		r.setCooldown(q, r.cooldownOf(q))
		r.setContender(q, contenderOf(q))
	}
	for q := range drain(&r.stale) {
		r.setNext(q, r.nextOf(q))
		r.unsettled[q] = true
		if q.related > 0 || q.sop.rules.Group != "" {
			r.mayDeadlock = true
		}
	}
}

func (r *round) cooldownOf(q *queue) time.Time {
	if _, until := q.cooldown(); until.After(r.ns.Now) {
		return until
	}
	return time.Time{}
}

func contenderOf(q *queue) contender {
	rules := &q.sop.rules
	if rules.Group == "" || q.count(queued) == 0 || rules.Suspended || !q.coolsUntil.IsZero() {
		return contender{}
	}
	return contender{candidateOf(q.first(queued)), groupKey{rules.Group, q.key}}
}

func (r *round) nextOf(q *queue) candidate {
	for _, s := range []state{resuming, queued} {
		if e := q.first(s); e != nil && r.needsOnlyASlot(e) {
			return candidateOf(e)
		}
	}
	return candidate{}
}
