package admission

import (
	"iter"
	"time"

	"github.com/sop-operator/sop-operator/internal/spec/definition"
)

// queue is the runs of one SOP that have the same concurrency key, and are not idle.
type queue struct {
	sop *sopRuns
	key string
	// byState has a list for each state but idle. A fresh run is in two
	// lists: its own, and that of the queued runs.
	byState [idle]sorted[*entry]
	// starting counts the executing runs whose admission is not stored yet.
	starting int
	members  int
	// related counts the runs that wait for another run, or that another waits for.
	related int

	standing
}

// waits reports whether a run of the queue waits for a slot.
func (q *queue) waits() bool { return q.count(queued)+q.count(resuming) > 0 }

func (q *queue) count(s state) int { return len(q.byState[s]) }

// first returns the earliest run in a state, or nil.
func (q *queue) first(s state) *entry {
	if q.count(s) == 0 {
		return nil
	}
	return q.byState[s][0]
}

// sopRuns is the runs of one SOP.
type sopRuns struct {
	name   string
	queues map[string]*queue
	// rules are the SOP's as last read, if it exists.
	rules  Rules
	exists bool
	// keying is that of the last rules that there were.
	keying definition.Keying
	// ends has when the last executed run of each key ended.
	ends map[string]time.Time

	members, backlog, parked, starting int
}

// atParkedLimit reports whether maxPendingApprovals keeps the SOP's runs from starting.
func (sop *sopRuns) atParkedLimit() bool {
	return sop.rules.MaxParked > 0 && sop.parked+sop.starting >= sop.rules.MaxParked
}

// queued yields the runs that wait to start.
func (sop *sopRuns) queued() iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for _, q := range sop.queues {
			for _, e := range q.byState[queued] {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// oldestInFlight returns the earliest run that has started and not ended, or nil.
func (q *queue) oldestInFlight() *entry {
	var oldest *entry
	for _, s := range inFlight {
		e := q.first(s)
		if e != nil && (oldest == nil || e.compare(oldest) < 0) {
			oldest = e
		}
	}
	return oldest
}

// cooldown returns when the queue's latest cooldown begins and ends, or zero times if it has none.
func (q *queue) cooldown() (from, until time.Time) {
	rules := &q.sop.rules
	from = q.sop.ends[q.key]
	if stored := rules.LastEnd(q.key); stored.After(from) {
		from = stored
	}
	if rules.Cooldown <= 0 || from.IsZero() {
		return time.Time{}, time.Time{}
	}
	return from, from.Add(rules.Cooldown)
}
