package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// way is how a trigger arrives.
type way int

const (
	byClient way = iota
	byWebhook
	byMQTT
	byAMQP
	ways
)

// trigger is an event, and what people then do about its run.
type trigger struct {
	id, sop, key string
	via          way
	cancel       bool
	// cancelFrom is the step that the run must have reached before it is cancelled.
	cancelFrom int
	items      []string
	// seconds is how long the last command of a stranded run takes.
	seconds int
	// resumers is how many people resume the run at the same moment, if it leaves work undone.
	resumers int
	// voters approve in this order.
	voters []string
}

// These are the distances between two triggers of a kind that costs as much as several others.
const (
	repeatingEvery = 10
	pooledEvery    = 40
)

// cancelEvery is the average distance between two other triggers whose runs are cancelled.
const cancelEvery = 12

// planner makes up the triggers.
type planner struct {
	random *rand.Rand
	// light is the share of the triggers whose runs only queue and wait.
	light float64
	// made counts all triggers, and mixed those that are not light.
	made, mixed int
}

// next returns n more triggers. If first names an SOP, they begin with a run of it that nobody cancels.
func (p *planner) next(n int, first string) (triggers []trigger) {
	if first != "" {
		triggers = append(triggers, trigger{id: fmt.Sprint("first-", p.made), sop: first, items: []string{"a", "b"}})
	}
	for range n {
		var t trigger
		if p.random.Float64() < p.light {
			t = p.lightTrigger()
		} else {
			t = p.mixedTrigger()
			p.mixed++
		}
		t.id = fmt.Sprint("t", p.made)
		t.via = way(p.random.IntN(int(ways)))
		triggers = append(triggers, t)
		p.made++
	}
	return triggers
}

// lightTrigger has more keys than the mix, so that its queues keep up.
func (p *planner) lightTrigger() trigger {
	return trigger{sop: "keyed", key: fmt.Sprint("k", p.random.IntN(20)), cancel: p.random.IntN(cancelEvery) == 0}
}

func (p *planner) mixedTrigger() trigger {
	switch {
	case p.mixed%repeatingEvery == 1:
		return repeatingCases[p.mixed/repeatingEvery%len(repeatingCases)]
	case p.mixed%pooledEvery == 2:
		return pooledCases[p.mixed/pooledEvery%len(pooledCases)]
	}
	t := trigger{sop: p.weightedSOP(), cancel: p.random.IntN(cancelEvery) == 0}
	switch {
	case t.sop == "keyed":
		t.key = fmt.Sprint("k", p.random.IntN(5))
	case t.sop == "gated" && p.random.IntN(6) == 0:
		t.voters = []string{"member-1", "outsider", "member-1"}
	case t.sop == "gated" || t.sop == "unlocked":
		t.voters = members
	}
	return t
}

func (p *planner) weightedSOP() string {
	var names []string
	for _, procedure := range procedures {
		names = append(names, slices.Repeat([]string{procedure.name}, procedure.weight)...)
	}
	return names[p.random.IntN(len(names))]
}

// fallsShort reports whether the votes stay below the quorum, since one voter is an outsider and one votes twice.
func (t trigger) fallsShort() bool { return len(t.voters) > len(members) }
