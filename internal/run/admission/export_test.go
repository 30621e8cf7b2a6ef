package admission

import "maps"

func (x *Index) markAll() {
	for _, sop := range x.sops {
		x.markSOP(sop)
	}
}

func (x *Index) allStandings() map[*queue]standing {
	all := map[*queue]standing{}
	for _, sop := range x.sops {
		for _, q := range sop.queues {
			all[q] = q.standing
		}
	}
	return all
}

// StandingsAreCurrent reports whether looking at every queue finds what looking at the marked ones has.
func (x *Index) StandingsAreCurrent(ns Namespace) bool {
	x.newRound(ns)
	kept := x.allStandings()
	unsettled, mayDeadlock := maps.Clone(x.unsettled), x.mayDeadlock
	x.markAll()
	x.newRound(ns)
	x.unsettled, x.mayDeadlock = unsettled, mayDeadlock
	return maps.Equal(x.allStandings(), kept)
}

// DueAmongAll is Due with every queue looked at.
func (x *Index) DueAmongAll(ns Namespace) []string {
	x.markAll()
	x.mayDeadlock = true
	due, _ := x.Due(ns)
	return due
}

// QueuesToLookAt counts the queues that Due would look at now.
func (x *Index) QueuesToLookAt(ns Namespace) int {
	r := x.newRound(ns)
	return len(r.unsettled) + len(r.granted)
}
