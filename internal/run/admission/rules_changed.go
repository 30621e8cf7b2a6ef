package admission

import (
	"github.com/sop-operator/sop-operator/api/v1alpha1"
)

// RulesChanged says that an SOP was created, changed or deleted. The index reads
// its rules again before the next verdict, and else keeps those that it has read.
func (x *Index) RulesChanged(name string) {
	if sop := x.sops[name]; sop != nil {
		x.unread[sop] = true
	}
}

// followRules reads the rules that have changed, and puts each run that waits to start in the queue of its key.
func (x *Index) followRules(ns Namespace) {
	for sop := range drain(&x.unread) {
		x.readRules(sop, ns)
	}
	for e := range drain(&x.unplaced) {
		x.place(e)
	}
}

func (x *Index) readRules(sop *sopRuns, ns Namespace) {
	before, existed := sop.rules, sop.exists
	sop.rules, sop.exists = ns.Rules(sop.name)
	if !sop.exists {
		sop.rules = Rules{}
	}
	if sop.exists == existed && sop.rules.sameSettings(before) {
		// Only its status has changed, as it does after each run that has a cooldown.
		x.markNewEnds(sop, before)
		return
	}
	x.markSOP(sop)
	if sop.exists && !sop.rules.Keying.Equal(sop.keying) {
		sop.keying = sop.rules.Keying
		for e := range sop.queued() {
			x.unplaced[e] = true
		}
	}
}

// markNewEnds marks the queues whose last end the SOP's status has changed.
func (x *Index) markNewEnds(sop *sopRuns, before Rules) {
	x.markKey(sop, "")
	for _, stored := range []v1alpha1.SOPStatus{before.Stored, sop.rules.Stored} {
		for key := range stored.KeysFinishedAt {
			if !before.LastEnd(key).Equal(sop.rules.LastEnd(key)) {
				x.markKey(sop, key)
			}
		}
	}
}

func (x *Index) place(e *entry) {
	keying := e.sop.keying
	key, err := keying.Key(&v1alpha1.SOPRunSpec{Payload: e.payload, Params: e.params})
	if err != nil {
		// The run is about to fail for that, and until then stands in nobody's way.
		key = "\x00" + e.name
	}
	x.change(e, func() {
		e.key = key
		e.keying = keying
	})
}
